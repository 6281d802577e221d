#include "fpcore/normalise.hpp"

#include <algorithm>
#include <cstdlib>
#include <vector>

#include "dispatch.hpp"

namespace fpcore {
namespace {

// The mean spans a little over one ridge period, so a marker stroke or a card's edge disturbs
// only its own surroundings.
constexpr Index kMeanWindow = 15;
constexpr Index kSpreadWindow = 31;
constexpr std::int32_t kMeanArea = kMeanWindow * kMeanWindow;
constexpr std::int32_t kSpreadArea = kSpreadWindow * kSpreadWindow;
// Four grey levels: faint texture, and the residue on a sensor, stay fainter than real ridges.
constexpr std::int32_t kSpreadFloor = 4 * kMeanArea * kSpreadArea;
constexpr float kLimit = 4.0f;

// Exact sums over a square window that slides down an image.
template <Index Window>
class BoxSums {
 public:
  static constexpr Index kRadius = Window / 2;

  explicit BoxSums(Index width)
      : width_(width), columns_(width + Window), fours_(width + Window), sums_(width) {}

  template <typename T>
  void add(const T* row, std::int32_t sign) {
    std::int32_t* columns = columns_.data() + kRadius;
    for (Index x = 0; x < width_; ++x) columns[x] += sign * std::abs(std::int32_t{row[x]});
  }

  // Sums runs of four first: unlike a running total, that vectorises.
  const std::int32_t* sums() {
    static_assert(Window % 4 == 3);
    std::int32_t *columns = columns_.data(), *fours = fours_.data(), *sums = sums_.data();
    std::fill_n(columns, kRadius, columns[kRadius]);
    std::fill_n(columns + kRadius + width_, kRadius + 1, columns[kRadius + width_ - 1]);
    for (Index x = 0; x < width_ + Window - 3; ++x) {
      fours[x] = columns[x] + columns[x + 1] + columns[x + 2] + columns[x + 3];
    }
    for (Index x = 0; x < width_; ++x) {
      std::int32_t total = -columns[x + Window];
      for (Index k = 0; k < Window; k += 4) total += fours[x + k];
      sums[x] = total;
    }
    return sums;
  }

  // The sums for row y. Rows must be asked for in order from 0.
  template <typename RowAt>
  const std::int32_t* advance(Index y, RowAt row_at) {
    if (y == 0) {
      for (Index k = -kRadius; k < kRadius; ++k) add(row_at(k), 1);
    } else {
      add(row_at(y - kRadius - 1), -1);
    }
    add(row_at(y + kRadius), 1);
    return sums();
  }

 private:
  Index width_;
  std::vector<std::int32_t> columns_, fours_, sums_;
};

FPCORE_VECTORISED void normalise_rows(Plane<const std::uint8_t> grey, Plane<float> out) {
  const Index width = grey.width;
  const auto inside = [&](Index y) { return std::clamp<Index>(y, 0, grey.height - 1); };
  BoxSums<kMeanWindow> means(width);
  BoxSums<kSpreadWindow> spreads(width);

  // Only the rows of detail under the spread window are kept, scaled by kMeanArea.
  const Index kept = std::min(kSpreadWindow + 1, grey.height);
  std::vector<std::int32_t> ring(kept * width);
  Index made = 0;
  const auto detail_at = [&](Index y) {
    for (; made <= inside(y); ++made) {
      const std::int32_t* sum = means.advance(made, [&](Index k) { return grey.row(inside(k)); });
      const std::uint8_t* pixel = grey.row(made);
      std::int32_t* detail = ring.data() + made % kept * width;
      for (Index x = 0; x < width; ++x) detail[x] = kMeanArea * pixel[x] - sum[x];
    }
    return ring.data() + inside(y) % kept * width;
  };

  for (Index y = 0; y < grey.height; ++y) {
    const std::int32_t* spread = spreads.advance(y, detail_at);
    const std::int32_t* detail = detail_at(y);
    float* row = out.row(y);
    for (Index x = 0; x < width; ++x) {
      const float ratio = static_cast<float>(detail[x] * kSpreadArea) /
                          static_cast<float>(spread[x] + kSpreadFloor);
      row[x] = std::min(std::max(ratio, -kLimit), kLimit);
    }
    std::fill(row + width, row + out.width, 0.0f);
  }
}

}  // namespace

void normalise(Plane<const std::uint8_t> grey, Plane<float> out) {
  normalise_rows(grey, out);
  std::fill(out.row(grey.height), out.row(out.height), 0.0f);
}

}  // namespace fpcore
