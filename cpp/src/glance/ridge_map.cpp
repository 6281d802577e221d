#include <algorithm>
#include <vector>

#include "../dispatch.hpp"
#include "fpcore/glance.hpp"
#include "texture.hpp"

// Left to itself, GCC unrolls the loop over channels, which is the one that should be vectorised.
#if defined(__GNUC__) && !defined(__clang__)
#define FPCORE_LOOP _Pragma("GCC unroll 2")
#define FPCORE_UNROLLED _Pragma("GCC unroll 32")
#else
#define FPCORE_LOOP
#define FPCORE_UNROLLED
#endif

namespace fpcore {
namespace {

// One row of blocks. A value is at block * `block_step` + channel * `channel_step`.
struct Row {
  const float* data;
  Index block_step, channel_step;
};

// Takes rows from the top, and answers one row late, since a row's filter needs the next.
template <Index Inputs, Index Width>
class Layer {
 public:
  // Moves `weights` on to the next layer's.
  Layer(const float*& weights, Index blocks)
      : weights_(weights), blocks_(blocks), stride_((blocks + 2) * Width), rows_(4 * stride_) {
    weights += (Inputs + 10) * Width;
  }

  // A row with no data lies outside the image. The answer for one has none either.
  Row push(Row row) {
    float *newest = &rows_[pushed_++ % 3 * stride_], *out = &rows_[3 * stride_];
    if (row.data) {
      mix(row, newest + Width);
    } else {
      std::fill_n(newest, stride_, 0.0f);
    }
    const bool inside = last_was_inside_;
    last_was_inside_ = row.data != nullptr;
    if (!inside) return {};
    filter(&rows_[pushed_ % 3 * stride_], &rows_[(pushed_ + 1) % 3 * stride_], newest, out);
    return {out, Width, 1};
  }

 private:
  void mix(Row row, float* __restrict out) const {
    for (Index i = 0; i < blocks_; ++i) {
      const float* in = row.data + i * row.block_step;
      FPCORE_LOOP
      for (Index o = 0; o < Width; ++o) {
        float sum = 0;
        FPCORE_UNROLLED
        for (Index c = 0; c < Inputs; ++c)
          sum += in[c * row.channel_step] * weights_[c * Width + o];
        out[i * Width + o] = sum;
      }
    }
  }

  void filter(const float* above, const float* level, const float* below,
              float* __restrict out) const {
    const float* taps = weights_ + Inputs * Width;
    for (Index i = 0; i < blocks_ * Width; i += Width) {
      FPCORE_LOOP
      for (Index o = 0; o < Width; ++o) {
        const auto line = [&](const float* in, const float* w) {
          return in[i + o] * w[o] + in[i + Width + o] * w[Width + o] +
                 in[i + 2 * Width + o] * w[2 * Width + o];
        };
        const float sum = line(above, taps) + line(level, taps + 3 * Width) +
                          line(below, taps + 6 * Width) + taps[9 * Width + o];
        out[i + o] = std::max(sum, 0.0f);
      }
    }
  }

  const float* weights_;
  Index blocks_, stride_, pushed_ = 0;
  bool last_was_inside_ = false;
  std::vector<float> rows_;  // three mixed rows with a zero block at each end, and the answer
};

FPCORE_VECTORISED void run(TextureRows& textures, const float* weights, Planes<float> out) {
  constexpr Index kLayers = 4;
  Layer<kTextureChannels, kGlanceWide> first(weights, out.width);
  Layer<kGlanceWide, kGlanceNarrow> second(weights, out.width);
  Layer<kGlanceNarrow, kGlanceNarrow> third(weights, out.width), fourth(weights, out.width);
  for (Index y = -kLayers; y < out.height; ++y) {
    Row row{};
    if (y + kLayers < out.height) {
      const Plane<const float> lines = textures.next();
      row = {lines.data, 1, lines.width};
    }
    row = fourth.push(third.push(second.push(first.push(row))));
    if (!row.data) continue;
    for (Index answer = 0; answer < 2; ++answer) {
      float* __restrict line = out[answer].row(y);
      for (Index x = 0; x < out.width; ++x) {
        float sum = weights[2 * kGlanceNarrow + answer];
        for (Index c = 0; c < kGlanceNarrow; ++c) {
          sum += row.data[x * kGlanceNarrow + c] * weights[2 * c + answer];
        }
        line[x] = sum;
      }
    }
  }
}

}  // namespace

void ridge_map(Plane<const std::uint8_t> grey, const float* weights, Planes<float> out) {
  TextureRows textures(grey);
  run(textures, weights, out);
}

}  // namespace fpcore
