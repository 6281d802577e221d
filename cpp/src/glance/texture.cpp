#include "texture.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>

#include "../dispatch.hpp"

namespace fpcore {
namespace {

using std::int16_t;
using std::uint16_t;
using std::uint8_t;

struct Shift {
  Index x, y;
};

// Together these sample the block's autocorrelation, and so its spectrum.
constexpr std::array<Shift, 28> kShifts = {
    {{1, 0}, {0, 1},  {1, 1}, {-1, 1}, {2, 0}, {0, 2},  {2, 1}, {-2, 1}, {1, 2}, {-1, 2},
     {2, 2}, {-2, 2}, {3, 0}, {0, 3},  {3, 1}, {-3, 1}, {1, 3}, {-1, 3}, {4, 0}, {0, 4},
     {3, 3}, {-3, 3}, {4, 2}, {-4, 2}, {2, 4}, {-2, 4}, {6, 0}, {0, 6}}};
constexpr Index kBlock = kGlanceBlock, kReach = 3, kVector = 32;
// The shifts and the skew are summed in bytes; the other channels come from the grey levels.
constexpr Index kSummed = kShifts.size() + 1, kPlain = kTextureChannels - kSummed;
// A block's detail is scaled to a mean size of kMeanLevel and clipped to 32 levels about kZero, so
// that an edge weighs no more than a ridge, and a column of eight differences fits a byte.
constexpr int kZero = 16, kMeanLevel = 9;
// Detail is 25 times a pixel less the sum of the 5 x 5 around it. This is 0.4 grey levels of it.
constexpr float kDetailFloor = 10;
// Rows of levels: the end of the last row of blocks, this row and the next.
constexpr Index kKeptRows = kReach + 2 * kBlock;
// Rows of scratch space: a block's detail, and five more.
constexpr Index kWorkRows = kBlock + 5;

float block_sum(const uint16_t* columns) {
  int sum = 0;
  for (Index x = 0; x < kBlock; ++x) sum += columns[x];
  return static_cast<float>(sum);
}

// Reads the row of blocks at `top` into kBlock rows of `levels`, and its plain channels.
FPCORE_VECTORISED void read_blocks(Plane<const uint8_t> grey, Index top, Plane<int16_t> work,
                                   Plane<uint8_t> levels, Plane<float> plain) {
  const Index width = grey.width, height = std::min(kBlock, grey.height - top);
  const Index blocks = plain.width, padded = blocks * kBlock;
  const auto row = [&](Index y) {
    return grey.row(std::clamp<Index>(top + y, 0, grey.height - 1));
  };
  int16_t* __restrict columns = work.row(kBlock), * __restrict factors = work.row(kBlock + 1);
  auto* __restrict fine = reinterpret_cast<uint16_t*>(work.row(kBlock + 2));
  auto* __restrict light = reinterpret_cast<uint16_t*>(work.row(kBlock + 3));
  auto* __restrict total = reinterpret_cast<uint16_t*>(work.row(kBlock + 4));
  std::fill(work.row(kBlock + 2), work.row(kWorkRows), int16_t{0});

  for (Index y = 0; y < height; ++y) {
    const uint8_t *a = row(y - 2), *b = row(y - 1), *c = row(y), *d = row(y + 1), *e = row(y + 2);
    int16_t* __restrict detail = work.row(y);
    for (Index x = 0; x < width; ++x) {
      columns[x + 2] = static_cast<int16_t>(a[x] + b[x] + c[x] + d[x] + e[x]);
    }
    columns[0] = columns[1] = columns[2];
    columns[width + 3] = columns[width + 2] = columns[width + 1];
    for (Index x = 0; x < width; ++x) {
      const int16_t* at = columns + x;
      detail[x] = static_cast<int16_t>(25 * c[x] - at[0] - at[1] - at[2] - at[3] - at[4]);
    }
    for (Index x = 0; x < padded; ++x) {
      fine[x] += static_cast<uint16_t>(std::max(detail[x], static_cast<int16_t>(-detail[x])));
    }
    for (Index x = 0; x < width; ++x) light[x] += c[x];
  }

  const auto area = [&](Index block) {
    return static_cast<float>(height * std::clamp<Index>(width - block * kBlock, 1, kBlock));
  };
  float *contrast = plain.row(0), *spread = plain.row(1), *brightness = plain.row(2);
  for (Index i = 0; i < blocks; ++i) {
    contrast[i] = block_sum(fine + i * kBlock) / area(i);
    brightness[i] = block_sum(light + i * kBlock) / area(i);
    std::fill_n(columns + i * kBlock, kBlock, static_cast<int16_t>(brightness[i] + 0.5f));
    std::fill_n(factors + i * kBlock, kBlock,
                static_cast<int16_t>(kMeanLevel * 32768 / (contrast[i] + kDetailFloor)));
  }
  for (Index y = 0; y < height; ++y) {
    const int16_t* detail = work.row(y);
    const uint8_t* pixels = row(y);
    uint8_t* __restrict out = levels.row(y);
    for (Index x = 0; x < padded; ++x) {
      const auto level =
          static_cast<int16_t>(static_cast<int16_t>(2 * detail[x]) * factors[x] >> 16);
      out[x] = static_cast<uint8_t>(std::clamp<int16_t>(level, -kZero, kZero - 1) + kZero);
    }
    for (Index x = 0; x < width; ++x) {
      const auto away = static_cast<int16_t>(pixels[x] - columns[x]);
      total[x] += static_cast<uint16_t>(std::max(away, static_cast<int16_t>(-away)));
    }
  }
  for (Index i = 0; i < blocks; ++i) spread[i] = block_sum(total + i * kBlock) / area(i);
  for (Index i = 0; i < blocks; ++i) {
    contrast[i] = std::sqrt(std::sqrt(contrast[i] / 25));
    spread[i] = std::sqrt(std::sqrt(spread[i]));
    brightness[i] /= 128;
  }
}

// Down each column of a row of blocks, sums the absolute differences between two images.
FPCORE_VECTORISED void sum_differences(const uint8_t* __restrict from, const uint8_t* __restrict to,
                                       Index stride, Index width, uint8_t* __restrict out) {
  for (Index x = 0; x < width; ++x) {
    const auto pair = [&](Index y) {
      const auto one = [&](Index at) {
        const auto step = static_cast<std::int8_t>(from[at] - to[at]);
        return static_cast<uint8_t>(step < 0 ? -step : step);
      };
      return static_cast<uint8_t>(one(y * stride + x) + one((y + 1) * stride + x));
    };
    static_assert(kBlock == 8);
    out[x] = static_cast<uint8_t>(pair(0) + pair(2) + pair(4) + pair(6));
  }
}

// Adds each run of eight bytes within one word.
FPCORE_VECTORISED void sum_blocks(const uint8_t* columns, Index blocks, float* __restrict out) {
  constexpr std::uint64_t kEveryOther = 0x00ff00ff00ff00ff;
  for (Index i = 0; i < blocks; ++i) {
    std::uint64_t word;
    std::memcpy(&word, columns + i * kBlock, sizeof word);
    word = (word & kEveryOther) + (word >> 8 & kEveryOther);
    word += word >> 16;
    word += word >> 32;
    out[i] = static_cast<float>(static_cast<int>(word & 0xffff)) / 512;
  }
}

}  // namespace

TextureRows::TextureRows(Plane<const uint8_t> grey)
    : grey_(grey),
      width_((grey.width + kVector - 1) / kVector * kVector),
      stride_(width_ + kVector),
      blocks_(width_ / kBlock),
      levels_(kVector + kKeptRows * stride_, kZero),
      darkest_(kBlock * stride_),
      sums_(kSummed * width_),
      work_(kWorkRows * stride_),
      ahead_(kPlain * blocks_),
      row_(kTextureChannels * blocks_) {
  read_ahead();
}

void TextureRows::read_ahead() {
  uint8_t *kept = levels_.data() + kVector, *fresh = kept + (kReach + kBlock) * stride_;
  std::memmove(kept, kept + kBlock * stride_, (kReach + kBlock) * stride_);
  if (top_ + kBlock > grey_.height) std::memset(fresh, kZero, kBlock * stride_);
  if (top_ < grey_.height) {
    read_blocks(grey_, top_, {work_.data(), kWorkRows, stride_}, {fresh, kBlock, stride_},
                {ahead_.data(), kPlain, blocks_});
  }
  top_ += kBlock;
}

Plane<const float> TextureRows::next() {
  std::copy(ahead_.begin(), ahead_.end(), row_.begin() + kSummed * blocks_);
  read_ahead();
  const uint8_t* levels = &levels_[kVector + kReach * stride_];
  uint8_t* line = sums_.data();
  for (const Shift shift : kShifts) {
    const uint8_t* from = levels - shift.y / 2 * stride_ - shift.x / 2;
    sum_differences(from, from + shift.y * stride_ + shift.x, stride_, width_, line);
    line += width_;
  }
  sum_differences(levels, darkest_.data(), stride_, width_, line);
  sum_blocks(sums_.data(), kSummed * blocks_, row_.data());
  return {row_.data(), kTextureChannels, blocks_};
}

void textures(Plane<const uint8_t> grey, Planes<float> out) {
  TextureRows rows(grey);
  for (Index y = 0; y < out.height; ++y) {
    const Plane<const float> row = rows.next();
    for (Index c = 0; c < kTextureChannels; ++c) std::copy_n(row.row(c), out.width, out[c].row(y));
  }
}

}  // namespace fpcore
