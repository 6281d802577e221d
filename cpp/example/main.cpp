// Measures the direction of some stripes with the kernels alone: no Python, no ONNX Runtime.
#include <cstdint>
#include <cstdio>
#include <fpcore/block_features.hpp>
#include <vector>

int main() {
  constexpr fpcore::Index side = 32;
  std::vector<std::uint8_t> pixels(side * side);
  for (fpcore::Index i = 0; i < side * side; ++i) pixels[i] = i % 8 < 4 ? 0 : 255;

  const fpcore::Picture picture{pixels.data(), side, side, 1};
  for (const auto& feature : fpcore::block_features(picture, {32, 32}, {"orientation"})) {
    std::printf("%s %.0f\n", feature.name.c_str(), feature.values[0]);
  }
}
