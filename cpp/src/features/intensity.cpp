#include <algorithm>

#include "groups.hpp"

namespace fpcore::features {
namespace {

struct Totals {
  std::uint64_t count, sum = 0, squares = 0;

  explicit Totals(Plane<const std::uint8_t> grey)
      : count(static_cast<std::uint64_t>(grey.height * grey.width)) {
    for (std::uint64_t i = 0; i < count; ++i) {
      const std::uint32_t pixel = grey.data[i];
      sum += pixel;
      squares += pixel * pixel;
    }
  }
};

}  // namespace

FPCORE_VECTORISED Maps intensity(const Input& in) {
  const Totals image(in.grey);
  const auto count = static_cast<double>(image.count),
             area = static_cast<double>(in.size * in.size);
  const double image_mean = static_cast<double>(image.sum) / count;
  const double image_variance =
      static_cast<double>(image.squares) / count - image_mean * image_mean;

  // The squares of the largest block just fit in 32 bits.
  const auto totals = [&](auto of) {
    return square_sums<std::uint32_t>(
        in, in.size, [&](Index n) { return n * in.step; },
        [&](Index y, Index x) { return of(in.grey.row(y)[x]); });
  };
  const auto sums = totals([](std::uint32_t pixel) { return pixel; });
  const auto squares = totals([](std::uint32_t pixel) { return pixel * pixel; });

  Maps maps = in.maps(4);
  for (std::size_t i = 0; i < sums.size(); ++i) {
    const double mean = sums[i] / area, variance = std::max(squares[i] / area - mean * mean, 0.0);
    maps[0][i] = static_cast<float>(mean);
    maps[1][i] = static_cast<float>(variance);
    maps[2][i] = static_cast<float>(mean - image_mean);
    maps[3][i] = static_cast<float>(variance / (image_variance + 1));
  }
  return maps;
}

// Dark pixels in a 3 x 3 neighbourhood that is mostly dark.
FPCORE_VECTORISED Maps ridge_cluster(const Input& in) {
  const Index height = in.grey.height, width = in.grey.width;
  const Totals image(in.grey);
  const auto dark_below = static_cast<int>((image.sum + image.count - 1) / image.count);
  std::vector<int> darks(width + 2);
  const auto cluster = block_means(in, [&](Index y, float* out) {
    const std::uint8_t* above = in.grey.row(std::max<Index>(y - 1, 0));
    const std::uint8_t* row = in.grey.row(y);
    const std::uint8_t* below = in.grey.row(std::min(y + 1, height - 1));
    int* column = darks.data();
    for (Index x = 0; x < width; ++x) {
      column[x + 1] = (above[x] < dark_below) + (row[x] < dark_below) + (below[x] < dark_below);
    }
    column[0] = column[1];
    column[width + 1] = column[width];
    for (Index x = 0; x < width; ++x) {
      const bool mostly = column[x] + column[x + 1] + column[x + 2] >= 5;
      out[x] = static_cast<float>((row[x] < dark_below) & mostly);
    }
  });
  return {narrowed(cluster)};
}

}  // namespace fpcore::features
