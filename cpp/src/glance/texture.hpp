#pragma once

#include <cstdint>
#include <vector>

#include "fpcore/glance.hpp"

namespace fpcore {

// An image's textures, one row of blocks at a time, so that memory does not grow with its height.
class TextureRows {
 public:
  explicit TextureRows(Plane<const std::uint8_t> grey);

  // The next row, from the top: a line for each channel, which may run past the last block.
  Plane<const float> next();

 private:
  void read_ahead();

  Plane<const std::uint8_t> grey_;
  Index width_, stride_, blocks_, top_ = 0;
  std::vector<std::uint8_t> levels_, darkest_, sums_;
  std::vector<std::int16_t> work_;
  std::vector<float> ahead_, row_;
};

}  // namespace fpcore
