#include "fpcore/roi_align.hpp"

#include <algorithm>
#include <vector>

#include "dispatch.hpp"

namespace fpcore {
namespace {

// One reading along an axis: two neighbouring cells and their weights.
struct Tap {
  Index low = 0, high = 0;
  float low_weight = 0, high_weight = 0;
};

std::vector<Tap> taps(float from, float to, Index count, Index cells, float weight) {
  std::vector<Tap> result(count);
  const float step = (to - from) / static_cast<float>(count);
  for (Index i = 0; i < count; ++i) {
    const float at = from - 0.5f + (static_cast<float>(i) + 0.5f) * step;
    if (!(at >= -1 && at <= static_cast<float>(cells))) continue;  // off the map: reads zero
    const float inside = std::clamp(at, 0.0f, static_cast<float>(cells - 1));
    const Index low = std::min(static_cast<Index>(inside), cells - 1);
    const float part = inside - static_cast<float>(low);
    result[i] = {low, std::min(low + 1, cells - 1), (1 - part) * weight, part * weight};
  }
  return result;
}

FPCORE_VECTORISED void add_bins(Interleaved<const std::uint8_t> features, const Tap* xs,
                                const Tap* ys, Interleaved<float> patch) {
  for (Index row = 0; row < patch.height; ++row) {
    for (Index column = 0; column < patch.width; ++column) {
      const Tap x = xs[column], y = ys[row];
      const std::uint8_t *a = features.at(y.low, x.low), *b = features.at(y.low, x.high);
      const std::uint8_t *c = features.at(y.high, x.low), *d = features.at(y.high, x.high);
      float* __restrict bin = patch.at(row, column);
      const auto add = [&](Index k) {
        bin[k] += y.low_weight * (x.low_weight * a[k] + x.high_weight * b[k]) +
                  y.high_weight * (x.low_weight * c[k] + x.high_weight * d[k]);
      };
      Index k = 0;
      for (; k + 16 <= patch.channels; k += 16) {  // too few channels for a loop of unknown length
        for (Index lane = 0; lane < 16; ++lane) add(k + lane);
      }
      for (; k < patch.channels; ++k) add(k);
    }
  }
}

}  // namespace

void add_roi(Interleaved<const std::uint8_t> features, Box box, float scale, float step,
             Interleaved<float> patch) {
  const auto xs = taps(box.left * scale, box.right * scale, patch.width, features.width, step);
  const auto ys = taps(box.top * scale, box.bottom * scale, patch.height, features.height, 1);
  add_bins(features, xs.data(), ys.data(), patch);
}

void roi_align(Planes<const float> features, Box box, float scale, Index samples,
               Planes<float> patch) {
  const float weight = 1 / static_cast<float>(samples);
  const auto xs =
      taps(box.left * scale, box.right * scale, patch.width * samples, features.width, weight);
  const auto ys =
      taps(box.top * scale, box.bottom * scale, patch.height * samples, features.height, weight);
  std::fill_n(patch.data, patch.channels * patch.height * patch.width, 0.0f);
  for (Index channel = 0; channel < features.channels; ++channel) {
    for (Index y = 0; y < patch.height * samples; ++y) {
      const Tap down = ys[y];
      const float* above = features[channel].row(down.low);
      const float* below = features[channel].row(down.high);
      float* bins = patch[channel].row(y / samples);
      for (Index sample = 0; sample < samples; ++sample) {
        for (Index bin = 0; bin < patch.width; ++bin) {
          const Tap& x = xs[bin * samples + sample];
          bins[bin] +=
              down.low_weight * (x.low_weight * above[x.low] + x.high_weight * above[x.high]) +
              down.high_weight * (x.low_weight * below[x.low] + x.high_weight * below[x.high]);
        }
      }
    }
  }
}

}  // namespace fpcore
