#include <array>
#include <cmath>

#include "groups.hpp"

namespace fpcore::features {
namespace {

// Added to each channel before dividing, so that noise in the dark is not taken for colour.
constexpr float kDark = 16;
constexpr float kDifferent = 0.04f;

// Red and blue with the luminance divided out.
std::array<float, 2> chromaticity(float red, float green, float blue) {
  const float total = red + green + blue + 3 * kDark;
  return {(red + kDark) / total, (blue + kDark) / total};
}

}  // namespace

FPCORE_VECTORISED Maps colour(const Input& in) {
  if (in.picture.channels == 1) return in.maps(1);
  const Index width = in.picture.width, count = in.picture.height * width;
  std::array<std::uint64_t, 3> sums{};
  for (Index i = 0; i < count; ++i) {
    for (Index channel = 0; channel < 3; ++channel)
      sums[channel] += in.picture.data[3 * i + channel];
  }
  const auto mean = [&](Index channel) {
    return static_cast<float>(static_cast<double>(sums[channel]) / static_cast<double>(count));
  };
  const auto dominant = chromaticity(mean(0), mean(1), mean(2));
  return {narrowed(block_means(in, [&](Index y, float* out) {
    const std::uint8_t* rgb = in.picture.data + 3 * y * width;
    for (Index x = 0; x < width; ++x) {
      const auto own = chromaticity(rgb[3 * x], rgb[3 * x + 1], rgb[3 * x + 2]);
      const float apart = std::abs(own[0] - dominant[0]) + std::abs(own[1] - dominant[1]);
      out[x] = apart > kDifferent ? 1.0f : 0.0f;
    }
  }))};
}

}  // namespace fpcore::features
