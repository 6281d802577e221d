#pragma once

#include <vector>

#include "fpcore/view.hpp"

namespace fpcore {

// Pixels, with (0, 0) the centre of the first one.
struct Proposal {
  float x;
  float y;
  float score;
};

// The cells that score `threshold` or more, in row order. `grid` has three planes: the score, and
// the x and y offsets in pixels from the cell's centre. A cell is `stride` pixels wide.
std::vector<Proposal> decode_grid(Planes<const float> grid, float stride, float threshold);

// Indices of up to `limit` proposals, best first, none closer than `radius` to a better one that
// was kept. Ties go to the earlier proposal. Scores must not be NaN.
std::vector<Index> nms(const std::vector<Proposal>& proposals, float radius, Index limit);

}  // namespace fpcore
