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

constexpr Index kStemGroup = 8, kStemChannels = 64;
constexpr std::uint8_t kStemZero = 128, kStemLevels = 32;

// The same in bytes, laid out so that a 5 x 5 convolution of stride 2 becomes one product of
// integer matrices. Each group of `out` stands for 2 x 8 pixels, and holds:
//   60 bytes  the 5 x 12 pixels from two above and two to the left, as 128 + 32 * normalised
//    2 bytes  for each 4 px square that it crosses, the 15 px mean grey level
//    2 bytes  and the spread s that normalising divides by, as 255 * s / (s + 16)
// `out` has an even height and covers `grey`. Whatever lies outside the image is 128.
void stem_input(Plane<const std::uint8_t> grey, Interleaved<std::uint8_t> out);

}  // namespace fpcore
