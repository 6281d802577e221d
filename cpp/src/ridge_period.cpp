#include "fpcore/ridge_period.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "dispatch.hpp"

namespace fpcore {
namespace {

constexpr int kLength = 96, kPeriods = 64;
constexpr double kShortest = 3.5, kLongest = 36, kPi = 3.14159265358979323846;
// A profile is the sum of lines this far to either side, which bridges pores and breaks.
constexpr std::array<float, 3> kLines = {-4, 0, 4};

using Spectrum = std::array<float, kPeriods>;

// Windowed waves with no response to a constant. Their strength rises with the root of the
// frequency: otherwise shading and clutter, which are broad, would outweigh faint ridges.
struct Waves {
  Spectrum periods;
  std::array<Spectrum, kLength> cosines, sines;

  Waves() {
    const auto window = [](int i) { return std::sin(kPi * (i + 0.5) / kLength); };
    for (int k = 0; k < kPeriods; ++k) {
      const double period = kShortest * std::pow(kLongest / kShortest, k / (kPeriods - 1.0));
      const auto turn = [&](int i) { return 2 * kPi * (i - (kLength - 1) / 2.0) / period; };
      double leak = 0, total = 0;
      for (int i = 0; i < kLength; ++i) {
        leak += window(i) * std::cos(turn(i));
        total += window(i);
      }
      periods[k] = static_cast<float>(period);
      for (int i = 0; i < kLength; ++i) {
        const double strength = window(i) / std::sqrt(period);
        cosines[i][k] = static_cast<float>(strength * (std::cos(turn(i)) - leak / total));
        sines[i][k] = static_cast<float>(strength * std::sin(turn(i)));
      }
    }
  }
};

FPCORE_VECTORISED Period period_at(Plane<const std::uint8_t> grey, Probe probe,
                                   const Waves& waves) {
  const float c = std::cos(probe.along), s = std::sin(probe.along);
  const auto nearest = [](float at, Index length) {
    return std::min(static_cast<Index>(std::min(std::max(at + 0.5f, 0.0f), 1e9f)), length - 1);
  };
  Spectrum real{}, imaginary{};
  for (int i = 0; i < kLength; ++i) {
    const float across = static_cast<float>(i - kLength / 2);
    int sum = 0;
    for (const float aside : kLines) {
      const float x = probe.x + aside * c - across * s, y = probe.y + aside * s + across * c;
      sum += grey.row(nearest(y, grey.height))[nearest(x, grey.width)];
    }
    const auto level = static_cast<float>(sum);
    for (int k = 0; k < kPeriods; ++k) real[k] += level * waves.cosines[i][k];
    for (int k = 0; k < kPeriods; ++k) imaginary[k] += level * waves.sines[i][k];
  }
  for (int k = 0; k < kPeriods; ++k) real[k] = real[k] * real[k] + imaginary[k] * imaginary[k];
  const auto strongest = std::max_element(real.begin(), real.end());
  return {waves.periods[strongest - real.begin()],
          *strongest / std::accumulate(real.begin(), real.end(), 1.0f)};
}

}  // namespace

std::vector<Period> ridge_periods(Plane<const std::uint8_t> grey,
                                  const std::vector<Probe>& probes) {
  static const Waves waves;
  std::vector<Period> result;
  for (const Probe& probe : probes) result.push_back(period_at(grey, probe, waves));
  return result;
}

}  // namespace fpcore
