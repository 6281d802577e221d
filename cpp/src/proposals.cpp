#include "fpcore/proposals.hpp"

#include <algorithm>
#include <numeric>

namespace fpcore {

std::vector<Proposal> decode_grid(Planes<const float> grid, float stride, float threshold) {
  const float centre = (stride - 1) / 2;
  std::vector<Proposal> proposals;
  for (Index y = 0; y < grid.height; ++y) {
    const float *score = grid[0].row(y), *dx = grid[1].row(y), *dy = grid[2].row(y);
    for (Index x = 0; x < grid.width; ++x) {
      if (score[x] >= threshold) {
        proposals.push_back({static_cast<float>(x) * stride + centre + dx[x],
                             static_cast<float>(y) * stride + centre + dy[x], score[x]});
      }
    }
  }
  return proposals;
}

std::vector<Index> nms(const std::vector<Proposal>& proposals, float radius, Index limit) {
  std::vector<Index> order(proposals.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(),
                   [&](Index a, Index b) { return proposals[a].score > proposals[b].score; });
  std::vector<Index> kept;
  for (const Index candidate : order) {
    if (static_cast<Index>(kept.size()) >= limit) break;
    const auto near = [&](Index better) {
      const float dx = proposals[better].x - proposals[candidate].x;
      const float dy = proposals[better].y - proposals[candidate].y;
      return dx * dx + dy * dy < radius * radius;
    };
    if (std::none_of(kept.begin(), kept.end(), near)) kept.push_back(candidate);
  }
  return kept;
}

}  // namespace fpcore
