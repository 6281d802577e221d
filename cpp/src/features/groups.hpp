// Features that are worked out together. Each group returns its maps in the order of its names.
#pragma once

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <vector>

#include "../dispatch.hpp"
#include "fpcore/block_features.hpp"

namespace fpcore::features {

constexpr double kPi = 3.14159265358979323846;

using Map = std::vector<float>;
using Maps = std::vector<Map>;

struct Input {
  Picture picture;
  Plane<const std::uint8_t> grey;
  Index size, step, rows, columns;

  Maps maps(Index count) const { return Maps(count, Map(rows * columns)); }
};

// Each block's weighted mean of a quantity. `fill(y, row)` writes the quantity along one image row.
// `weights` has one entry for each pixel of a side, and sums to 1.
template <typename Fill>
std::vector<double> block_means(const Input& in, const std::vector<double>& weights, Fill fill) {
  const Index width = in.grey.width;
  std::vector<double> result(in.rows * in.columns), sums(width);
  std::vector<float> ring(in.size * width);  // overlapping blocks share their rows
  Index made = 0;
  for (Index row = 0; row < in.rows; ++row) {
    const Index top = row * in.step;
    for (made = made < top ? top : made; made < top + in.size; ++made) {
      fill(made, ring.data() + made % in.size * width);
    }
    sums.assign(width, 0);
    for (Index y = 0; y < in.size; ++y) {
      const float* values = ring.data() + (top + y) % in.size * width;
      const double weight = weights[y];
      for (Index x = 0; x < width; ++x) sums[x] += weight * values[x];
    }
    for (Index column = 0; column < in.columns; ++column) {
      double total = 0;
      for (Index x = 0; x < in.size; ++x) total += weights[x] * sums[column * in.step + x];
      result[row * in.columns + column] = total;
    }
  }
  return result;
}

template <typename Fill>
std::vector<double> block_means(const Input& in, Fill fill) {
  return block_means(in, std::vector<double>(in.size, 1 / static_cast<double>(in.size)), fill);
}

// Sums of `value(y, x)` over a square for each block. Along either axis, the nth starts at
// `start(n)`. This is much faster than block_means, where a sum needs no weights.
template <typename Sum, typename Start, typename Value>
std::vector<Sum> square_sums(const Input& in, Index side, Start start, Value value) {
  const Index left = start(0), width = start(in.columns - 1) + side - left;
  std::vector<Sum> result(in.rows * in.columns), down(width);
  for (Index row = 0; row < in.rows; ++row) {
    Sum* __restrict sums = down.data();
    std::fill_n(sums, width, Sum{0});
    for (Index y = start(row), end = y + side; y < end; ++y) {
      for (Index x = 0; x < width; ++x) sums[x] += value(y, left + x);
    }
    for (Index column = 0; column < in.columns; ++column) {
      const Sum* first = sums + start(column) - left;
      result[row * in.columns + column] = std::accumulate(first, first + side, Sum{0});
    }
  }
  return result;
}

// The mean over the blocks that lie up to `radius` rows and columns away.
Map around(const Input& in, const Map& map, Index radius);

inline Map narrowed(const std::vector<double>& values) {
  Map result(values.size());
  for (std::size_t i = 0; i < values.size(); ++i) result[i] = static_cast<float>(values[i]);
  return result;
}

Maps saliency(const Input& in);
Maps intensity(const Input& in);
Maps ridge_cluster(const Input& in);
Maps orientation(const Input& in);
Maps colour(const Input& in);
Maps glcm(const Input& in);
Maps ridge_band(const Input& in);
Maps waves(const Input& in);
Maps tone(const Input& in);

}  // namespace fpcore::features
