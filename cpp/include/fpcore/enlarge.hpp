#pragma once

#include "fpcore/view.hpp"

namespace fpcore {

// Where a row or a column of pixels lies among cells: at `first + index * step`.
struct Axis {
  float first;
  float step;
};

// Bilinear readings of `cells`, whose edges repeat. Rows of `out` are `stride` values apart. As
// bool, a reading is whether it is over one half.
void enlarge(Plane<const float> cells, Axis across, Axis down, Plane<float> out, Index stride);
void enlarge(Plane<const float> cells, Axis across, Axis down, Plane<bool> out, Index stride);

}  // namespace fpcore
