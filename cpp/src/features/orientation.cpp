#include <algorithm>
#include <cmath>
#include <numeric>

#include "groups.hpp"

namespace fpcore::features {

FPCORE_VECTORISED Maps orientation(const Input& in) {
  const Index height = in.grey.height, width = in.grey.width;
  std::vector<double> gaussian(in.size);
  const auto side = static_cast<double>(in.size);
  for (Index i = 0; i < in.size; ++i) {
    const double deviations = (static_cast<double>(i) - (side - 1) / 2) / (side / 4);
    gaussian[i] = std::exp(-0.5 * deviations * deviations);
  }
  const double total = std::accumulate(gaussian.begin(), gaussian.end(), 0.0);
  for (double& weight : gaussian) weight /= total;

  // The Gaussian mean of some product of the two Sobel gradients.
  std::vector<int> smoothed(width + 2), differenced(width + 2);
  const auto moment = [&](auto product) {
    return block_means(in, gaussian, [&](Index y, float* out) {
      const std::uint8_t* above = in.grey.row(std::max<Index>(y - 1, 0));
      const std::uint8_t* row = in.grey.row(y);
      const std::uint8_t* below = in.grey.row(std::min(y + 1, height - 1));
      int *sum = smoothed.data(), *rise = differenced.data();
      for (Index x = 0; x < width; ++x) sum[x + 1] = above[x] + 2 * row[x] + below[x];
      for (Index x = 0; x < width; ++x) rise[x + 1] = below[x] - above[x];
      for (int* line : {sum, rise}) {
        line[0] = line[1];
        line[width + 1] = line[width];
      }
      for (Index x = 0; x < width; ++x) {
        const int across = sum[x + 2] - sum[x], down = rise[x] + 2 * rise[x + 1] + rise[x + 2];
        out[x] = static_cast<float>(product(across, down));
      }
    });
  };
  const auto xx = moment([](int across, int) { return across * across; });
  const auto yy = moment([](int, int down) { return down * down; });
  const auto xy = moment([](int across, int down) { return across * down; });

  Maps maps = in.maps(2);
  for (std::size_t i = 0; i < xx.size(); ++i) {
    const double degrees = std::atan2(2 * xy[i], yy[i] - xx[i]) * 90 / kPi;
    maps[0][i] = std::fmod(static_cast<float>(degrees + 180), 180.0f);
    maps[1][i] = static_cast<float>(std::hypot(xx[i] - yy[i], 2 * xy[i]) / (xx[i] + yy[i] + 1));
  }
  return maps;
}

}  // namespace fpcore::features
