// Reads the backbone's grid: one group of bytes for each 2 x 2 cells of 4 px.
#pragma once

#include <cstdint>
#include <vector>

#include "fpcore/proposals.hpp"
#include "fpcore/view.hpp"

namespace fpcore {

// A group holds core, delta, dx and dy, each for its four cells in row order, and then area,
// cosine, sine, period and quality once. A byte b stands for (b - 128) * its channel's step.
// Core, delta and area are log-odds.
constexpr Index kGridCellChannels = 16, kGridMaps = 5;

// The last five channels, interpolated to cells. Area becomes a probability, and quality is kept
// from 0 to 1. `maps` has at most twice the grid's rows and columns.
void grid_maps(Interleaved<const std::uint8_t> grid, const float* steps, Planes<float> maps);

// The cells where a core or a delta has a probability of `threshold` or more, and where ridges
// are likelier than not.
std::vector<Proposal> grid_proposals(Interleaved<const std::uint8_t> grid, const float* steps,
                                     float threshold);

}  // namespace fpcore
