#pragma once

#include <cstdint>

#include "fpcore/view.hpp"

namespace fpcore {

// ITU-R BT.601 luma of `count` interleaved RGB pixels.
void luma(const std::uint8_t* rgb, Index count, std::uint8_t* grey);

// Smooths with 1 3 3 1 both ways, repeating the edge pixels, and keeps every other pixel. `out` is
// half as high and wide as `grey`, rounded up.
void halve(Plane<const std::uint8_t> grey, Plane<std::uint8_t> out);

// A rectangle within an image, with (0, 0) the top-left corner of the first pixel.
struct Rectangle {
  double left, top, right, bottom;
};

// Fills `out` with `box` by Catmull-Rom interpolation, widened where it shrinks so that nothing
// aliases. Pixels around the box take part. Both planes' widths count `channels` values a pixel.
void resample(Plane<const std::uint8_t> image, Index channels, Rectangle box,
              Plane<std::uint8_t> out);

}  // namespace fpcore
