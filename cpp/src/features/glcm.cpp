#include <array>
#include <cmath>

#include "groups.hpp"

namespace fpcore::features {
namespace {

// With 16 levels a pair of pixels is one byte, and the matrix stays in the fastest cache.
constexpr int kLevels = 16, kCells = kLevels * kLevels;
// Counting into several copies keeps a flat block from waiting on one counter.
constexpr int kCopies = 2;

using Counts = std::array<std::array<std::uint16_t, kCells>, kCopies>;

struct Texture {
  float idm, energy;
};

std::array<float, kCells> closeness() {
  std::array<float, kCells> weights{};
  for (int cell = 0; cell < kCells; ++cell) {
    const int apart = cell / kLevels - cell % kLevels;
    weights[cell] = 1 / static_cast<float>(1 + apart * apart);
  }
  return weights;
}

// Pairs are counted in ascending order, so a symmetric matrix holds half of each count on either
// side of its diagonal.
Texture texture(const Counts& counts, const std::array<float, kCells>& weights, float pairs) {
  std::array<float, kLevels> idm{}, squares{};
  float diagonal = 0;
  for (int low = 0; low < kLevels; ++low) {
    std::array<float, kLevels> row{};
    for (int high = 0; high < kLevels; ++high) {
      const int cell = low * kLevels + high;
      row[high] = static_cast<float>(counts[0][cell] + counts[1][cell]);
      idm[high] += row[high] * weights[cell];
      squares[high] += row[high] * row[high];
    }
    diagonal += row[low] * row[low];
  }
  float idm_total = 0, squares_total = diagonal;
  for (int i = 0; i < kLevels; ++i) {
    idm_total += idm[i];
    squares_total += squares[i];
  }
  return {idm_total / pairs, std::sqrt(squares_total / 2) / pairs};
}

void encode(const std::uint8_t* first, const std::uint8_t* second, Index count, std::uint8_t* out) {
  for (Index x = 0; x < count; ++x) {
    const std::uint8_t low = first[x] < second[x] ? first[x] : second[x];
    const std::uint8_t high = first[x] < second[x] ? second[x] : first[x];
    out[x] = static_cast<std::uint8_t>((low & 0xF0) | (high >> 4));
  }
}

}  // namespace

FPCORE_VECTORISED Maps glcm(const Input& in) {
  const Index width = in.grey.width, size = in.size;
  const auto weights = closeness();
  const auto pairs = static_cast<float>(size * (size - 1));
  std::vector<std::uint8_t> across(size * width), down(size * width);
  Maps maps = in.maps(2);
  for (Index row = 0; row < in.rows; ++row) {
    const std::uint8_t* top = in.grey.row(row * in.step);
    encode(top, top + 1, size * width - 1, across.data());
    encode(top, top + width, (size - 1) * width, down.data());
    for (Index column = 0; column < in.columns; ++column) {
      Counts horizontal{}, vertical{};
      // A row has one pair fewer than a column has rows, so the two directions share a loop.
      for (Index y = 0; y < size; ++y) {
        const std::uint8_t* along_row = across.data() + y * width + column * in.step;
        const std::uint8_t* along_column = down.data() + y + column * in.step;
        Index i = 0;
        for (; i + 2 < size; i += 2) {
          ++horizontal[0][along_row[i]];
          ++horizontal[1][along_row[i + 1]];
          ++vertical[0][along_column[i * width]];
          ++vertical[1][along_column[(i + 1) * width]];
        }
        if (i + 1 < size) {
          ++horizontal[0][along_row[i]];
          ++vertical[0][along_column[i * width]];
        }
      }
      const Texture a = texture(horizontal, weights, pairs), b = texture(vertical, weights, pairs);
      maps[0][row * in.columns + column] = (a.idm + b.idm) / 2;
      maps[1][row * in.columns + column] = (a.energy + b.energy) / 2;
    }
  }
  return maps;
}

}  // namespace fpcore::features
