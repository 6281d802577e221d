#include "fpcore/regions.hpp"

#include <algorithm>
#include <cstdlib>
#include <numeric>

namespace fpcore {
namespace {

// Cells with a clear frame around them, so that no loop needs a bounds check.
struct Framed {
  Index frame, height, width;
  std::vector<std::uint8_t> cells;

  Framed(Plane<const bool> mask, Index border)
      : frame(border),
        height(mask.height + 2 * border),
        width(mask.width + 2 * border),
        cells(height * width) {
    // NumPy lets a bool hold any byte, so read bytes.
    const auto* bytes = reinterpret_cast<const std::uint8_t*>(mask.data);
    for (Index y = 0; y < mask.height; ++y) {
      std::transform(bytes + y * mask.width, bytes + (y + 1) * mask.width,
                     cells.begin() + (y + frame) * width + frame,
                     [](std::uint8_t byte) { return static_cast<std::uint8_t>(byte != 0); });
    }
  }

  template <typename Combine>
  void spread(Index times, Combine combine) {
    std::vector<std::uint8_t> next(cells.size());
    // Three windows side by side make one of three times the width.
    for (Index reach = 0, jump = 0; reach < times; reach += jump) {
      jump = std::min(2 * reach + 1, times - reach);
      for (const Index step : {jump, jump * width}) {
        const Index end = height * width - step;
        const std::uint8_t* from = cells.data();
        std::uint8_t* to = next.data();
        std::fill(next.begin(), next.end(), std::uint8_t{0});
        for (Index i = step; i < end; ++i) {
          to[i] = combine(combine(from[i - step], from[i]), from[i + step]);
        }
        cells.swap(next);
      }
    }
  }
};

// A stretch of equal cells in one row, and the connected component that it is part of.
struct Run {
  Index row, begin, end, component;
};

struct Components {
  std::vector<Run> runs;
  std::vector<Index> areas;  // by component; a component is named after its first run
};

Components components(const Framed& image, std::uint8_t value) {
  std::vector<Run> runs;
  const auto root = [&](Index i) {
    while (runs[i].component != i) i = runs[i].component = runs[runs[i].component].component;
    return i;
  };
  Index above = 0;
  for (Index y = 0; y < image.height; ++y) {
    const std::uint8_t *row = image.cells.data() + y * image.width, *last = row + image.width;
    const Index first_here = static_cast<Index>(runs.size());
    for (const std::uint8_t* at = std::find(row, last, value); at != last;) {
      const std::uint8_t* end = std::find(at, last, static_cast<std::uint8_t>(!value));
      const Index self = static_cast<Index>(runs.size());
      runs.push_back({y, at - row, end - row, self});
      while (above < first_here && runs[above].end <= at - row) ++above;
      for (Index i = above; i < first_here && runs[i].begin < end - row; ++i) {
        const Index a = root(i), b = root(self);
        runs[std::max(a, b)].component = std::min(a, b);
      }
      at = std::find(end, last, value);
    }
    above = first_here;
  }
  std::vector<Index> areas(runs.size());
  for (Index i = 0; i < static_cast<Index>(runs.size()); ++i) {
    runs[i].component = root(i);
    areas[runs[i].component] += runs[i].end - runs[i].begin;
  }
  return {std::move(runs), std::move(areas)};
}

void fill_holes(Framed& image, Index largest) {
  const Components gaps = components(image, 0);
  for (const Run& run : gaps.runs) {
    // Component 0 holds the frame: it is the outside.
    if (run.component != 0 && gaps.areas[run.component] <= largest) {
      std::fill_n(image.cells.begin() + run.row * image.width + run.begin, run.end - run.begin,
                  std::uint8_t{1});
    }
  }
}

std::vector<Corner> trace(Plane<const std::int32_t> labels, Corner start) {
  const std::int32_t label = labels.row(start.y)[start.x];
  const auto holds = [&](Index x, Index y) {
    return x >= 0 && y >= 0 && x < labels.width && y < labels.height && labels.row(y)[x] == label;
  };
  // Walks from corner to corner with the region on the right-hand side.
  std::vector<Corner> corners{start};
  Corner at{start.x + 1, start.y}, step{1, 0};
  while (at.x != start.x || at.y != start.y) {
    const Corner right{-step.y, step.x}, left{step.y, -step.x};
    const auto ahead = [&](Corner side) {
      return holds(at.x - (step.x + side.x < 0), at.y - (step.y + side.y < 0));
    };
    if (!ahead(right) || ahead(left)) {
      step = ahead(right) ? left : right;
      corners.push_back(at);
    }
    at = {at.x + step.x, at.y + step.y};
  }
  return corners;
}

// Drops the inner corners of a staircase of cells, and keeps those between two longer sides.
std::vector<Corner> without_stairs(const std::vector<Corner>& corners) {
  std::vector<Corner> kept;
  const std::size_t count = corners.size();
  for (std::size_t i = 0; i < count; ++i) {
    const Corner last = corners[(i + count - 1) % count], at = corners[i];
    const Corner next = corners[(i + 1) % count];
    const Index in_x = at.x - last.x, in_y = at.y - last.y;
    const Index out_x = next.x - at.x, out_y = next.y - at.y;
    const bool outer = in_x * out_y > in_y * out_x;
    if (outer || (std::abs(in_x + in_y) > 1 && std::abs(out_x + out_y) > 1)) kept.push_back(at);
  }
  return kept;
}

}  // namespace

std::int32_t label_regions(Plane<const bool> mask, RegionRules rules, Plane<std::int32_t> labels) {
  Framed image(mask, 2 * rules.join + 1);
  image.spread(rules.join, [](std::uint8_t a, std::uint8_t b) -> std::uint8_t { return a | b; });
  image.spread(rules.join, [](std::uint8_t a, std::uint8_t b) -> std::uint8_t { return a & b; });
  fill_holes(image, rules.largest_hole);

  const Components found = components(image, 1);
  std::vector<Index> order(found.areas.size());
  std::iota(order.begin(), order.end(), 0);
  const auto small = [&](Index i) {
    return found.areas[i] < std::max<Index>(rules.smallest_area, 1);
  };
  order.erase(std::remove_if(order.begin(), order.end(), small), order.end());
  std::stable_sort(order.begin(), order.end(),
                   [&](Index a, Index b) { return found.areas[a] > found.areas[b]; });
  std::vector<std::int32_t> numbers(found.areas.size());
  std::int32_t count = 0;
  for (const Index component : order) numbers[component] = ++count;

  std::fill_n(labels.data, labels.height * labels.width, 0);
  for (const Run& run : found.runs) {
    std::fill_n(labels.row(run.row - image.frame) + run.begin - image.frame, run.end - run.begin,
                numbers[run.component]);
  }
  return count;
}

std::vector<std::vector<Corner>> outlines(Plane<const std::int32_t> labels, std::int32_t count,
                                          bool smooth) {
  std::vector<std::vector<Corner>> result(count);
  for (std::int32_t y = 0; y < labels.height; ++y) {
    for (std::int32_t x = 0; x < labels.width; ++x) {
      const std::int32_t label = labels.row(y)[x];
      if (label >= 1 && label <= count && result[label - 1].empty()) {
        result[label - 1] = trace(labels, {x, y});
        if (smooth) result[label - 1] = without_stairs(result[label - 1]);
      }
    }
  }
  return result;
}

std::vector<RegionSum> region_sums(Plane<const std::int32_t> labels, Plane<const float> values,
                                   std::int32_t count) {
  std::vector<RegionSum> sums(count);
  for (Index y = 0; y < labels.height; ++y) {
    const std::int32_t *row = labels.row(y), *last = row + labels.width;
    for (const std::int32_t *at = row, *end = row; at != last; at = end) {
      end = std::find_if(at, last, [&](std::int32_t label) { return label != *at; });
      if (*at >= 1 && *at <= count) {
        const float* first = values.row(y) + (at - row);
        sums[*at - 1].cells += static_cast<double>(end - at);
        sums[*at - 1].total += std::reduce(first, first + (end - at));
      }
    }
  }
  return sums;
}

}  // namespace fpcore
