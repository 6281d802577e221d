#include <algorithm>

#include "groups.hpp"

namespace fpcore::features {

FPCORE_VECTORISED Maps intensity(const Input& in) {
  const Index height = in.grey.height, width = in.grey.width;
  std::uint64_t sum = 0, squares = 0;
  for (Index i = 0; i < height * width; ++i) {
    const std::uint32_t pixel = in.grey.data[i];
    sum += pixel;
    squares += pixel * pixel;
  }
  const auto count = static_cast<std::uint64_t>(height * width);
  const double image_mean = static_cast<double>(sum) / static_cast<double>(count);
  const double image_variance =
      static_cast<double>(squares) / static_cast<double>(count) - image_mean * image_mean;

  const auto mean = block_means(in, [&](Index y, float* out) {
    const std::uint8_t* row = in.grey.row(y);
    for (Index x = 0; x < width; ++x) out[x] = row[x];
  });
  const auto square = block_means(in, [&](Index y, float* out) {
    const std::uint8_t* row = in.grey.row(y);
    for (Index x = 0; x < width; ++x) out[x] = static_cast<float>(row[x] * row[x]);
  });

  // Dark pixels in a 3 x 3 neighbourhood that is mostly dark.
  const auto dark_below = static_cast<int>((sum + count - 1) / count);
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

  std::vector<double> variance(mean.size()), relative_mean(mean.size()), relative(mean.size());
  for (std::size_t i = 0; i < mean.size(); ++i) {
    variance[i] = std::max(square[i] - mean[i] * mean[i], 0.0);
    relative_mean[i] = mean[i] - image_mean;
    relative[i] = variance[i] / (image_variance + 1);
  }
  return {narrowed(mean), narrowed(variance), narrowed(relative_mean), narrowed(relative),
          narrowed(cluster)};
}

}  // namespace fpcore::features
