#pragma once

#include <cstdint>

#include "fpcore/view.hpp"

namespace fpcore {

// Removes lighting and contrast from a 500 dpi image:
//   detail = pixel - its 15 px mean
//   out    = clamp(detail / (31 px mean of |detail| + 4), -4, 4)
// Windows repeat the edge pixels. `grey` must not be empty, and `out` must be at least as
// large; its margin on the right and below is set to zero.
void normalise(Plane<const std::uint8_t> grey, Plane<float> out);

}  // namespace fpcore
