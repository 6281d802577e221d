// Additions to the paper's features: the shape of the spectrum of the 48 px square about each
// block's centre. Ridges are one narrow wave that turns slowly. Lines, edges, grain and fibres
// spread their power along a ray, and seldom turn.
#include <algorithm>
#include <array>
#include <cmath>

#include "fpcore/normalise.hpp"
#include "halves.hpp"

// GCC would unroll a loop this short first, and then fail to vectorise it.
#if defined(__GNUC__) && !defined(__clang__)
#define FPCORE_EACH_LANE _Pragma("GCC unroll 1")
#else
#define FPCORE_EACH_LANE
#endif

namespace fpcore::features {
namespace {

// The square is 24 halves wide, so its waves have from -11 to 11 cycles along each side.
constexpr Index kSide = 24, kCycles = kSide / 2;
constexpr float kSidePx = 2 * kSide;
// In cycles squared: ridges lie 5.8 to 15 px apart, and the finest wave that counts is 4 px long.
constexpr Index kLeast = 11, kMost = 68, kFinest = 144;
// The peak's own waves lie within 1.5 cycles of it, and its ray within 15 degrees.
constexpr float kCloseSquared = 2.25f, kRayCosineSquared = 0.9330127f;
constexpr float kInner = 0.55f, kOuter = 1.4f, kFloor = 1e-4f;
constexpr Index kNeighbourBlocks = 2;

// One value for each of 16 blocks side by side, so that every loop over them vectorises.
constexpr Index kLanes = 16;
using Lanes = std::array<float, kLanes>;
using Line = std::array<Lanes, kSide>;

// The window is a sine. Phases count from the middle, so the two halves of a line share products.
class Transform {
 public:
  Transform() {
    for (Index k = 0; k < kCycles; ++k) {
      for (Index i = 0; i < kCycles; ++i) {
        const double turn = kPi * (static_cast<double>(i) + 0.5) / kSide;
        const double window = std::cos(turn) * kPi / (2 * kSide);
        const double phase = 2 * turn * static_cast<double>(k);
        weights_[k][i] = static_cast<float>(window * std::cos(phase));
        weights_[kCycles + k][i] = static_cast<float>(window * std::sin(phase));
      }
    }
  }

  // The cosine of each number of cycles, and then the sine, of the line of `value(i)`.
  template <typename Value>
  void operator()(Value value, Line& out) const {
    Line folded;
    for (Index i = 0; i < kCycles; ++i) {
      const Lanes &after = value(kCycles + i), &before = value(kCycles - 1 - i);
      FPCORE_EACH_LANE for (Index n = 0; n < kLanes; ++n) {
        folded[i][n] = after[n] + before[n];
        folded[kCycles + i][n] = after[n] - before[n];
      }
    }
    for (const Index first : {Index{0}, kCycles}) {
      for (Index k = first; k < first + kCycles; ++k) {
        FPCORE_EACH_LANE for (Index n = 0; n < kLanes; ++n) {
          float sum = weights_[k][0] * folded[first][n];
          for (Index i = 1; i < kCycles; ++i) sum += weights_[k][i] * folded[first + i][n];
          out[k][n] = sum;
        }
      }
    }
  }

 private:
  std::array<std::array<float, kCycles>, kSide> weights_;
};

class Spectrum {
 public:
  // `rows` are the square's rows, already transformed.
  void fill(const Transform& transform, const std::array<const Line*, kSide>& rows) {
    for (Index across = 0; across < kCycles; ++across) {
      Line even, odd;
      transform([&](Index y) -> const Lanes& { return (*rows[y])[across]; }, even);
      transform([&](Index y) -> const Lanes& { return (*rows[y])[kCycles + across]; }, odd);
      for (Index down = 0; down < kCycles; ++down) {
        for (const Index side : {-1, 1}) {
          const auto sign = static_cast<float>(side);
          Lanes& power = power_[down][kCycles + side * across];
          FPCORE_EACH_LANE for (Index n = 0; n < kLanes; ++n) {
            const float real = even[down][n] - sign * odd[kCycles + down][n];
            const float imaginary = even[kCycles + down][n] + sign * odd[down][n];
            power[n] = real * real + imaginary * imaginary;
          }
        }
      }
    }
  }

  const Lanes& at(Index across, Index down) const { return power_[down][kCycles + across]; }

  // Calls use(across, down, power) once for each wave whose cycles, squared, are in a range.
  template <typename Use>
  void each(Index least, Index most, Use use) const {
    for (Index down = 0; down < kCycles; ++down) {
      for (Index across = down ? 1 - kCycles : 1; across < kCycles; ++across) {
        const Index squared = across * across + down * down;
        if (squared < least || squared > most) continue;
        use(static_cast<float>(across), static_cast<float>(down), at(across, down));
      }
    }
  }

  Lanes total(Index least, Index most) const {
    Lanes sum{};
    each(least, most, [&](float, float, const Lanes& power) {
      FPCORE_EACH_LANE for (Index n = 0; n < kLanes; ++n) sum[n] += power[n];
    });
    return sum;
  }

 private:
  std::array<Line, kCycles> power_;
};

// Sums over the waves at the spacing of ridges, and the strongest of them.
struct Band {
  Lanes energy{}, cycles{}, squares{}, flow_x{}, flow_y{};
  Lanes peak{}, peak_x, peak_y{}, close{}, ray{};

  explicit Band(const Spectrum& spectrum) {
    peak_x.fill(4);  // the first wave, for a blank square
    spectrum.each(kLeast, kMost, [&](float x, float y, const Lanes& power) {
      const float squared = x * x + y * y, length = std::sqrt(squared);
      const float doubled_x = (x * x - y * y) / squared, doubled_y = 2 * x * y / squared;
      FPCORE_EACH_LANE for (Index n = 0; n < kLanes; ++n) {
        const float own = power[n], best = peak[n], best_x = peak_x[n], best_y = peak_y[n];
        energy[n] += own;
        cycles[n] += own * length;
        squares[n] += own * squared;
        flow_x[n] += own * doubled_x;
        flow_y[n] += own * doubled_y;
        peak_x[n] = own > best ? x : best_x;
        peak_y[n] = own > best ? y : best_y;
        peak[n] = own > best ? own : best;
      }
    });
    spectrum.each(kLeast, kMost, [&](float x, float y, const Lanes& power) {
      const float squared = x * x + y * y;
      FPCORE_EACH_LANE for (Index n = 0; n < kLanes; ++n) {
        const float own = power[n], dot = std::abs(x * peak_x[n] + y * peak_y[n]);
        const float peak_squared = peak_x[n] * peak_x[n] + peak_y[n] * peak_y[n];
        const float near = squared + peak_squared - 2 * dot < kCloseSquared ? own : 0;
        close[n] += near;
        ray[n] += dot * dot > kRayCosineSquared * squared * peak_squared ? own - near : 0;
      }
    });
  }
};

enum { kPeak, kPurity, kPeriod, kWidth, kCoarse, kFine, kInside, kOutside, kRay, kFlowX, kFlowY };

float log_ratio(float a, float b) { return std::log((a + kFloor) / (b + kFloor)); }

// Writes `count` blocks, from the one numbered `first`.
void describe(const Spectrum& spectrum, Index first, Index count, Maps& maps) {
  const Band band(spectrum);
  const Lanes coarse = spectrum.total(1, kLeast - 1), fine = spectrum.total(kMost + 1, kFinest);
  for (Index n = 0; n < count; ++n) {
    const float peak = band.peak[n], x = band.peak_x[n], y = band.peak_y[n];
    const float energy = band.energy[n] + kFloor, mean = band.cycles[n] / energy;
    const auto along_ray = [&](float factor) {
      const auto nearest = [&](float cycles) {
        return static_cast<Index>(cycles * factor + kCycles + 0.5f) - kCycles;
      };
      return log_ratio(spectrum.at(nearest(x), nearest(y))[n], peak);
    };
    const Index i = first + n;
    maps[kPeak][i] = std::log(peak + kFloor);
    maps[kPurity][i] = peak / energy;
    maps[kPeriod][i] = kSidePx / std::sqrt(x * x + y * y);
    maps[kWidth][i] = std::sqrt(std::max(band.squares[n] / energy - mean * mean, 0.0f));
    maps[kCoarse][i] = log_ratio(coarse[n], band.energy[n]);
    maps[kFine][i] = log_ratio(fine[n], band.energy[n]);
    maps[kInside][i] = along_ray(kInner);
    maps[kOutside][i] = along_ray(kOuter);
    maps[kRay][i] = log_ratio(band.ray[n], band.close[n]);
    maps[kFlowX][i] = band.flow_x[n] / energy;
    maps[kFlowY][i] = band.flow_y[n] / energy;
  }
}

// Works down each strip of 16 blocks. Squares overlap, so a row is transformed once and kept.
Maps spectra(const Input& in, const Halves& level) {
  const Transform transform;
  Maps maps = in.maps(kFlowY + 1);
  std::vector<Line> kept(kSide);
  Spectrum spectrum;
  for (Index column = 0; column < in.columns; column += kLanes) {
    const Index count = std::min(kLanes, in.columns - column);
    Line pixels{};
    for (Index row = 0, made = -kSide; row < in.rows; ++row) {
      const Index top = Halves::start(in, row, kSide);
      for (made = std::max(made, top); made < top + kSide; ++made) {
        for (Index n = 0; n < count; ++n) {
          const float* from = level.row(made) + Halves::start(in, column + n, kSide);
          for (Index x = 0; x < kSide; ++x) pixels[x][n] = from[x];
        }
        transform([&](Index x) -> const Lanes& { return pixels[x]; }, kept[(made + kSide) % kSide]);
      }
      std::array<const Line*, kSide> rows;
      for (Index y = 0; y < kSide; ++y) rows[y] = &kept[(top + y + kSide) % kSide];
      spectrum.fill(transform, rows);
      describe(spectrum, row * in.columns + column, count, maps);
    }
  }
  return maps;
}

// How far each block's doubled direction agrees with four neighbours', and how far it turns.
Maps agreement_and_bend(const Input& in, const Map& x, const Map& y) {
  Maps maps = in.maps(2);
  const auto compare = [&](Index a, Index b) {
    const float agreement = x[a] * x[b] + y[a] * y[b], turn = x[a] * y[b] - y[a] * x[b];
    for (const Index own : {a, b}) {
      maps[0][own] += agreement;
      maps[1][own] += agreement > 0 ? std::abs(turn) : 0;
    }
  };
  for (Index row = 0, i = 0; row < in.rows; ++row) {
    for (Index column = 0; column < in.columns; ++column, ++i) {
      if (column >= kNeighbourBlocks) compare(i, i - kNeighbourBlocks);
      if (row >= kNeighbourBlocks) compare(i, i - kNeighbourBlocks * in.columns);
    }
  }
  return maps;
}

}  // namespace

FPCORE_VECTORISED Maps waves(const Input& in) {
  std::vector<float> pixels(in.grey.height * in.grey.width);
  const Plane<float> even{pixels.data(), in.grey.height, in.grey.width};
  normalise(in.grey, even);
  const Halves level(even, [](float value) { return value; });
  const Halves power(even, [](float value) { return value * value; });

  Maps maps = spectra(in, level);
  const Maps flow = agreement_and_bend(in, maps[kFlowX], maps[kFlowY]);
  maps.resize(kFlowX);
  for (const Maps& more : {flow, texture(in, level, power)}) {
    maps.insert(maps.end(), more.begin(), more.end());
  }
  return maps;
}

}  // namespace fpcore::features
