#include "fpcore/normalise.hpp"

#include <algorithm>
#include <cstdlib>
#include <cstring>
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
constexpr Index kStemMargin = 2, kToneStep = 4;

// Exact sums of absolute values over a square window that slides down an image.
template <Index Window, typename Sum>
class BoxSums {
 public:
  static constexpr Index kRadius = Window / 2;

  explicit BoxSums(Index width)
      : width_(width), columns_(width + Window), fours_(width + Window), sums_(width) {}

  // The sums for row y. Rows must be asked for in order from 0.
  template <typename RowAt>
  const Sum* advance(Index y, RowAt row_at) {
    Sum* columns = columns_.data() + kRadius;
    const auto size = [](std::int32_t value) { return static_cast<Sum>(std::abs(value)); };
    const Index width = width_;
    if (y == 0) {
      for (Index k = -kRadius; k <= kRadius; ++k) {
        const auto* row = row_at(k);
        for (Index x = 0; x < width; ++x) columns[x] += size(row[x]);
      }
    } else {
      const auto* coming = row_at(y + kRadius);
      const auto* going = row_at(y - kRadius - 1);
      for (Index x = 0; x < width; ++x) {
        columns[x] = static_cast<Sum>(columns[x] + size(coming[x]) - size(going[x]));
      }
    }
    return across();
  }

 private:
  // Sums runs of four first: unlike a running total, that vectorises.
  const Sum* across() {
    static_assert(Window % 4 == 3);
    Sum* __restrict columns = columns_.data(), * __restrict fours = fours_.data();
    Sum* __restrict sums = sums_.data();
    const Index width = width_;
    std::fill_n(columns, kRadius, columns[kRadius]);
    std::fill_n(columns + kRadius + width, kRadius + 1, columns[kRadius + width - 1]);
    for (Index x = 0; x < width + Window - 3; ++x) {
      fours[x] = static_cast<Sum>(columns[x] + columns[x + 1] + columns[x + 2] + columns[x + 3]);
    }
    for (Index x = 0; x < width; ++x) {
      auto total = static_cast<Sum>(-columns[x + Window]);
      for (Index k = 0; k < Window; k += 4) total += fours[x + k];
      sums[x] = total;
    }
    return sums;
  }

  Index width_;
  std::vector<Sum> columns_, fours_, sums_;
};

float normalised(std::int32_t detail, std::int32_t spread) {
  const float ratio =
      static_cast<float>(detail * kSpreadArea) / static_cast<float>(spread + kSpreadFloor);
  return std::min(std::max(ratio, -kLimit), kLimit);
}

// Calls use(y, detail, spread) for each row. `detail` is scaled by kMeanArea, and `spread` by
// kSpreadArea as well.
template <typename Use>
void each_row(Plane<const std::uint8_t> grey, Use use) {
  const Index width = grey.width;
  const auto inside = [&](Index y) { return std::clamp<Index>(y, 0, grey.height - 1); };
  BoxSums<kMeanWindow, std::uint16_t> means(width);
  BoxSums<kSpreadWindow, std::int32_t> spreads(width);

  // Only the rows of detail under the spread window are kept, scaled by kMeanArea.
  const Index kept = std::min(kSpreadWindow + 1, grey.height);
  std::vector<std::int32_t> ring(kept * width);
  Index made = 0;
  const auto detail_at = [&](Index y) {
    for (; made <= inside(y); ++made) {
      const std::uint16_t* sum = means.advance(made, [&](Index k) { return grey.row(inside(k)); });
      const std::uint8_t* pixel = grey.row(made);
      std::int32_t* detail = ring.data() + made % kept * width;
      for (Index x = 0; x < width; ++x) detail[x] = kMeanArea * pixel[x] - sum[x];
    }
    return ring.data() + inside(y) % kept * width;
  };

  for (Index y = 0; y < grey.height; ++y) {
    const std::int32_t* spread = spreads.advance(y, detail_at);
    use(y, detail_at(y), spread);
  }
}

FPCORE_VECTORISED void float_rows(Plane<const std::uint8_t> grey, Plane<float> out) {
  each_row(grey, [&](Index y, const std::int32_t* detail, const std::int32_t* spread) {
    float* row = out.row(y);
    for (Index x = 0; x < grey.width; ++x) row[x] = normalised(detail[x], spread[x]);
    std::fill(row + grey.width, row + out.width, 0.0f);
  });
}

// `bytes` has a margin of kStemMargin above and on the left.
FPCORE_VECTORISED void byte_rows(Plane<const std::uint8_t> grey, Plane<std::uint8_t> bytes,
                                 Planes<std::uint8_t> tone) {
  const Index width = grey.width;
  each_row(grey, [&](Index y, const std::int32_t* detail, const std::int32_t* spread) {
    std::uint8_t* __restrict row = bytes.row(y + kStemMargin) + kStemMargin;
    for (Index x = 0, end = width; x < end; ++x) {
      const float level = normalised(detail[x], spread[x]) * kStemLevels + (kStemZero + 0.5f);
      row[x] = static_cast<std::uint8_t>(std::min(static_cast<std::int32_t>(level), 255));
    }
    if (y % kToneStep != kToneStep / 2) return;
    const std::uint8_t* pixel = grey.row(y) + kToneStep / 2;
    std::uint8_t* __restrict light = tone[0].row(y / kToneStep);
    std::uint8_t* __restrict contrast = tone[1].row(y / kToneStep);
    detail += kToneStep / 2, spread += kToneStep / 2;
    for (Index i = 0, end = (width + kToneStep / 2 - 1) / kToneStep; i < end; ++i) {
      const auto levels = static_cast<float>(spread[i * kToneStep]);
      light[i] =
          static_cast<std::uint8_t>(pixel[i * kToneStep] - detail[i * kToneStep] / kMeanArea);
      contrast[i] = static_cast<std::uint8_t>(255 * levels / (levels + 4.0f * kSpreadFloor));
    }
  });
}

}  // namespace

void normalise(Plane<const std::uint8_t> grey, Plane<float> out) {
  float_rows(grey, out);
  std::fill(out.row(grey.height), out.row(out.height), 0.0f);
}

void stem_input(Plane<const std::uint8_t> grey, Interleaved<std::uint8_t> out) {
  const Index height = 2 * out.height, width = kStemGroup * out.width;
  const Index rows = height / kToneStep, columns = width / kToneStep;
  // Wide enough for the last group's copies, which are 16 bytes because that is one instruction.
  std::vector<std::uint8_t> padded((height + 2 * kStemMargin) * (width + 16), kStemZero);
  std::vector<std::uint8_t> tones(2 * rows * columns, kStemZero);
  const Plane<std::uint8_t> bytes{padded.data(), height + 2 * kStemMargin, width + 16};
  const Planes<std::uint8_t> tone{tones.data(), 2, rows, columns};
  byte_rows(grey, bytes, tone);
  for (Index y = 0; y < out.height; ++y) {
    const std::uint8_t *from = bytes.row(2 * y), *light = tone[0].row(y / 2);
    const std::uint8_t* contrast = tone[1].row(y / 2);
    std::uint8_t* group = out.at(y, 0);
    for (Index x = 0, end = out.width; x < end; ++x, from += kStemGroup, group += kStemChannels) {
      for (Index k = 0; k < 5; ++k) std::memcpy(group + 12 * k, from + k * bytes.width, 16);
      std::memcpy(group + 60, light + 2 * x, 2);
      std::memcpy(group + 62, contrast + 2 * x, 2);
    }
  }
}

}  // namespace fpcore
