#include "synthesis.hpp"

#include <algorithm>
#include <cstdlib>

#include "../dispatch.hpp"

namespace fpcore::wsq {
namespace {

struct Source {
  Index index;
  float sign;  // 0 where the sample is always zero
};

// What stands for sample `i` of a half of a line of `length`, which the encoder mirrored at its
// ends. Odd filters mirror about the end samples, and put the halves' samples at 2i and 2i + 1.
// Even ones mirror about the line's edges, put both halves' samples between 2i and 2i + 1, and
// turn the high half's sign.
Source mirrored(Index i, int high, Index length, bool even) {
  if (i >= 0 && i < half_length(length, high)) return {i, 1};
  if (length == 1) return {0, high ? 0.0f : 1.0f};
  const Index far_mirror = even ? length : length - 1, period = 2 * far_mirror;
  Index at = 2 * i + (even ? 1 : high);
  float sign = 1;
  for (; at < 0 || at > far_mirror; sign = -sign) at = at < 0 ? -at : period - at;
  if (!(even && high)) return {at / 2, 1};
  return at == far_mirror ? Source{0, 0} : Source{at / 2, sign};
}

// A weighted sum of lines.
class Sum {
 public:
  Sum() { terms_[0].line = nullptr; }

  void add(const float* line, float weight) {
    terms_[count_++] = {line, weight};
    terms_[count_].line = nullptr;
  }

  void strip(Index x, float* out) const {
    float sum[kStrip] = {};
    // Given a count of terms, GCC merges these two loops and then vectorises neither.
    for (const Term* term = terms_; term->line; ++term) {
      for (Index i = 0; i < kStrip; ++i) sum[i] += term->line[x + i] * term->weight;
    }
    for (Index i = 0; i < kStrip; ++i) out[i] = sum[i];
  }

 private:
  struct Term {
    const float* line;
    float weight;
  };
  Term terms_[kMostTaps + 1];
  int count_ = 0;
};

FPCORE_VECTORISED void write(const Sum& sum, Index count, float* out) {
  for (Index x = 0; x < count; x += kStrip) sum.strip(x, out + x);
}

FPCORE_VECTORISED void write_by_turns(const Sum& even, const Sum& odd, Index pairs, float* out) {
  for (Index x = 0; x < pairs; x += kStrip) {
    float first[kStrip], second[kStrip];
    even.strip(x, first);
    odd.strip(x, second);
    for (Index i = 0; i < kStrip; ++i) {
      out[2 * (x + i)] = first[i];
      out[2 * (x + i) + 1] = second[i];
    }
  }
}

}  // namespace

// Each half is rebuilt with the other half's analysis filter, every second tap negated.
Synthesis::Synthesis(const Filters& filters, Index widest) : even_(filters.even) {
  for (const int high : {0, 1}) {
    const std::vector<float>& half = high ? filters.low : filters.high;
    const auto arm = static_cast<Index>(half.size());
    // Sample i of the half reaches sample 2i + `step` of the line.
    const Index centre = even_ ? 1 : high;
    for (Index step = centre - arm + (even_ ? 0 : 1); step < centre + arm; ++step) {
      const bool before = step < centre;
      const Index tap = before ? centre - step - (even_ ? 1 : 0) : step - centre;
      const bool negated = (tap % 2 == 1) != (even_ && high && !before);
      const Index phase = std::abs(step) % 2, offset = (phase - step) / 2;
      taps_[phase].push_back({high, offset, negated ? -half[tap] : half[tap]});
      reach_ = std::max(reach_, std::abs(offset));
    }
  }
  for (auto& half : halves_) half.resize(half_length(widest, 0) + 2 * reach_ + kOverrun);
}

void Synthesis::row(const Quarters& quarters, Index y, float* out) {
  const auto [height, width] = quarters.whole;
  const Index pairs = half_length(width, 0);
  for (const int across : {0, 1}) {
    const Index count = half_length(width, across);
    Sum down;
    for (const Tap& tap : taps_[y % 2]) {
      const float* part = quarters.parts[tap.high][across];
      const Source source = mirrored(y / 2 + tap.offset, tap.high, height, even_);
      if (part) down.add(part + source.index * count, source.sign * tap.weight);
    }
    float* half = halves_[across].data() + reach_;
    write(down, count, half);
    const auto extend = [&](Index from, Index to) {
      for (Index x = from; x < to; ++x) {
        const Source source = mirrored(x, across, quarters.whole.width, even_);
        half[x] = source.sign * half[source.index];
      }
    };
    extend(-reach_, 0);
    extend(count, pairs + reach_);
  }
  Sum phases[2];
  for (const int phase : {0, 1}) {
    for (const Tap& tap : taps_[phase]) {
      phases[phase].add(halves_[tap.high].data() + reach_ + tap.offset, tap.weight);
    }
  }
  write_by_turns(phases[0], phases[1], pairs, out);
}

}  // namespace fpcore::wsq
