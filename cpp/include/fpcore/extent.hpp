#pragma once

#include <cstdint>

#include "fpcore/view.hpp"

namespace fpcore {

// Columns from `left` up to `right`, and rows from `top` up to `bottom`.
struct Extent {
  Index left, top, right, bottom;
};

// What remains of an image without its blank margins; all zero if nothing does. A pixel is marked
// if it differs by over one grey level from the one two along or two down, and a row or a column
// is blank if it has fewer than `least` marked pixels.
Extent marked_extent(Plane<const std::uint8_t> grey, Index least);

}  // namespace fpcore
