#include "fpcore/resample.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include "dispatch.hpp"

namespace fpcore {
namespace {

FPCORE_VECTORISED void luma_of(const std::uint8_t* rgb, Index count, std::uint8_t* grey) {
  for (Index i = 0; i < count; ++i) {
    const int sum = 19595 * rgb[3 * i] + 38470 * rgb[3 * i + 1] + 7471 * rgb[3 * i + 2];
    grey[i] = static_cast<std::uint8_t>((sum + 32768) >> 16);
  }
}

FPCORE_VECTORISED void halve_rows(Plane<const std::uint8_t> grey, Plane<std::uint8_t> out) {
  const Index width = grey.width, half = out.width;
  std::vector<std::uint16_t> columns(width + 3);
  std::uint16_t* sums = columns.data();
  const auto row = [&](Index y) { return grey.row(std::clamp<Index>(y, 0, grey.height - 1)); };
  for (Index y = 0; y < out.height; ++y) {
    const std::uint8_t *a = row(2 * y - 1), *b = row(2 * y), *c = row(2 * y + 1),
                       *d = row(2 * y + 2);
    for (Index x = 0; x < width; ++x) {
      sums[x + 1] = static_cast<std::uint16_t>(a[x] + 3 * (b[x] + c[x]) + d[x]);
    }
    sums[0] = sums[1];
    sums[width + 1] = sums[width + 2] = sums[width];
    std::uint8_t* result = out.row(y);
    for (Index x = 0; x < half; ++x) {
      const std::uint16_t* at = sums + 2 * x;
      const auto sum = static_cast<std::uint16_t>(at[0] + 3 * (at[1] + at[2]) + at[3] + 32);
      result[x] = static_cast<std::uint8_t>(sum >> 6);
    }
  }
}

double catmull_rom(double x) {
  x = std::abs(x);
  if (x < 1) return (1.5 * x - 2.5) * x * x + 1;
  return x < 2 ? ((2.5 - 0.5 * x) * x - 4) * x + 2 : 0;
}

// Along one axis: output i is the weighted sum of `count` inputs from first[i].
struct Taps {
  Index count;
  std::vector<Index> first;
  std::vector<float> weights;

  Taps(Index inputs, double from, double to, Index outputs) : first(outputs) {
    const double step = (to - from) / static_cast<double>(outputs), width = std::max(step, 1.0);
    const double narrowing = 1 / width;
    count = std::min(static_cast<Index>(std::ceil(4 * width)), inputs);
    weights.resize(outputs * count);
    for (Index i = 0; i < outputs; ++i) {
      const double centre = from + (static_cast<double>(i) + 0.5) * step - 0.5;
      first[i] =
          std::clamp<Index>(static_cast<Index>(std::ceil(centre - 2 * width)), 0, inputs - count);
      float *own = &weights[i * count], total = 0;
      for (Index k = 0; k < count; ++k) {
        const double away = (static_cast<double>(first[i] + k) - centre) * narrowing;
        total += own[k] = static_cast<float>(catmull_rom(away));
      }
      for (Index k = 0; k < count; ++k) own[k] /= total;
    }
  }
};

// Rows are made this many at a time, and lie side by side while they are resampled across: that
// way both passes work on whole vectors.
constexpr Index kBand = 32;

FPCORE_VECTORISED void resample_bands(Plane<const std::uint8_t> image, Index channels,
                                      const Taps& across, const Taps& down,
                                      Plane<std::uint8_t> out) {
  const Index left = across.first.front();
  const Index used = (across.first.back() + across.count - left) * channels;
  const Index band = std::min(kBand, out.height), width = out.width;
  std::vector<float> rows(band * used), turned(used * band + kBand);
  std::vector<std::uint8_t> made(width * band + kBand);
  for (Index top = 0; top < out.height; top += band) {
    const Index height = std::min(band, out.height - top);
    std::fill(rows.begin(), rows.end(), 0.0f);
    for (Index y = 0; y < height; ++y) {
      float* sums = &rows[y * used];
      for (Index k = 0; k < down.count; ++k) {
        const std::uint8_t* source = image.row(down.first[top + y] + k) + left * channels;
        const float weight = down.weights[(top + y) * down.count + k];
        for (Index x = 0; x < used; ++x) sums[x] += weight * static_cast<float>(source[x]);
      }
    }
    for (Index x = 0; x < used; ++x) {
      for (Index y = 0; y < band; ++y) turned[x * band + y] = rows[y * used + x];
    }
    for (Index x = 0; x < width / channels; ++x) {
      for (Index channel = 0; channel < channels; ++channel) {
        const float* source = &turned[((across.first[x] - left) * channels + channel) * band];
        float sums[kBand] = {};
        for (Index k = 0; k < across.count; ++k, source += channels * band) {
          const float weight = across.weights[x * across.count + k];
          for (Index y = 0; y < kBand; ++y) sums[y] += weight * source[y];
        }
        std::uint8_t* column = &made[(x * channels + channel) * band];
        for (Index y = 0; y < kBand; ++y) {
          column[y] = static_cast<std::uint8_t>(std::min(std::max(sums[y] + 0.5f, 0.0f), 255.0f));
        }
      }
    }
    for (Index y = 0; y < height; ++y) {
      std::uint8_t* result = out.row(top + y);
      const std::uint8_t* source = &made[y];
      for (Index x = 0; x < width; ++x) result[x] = source[x * band];
    }
  }
}

}  // namespace

void luma(const std::uint8_t* rgb, Index count, std::uint8_t* grey) { luma_of(rgb, count, grey); }

void halve(Plane<const std::uint8_t> grey, Plane<std::uint8_t> out) { halve_rows(grey, out); }

void resample(Plane<const std::uint8_t> image, Index channels, Rectangle box,
              Plane<std::uint8_t> out) {
  const Taps across(image.width / channels, box.left, box.right, out.width / channels);
  resample_bands(image, channels, across, Taps(image.height, box.top, box.bottom, out.height), out);
}

}  // namespace fpcore
