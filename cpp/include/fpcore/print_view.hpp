// What the networks that read a whole print, or a whole hand, are shown.
#pragma once

#include <complex>
#include <cstdint>
#include <vector>

#include "fpcore/view.hpp"

namespace fpcore {

// A core with its unit direction, or a delta with none. The position is in cells.
struct Mark {
  float x, y, score, dx, dy;
};

constexpr Index kViewPlanes = 9;

// Samples one region of `maps` (area, cosine, sine, period, quality) on a turned lattice. Sample
// (row, column) lies at the cell `origin + step * (column + i row)`, and directions turn with it.
// `number` is the region, or 0 for all of them.
//
// The planes of `view` are cosine, sine, inside, quality, and the period's departure from
// `usual_period` as a share of it; then the scores of cores and of deltas, and the cores'
// directions, each spread over the samples around it.
void print_view(Planes<const float> maps, Plane<const std::int32_t> labels, std::int32_t number,
                const std::vector<Mark>& marks, std::complex<float> origin,
                std::complex<float> step, float usual_period, Planes<float> view);

}  // namespace fpcore
