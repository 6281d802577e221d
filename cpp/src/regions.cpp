#include "fpcore/regions.hpp"

#include <algorithm>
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
    for (Index pass = 0; pass < 2 * times; ++pass) {
      const Index step = pass % 2 ? width : 1, end = height * width - step;
      const std::uint8_t* from = cells.data();
      std::uint8_t* to = next.data();
      std::fill(next.begin(), next.end(), std::uint8_t{0});
      for (Index i = step; i < end; ++i) {
        to[i] = combine(combine(from[i - step], from[i]), from[i + step]);
      }
      cells.swap(next);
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

}  // namespace

std::int32_t label_regions(Plane<const bool> mask, RegionRules rules, Plane<std::int32_t> labels) {
  Framed image(mask, rules.join + 1);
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

std::vector<std::vector<Corner>> outlines(Plane<const std::int32_t> labels, std::int32_t count) {
  std::vector<std::vector<Corner>> result(count);
  for (std::int32_t y = 0; y < labels.height; ++y) {
    for (std::int32_t x = 0; x < labels.width; ++x) {
      const std::int32_t label = labels.row(y)[x];
      if (label >= 1 && label <= count && result[label - 1].empty()) {
        result[label - 1] = trace(labels, {x, y});
      }
    }
  }
  return result;
}

}  // namespace fpcore
