#include "fpcore/extent.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include "dispatch.hpp"

namespace fpcore {
namespace {

using Counts = std::vector<std::int32_t>;
constexpr Index kApart = 2;

inline bool differ(std::uint8_t a, std::uint8_t b) {
  return static_cast<std::uint8_t>(std::max(a, b) - std::min(a, b)) > 1;
}

FPCORE_VECTORISED void count_marks(Plane<const std::uint8_t> grey, Counts& rows, Counts& columns) {
  std::int32_t* by_column = columns.data();
  for (Index y = 0; y < grey.height - kApart; ++y) {
    const std::uint8_t *row = grey.row(y), *below = grey.row(y + kApart);
    std::int32_t total = 0;
    for (Index x = 0; x < grey.width - kApart; ++x) {
      const int across = differ(row[x], row[x + kApart]), down = differ(row[x], below[x]);
      by_column[x] += across | down;
      total += across | down;
    }
    rows[y] = total;
  }
}

std::pair<Index, Index> span(const Counts& counts, Index least) {
  const auto marked = [&](std::int32_t count) { return count >= least; };
  return {std::find_if(counts.begin(), counts.end(), marked) - counts.begin(),
          counts.rend() - std::find_if(counts.rbegin(), counts.rend(), marked)};
}

}  // namespace

Extent marked_extent(Plane<const std::uint8_t> grey, Index least) {
  Counts rows(grey.height), columns(grey.width);
  count_marks(grey, rows, columns);
  const auto [top, bottom] = span(rows, least);
  const auto [left, right] = span(columns, least);
  return bottom && right ? Extent{left, top, right + kApart, bottom + kApart} : Extent{};
}

}  // namespace fpcore
