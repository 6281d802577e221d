#pragma once

#include <complex>

#include "fpcore/view.hpp"

namespace fpcore {

// Where a print's ridges curve most, away from its edge, as column + i * row. The planes are the
// cosine and sine of the doubled orientation, and 1 inside the print; all three are 0 outside it.
std::complex<float> sharpest_bend(Planes<const float> print);

}  // namespace fpcore
