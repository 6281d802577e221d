#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "fpcore/view.hpp"

namespace fpcore {

// Rows of grey pixels, or of interleaved red, green and blue.
struct Picture {
  const std::uint8_t* data;
  Index height;
  Index width;
  Index channels;  // 1 or 3
};

// Squares of `size` pixels (4 to 256), one every `step`, that lie wholly inside an image.
struct Blocks {
  Index size;
  Index step;

  Index along(Index pixels) const { return pixels < size ? 0 : (pixels - size) / step + 1; }
};

// One value a block, in row order.
struct Feature {
  std::string name;
  std::vector<float> values;
};

std::vector<std::string> feature_names();

// The features in `names`, in the order of feature_names(). Those not asked for cost nothing.
// docs/cascade.md defines each.
std::vector<Feature> block_features(Picture picture, Blocks blocks,
                                    const std::vector<std::string>& names);

}  // namespace fpcore
