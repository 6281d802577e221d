#pragma once

#include <cstdint>

#include "fpcore/view.hpp"

namespace fpcore {

// Edges of a region, with (0, 0) the top-left corner of the first pixel.
struct Box {
  float left;
  float top;
  float right;
  float bottom;
};

// ONNX's RoiAlign in its average, half-pixel mode, for one box. Each bin of `patch` is the mean of
// samples x samples bilinear readings. `scale` is cells of `features` per pixel, and `patch` has
// as many channels as `features`.
void roi_align(Planes<const float> features, Box box, float scale, Index samples,
               Planes<float> patch);

// The same with one reading a bin, from a map of bytes that each stand for `step`. The result is
// added to `patch`.
void add_roi(Interleaved<const std::uint8_t> features, Box box, float scale, float step,
             Interleaved<float> patch);

}  // namespace fpcore
