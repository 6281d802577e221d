// Additions to the paper's features: each block's spectrum at the wavelengths of ridges at
// 500 dpi, and the same over its neighbourhood.
#include <algorithm>
#include <array>
#include <cmath>

#include "fpcore/normalise.hpp"
#include "groups.hpp"

namespace fpcore::features {
namespace {

// The spectrum is read at whole cycles per 32 px, whatever the block's size: -8 to 7 across, and
// 0 to 5 down. The band is 2 to 5.4 cycles, which is 16 to 5.9 px a ridge.
constexpr double kCyclePx = 32;
constexpr Index kAcross = 16, kDown = 6, kLeast = 4, kMost = 29;
constexpr Index kNear = 1, kFar = 3;

using Lanes = std::array<float, kAcross>;

// A sine window times a wave, for each pixel along a block's side.
struct Waves {
  std::vector<Lanes> cosines, sines;

  explicit Waves(Index size) : cosines(size), sines(size) {
    const auto side = static_cast<double>(size);
    for (Index i = 0; i < size; ++i) {
      const auto at = static_cast<double>(i);
      const double window = std::sin(kPi * (at + 0.5) / side) * kPi / (2 * side);
      for (Index lane = 0; lane < kAcross; ++lane) {
        const double turn = 2 * kPi * static_cast<double>(lane - kAcross / 2) * at / kCyclePx;
        cosines[i][lane] = static_cast<float>(window * std::cos(turn));
        sines[i][lane] = static_cast<float>(window * std::sin(turn));
      }
    }
  }
};

struct Band {
  float energy = 0, peak = 0, cycles = 0, flow_x = 0, flow_y = 0;

  void add(const Lanes& real, const Lanes& imaginary, Index down) {
    for (Index lane = 0; lane < kAcross; ++lane) {
      const Index across = lane - kAcross / 2, squared = across * across + down * down;
      if (squared < kLeast || squared > kMost || (down == 0 && across < 0)) continue;
      const float power = real[lane] * real[lane] + imaginary[lane] * imaginary[lane];
      energy += power;
      peak = std::max(peak, power);
      cycles += power * std::sqrt(static_cast<float>(squared));
      flow_x +=
          power * static_cast<float>(across * across - down * down) / static_cast<float>(squared);
      flow_y += power * static_cast<float>(2 * across * down) / static_cast<float>(squared);
    }
  }
};

std::vector<Band> bands(const Input& in) {
  const Index width = in.grey.width;
  std::vector<float> pixels(in.grey.height * width), real(width), imaginary(width);
  const Plane<float> even{pixels.data(), in.grey.height, width};
  normalise(in.grey, even);
  const Waves waves(in.size);
  std::vector<Band> result(in.rows * in.columns);
  for (Index row = 0; row < in.rows; ++row) {
    for (Index down = 0; down < kDown; ++down) {
      real.assign(width, 0);
      imaginary.assign(width, 0);
      for (Index y = 0; y < in.size; ++y) {
        const float* line = even.row(row * in.step + y);
        const float c = waves.cosines[y][kAcross / 2 + down],
                    s = waves.sines[y][kAcross / 2 + down];
        for (Index x = 0; x < width; ++x) real[x] += c * line[x];
        for (Index x = 0; x < width; ++x) imaginary[x] += s * line[x];
      }
      for (Index column = 0; column < in.columns; ++column) {
        Lanes real_sum{}, imaginary_sum{};
        for (Index x = 0; x < in.size; ++x) {
          const float a = real[column * in.step + x], b = imaginary[column * in.step + x];
          const Lanes c = waves.cosines[x], s = waves.sines[x];
          for (Index k = 0; k < kAcross; ++k) real_sum[k] += a * c[k] - b * s[k];
          for (Index k = 0; k < kAcross; ++k) imaginary_sum[k] += a * s[k] + b * c[k];
        }
        result[row * in.columns + column].add(real_sum, imaginary_sum, down);
      }
    }
  }
  return result;
}

}  // namespace

FPCORE_VECTORISED Maps ridge_band(const Input& in) {
  constexpr float kFloor = 1e-3f;
  Maps maps = in.maps(4), flow = in.maps(2);
  const std::vector<Band> found = bands(in);
  for (std::size_t i = 0; i < found.size(); ++i) {
    const Band& band = found[i];
    flow[0][i] = band.flow_x / (band.energy + kFloor);
    flow[1][i] = band.flow_y / (band.energy + kFloor);
    maps[0][i] = band.energy;
    maps[1][i] = band.peak;
    maps[2][i] = static_cast<float>(kCyclePx) * band.energy / (band.cycles + kFloor);
    maps[3][i] = std::hypot(flow[0][i], flow[1][i]);
  }
  for (const Index radius : {kNear, kFar}) {
    for (const Index own : {0, 1, 3}) maps.push_back(around(in, maps[own], radius));
    Map x = around(in, flow[0], radius);
    const Map y = around(in, flow[1], radius);
    for (std::size_t i = 0; i < x.size(); ++i) x[i] = std::hypot(x[i], y[i]);
    maps.push_back(std::move(x));
  }
  return maps;
}

}  // namespace fpcore::features
