#include <algorithm>
#include <utility>

#include "fpcore/glance.hpp"

namespace fpcore {

std::vector<Patch> patches(Planes<const float> map, float least, float least_peak,
                           Plane<std::int32_t> labels) {
  // A closed border spares the walk its bounds checks.
  const Index stride = map.width + 2;
  std::vector<std::uint8_t> open((map.height + 2) * stride);
  const auto is_open = [&](Index x, Index y) -> auto& { return open[(y + 1) * stride + x + 1]; };
  const auto odds = [&](Index x, Index y) { return map[0].row(y)[x]; };
  for (Index y = 0; y < map.height; ++y) {
    for (Index x = 0; x < map.width; ++x) is_open(x, y) = odds(x, y) > least;
  }
  std::fill(labels.row(0), labels.row(labels.height), 0);

  std::vector<Patch> result;
  std::vector<std::pair<Index, Index>> reached;
  const auto visit = [&](Index x, Index y) {
    if (std::exchange(is_open(x, y), std::uint8_t{0})) reached.emplace_back(x, y);
  };
  for (Index top = 0; top < map.height; ++top) {
    for (Index left = 0; left < map.width; ++left) {
      if (!is_open(left, top)) continue;
      Patch patch{left, top, left, top, 0, left, top, 0};
      double periods = 0;
      reached.clear();
      for (visit(left, top); patch.blocks < static_cast<Index>(reached.size()); ++patch.blocks) {
        const auto [x, y] = reached[patch.blocks];
        patch.left = std::min(patch.left, x);
        patch.right = std::max(patch.right, x + 1);
        patch.bottom = std::max(patch.bottom, y + 1);
        if (odds(x, y) > odds(patch.peak_x, patch.peak_y)) {
          patch.peak_x = x;
          patch.peak_y = y;
        }
        periods += map[1].row(y)[x];
        for (Index down = -1; down <= 1; ++down) {
          for (Index across = -1; across <= 1; ++across) visit(x + across, y + down);
        }
      }
      if (odds(patch.peak_x, patch.peak_y) <= least_peak) continue;
      patch.log_period = static_cast<float>(periods / static_cast<double>(patch.blocks));
      result.push_back(patch);
      for (const auto& [x, y] : reached)
        labels.row(y)[x] = static_cast<std::int32_t>(result.size());
    }
  }
  return result;
}

}  // namespace fpcore
