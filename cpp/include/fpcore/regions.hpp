#pragma once

#include <cstdint>
#include <vector>

#include "fpcore/view.hpp"

namespace fpcore {

struct RegionRules {
  Index join;           // gaps are closed with a square of 2 * join + 1 cells
  Index largest_hole;   // enclosed holes of up to this many cells are filled
  Index smallest_area;  // regions of fewer cells are dropped
};

// Numbers the 4-connected regions of `mask` from 1, largest first, and writes 0 elsewhere.
// Returns how many there are.
std::int32_t label_regions(Plane<const bool> mask, RegionRules rules, Plane<std::int32_t> labels);

// A corner between cells, with (0, 0) the top-left corner of the first cell.
struct Corner {
  std::int32_t x;
  std::int32_t y;
};

// The outer boundary of each region from 1 to `count`, clockwise on screen, with a corner at each
// turn. A label in several pieces gives the boundary of its topmost one. `smooth` draws
// a staircase of cells as a slope.
std::vector<std::vector<Corner>> outlines(Plane<const std::int32_t> labels, std::int32_t count,
                                          bool smooth = false);

struct RegionSum {
  double cells = 0;
  double total = 0;
};

// The size of each region from 1 to `count`, and the sum of `values` over it.
std::vector<RegionSum> region_sums(Plane<const std::int32_t> labels, Plane<const float> values,
                                   std::int32_t count);

}  // namespace fpcore
