// Additions to the paper's features: what the middle of a block looks like, ridges or not. A
// finger's mark is often darker and rougher than its surface, even where its ridges are lost.
#include <cmath>

#include "halves.hpp"

namespace fpcore::features {
namespace {

constexpr Index kOwn = 1, kSurroundings = 10;

Map against_surroundings(const Input& in, const Map& map) {
  Map result = around(in, map, kOwn);
  const Map wide = around(in, map, kSurroundings);
  for (std::size_t i = 0; i < result.size(); ++i) result[i] -= wide[i];
  return result;
}

}  // namespace

FPCORE_VECTORISED Maps tone(const Input& in) {
  const Halves grey(in.grey, [](int pixel) { return pixel; });
  const Map light = middle_means(in, [&](Index y, Index x) { return grey.row(y)[x]; });
  // Two halves are about half a ridge period.
  Map contrast = middle_means(in, [&](Index y, Index x) {
    const float* at = grey.row(y) + x;
    return std::abs(*at - (at[-2] + at[2] + grey.row(y - 2)[x] + grey.row(y + 2)[x]) / 4);
  });
  for (float& levels : contrast) levels = std::log(levels + 0.5f);
  return {light, contrast, against_surroundings(in, light), against_surroundings(in, contrast)};
}

FPCORE_VECTORISED Maps texture(const Input& in, const Halves& level, const Halves& power) {
  constexpr float kFloor = 0.01f;
  const auto moment = [&](auto of) {
    return middle_means(in, [&](Index y, Index x) { return of(level.row(y)[x]); });
  };
  const Map second = moment([](float value) { return value * value; });
  Map grain = middle_means(in, [&](Index y, Index x) { return power.row(y)[x]; });
  Map fullness = moment([](float value) { return std::abs(value); });
  Map skew = moment([](float value) { return value * value * value; });
  for (std::size_t i = 0; i < second.size(); ++i) {
    const float variance = second[i] + kFloor, deviation = std::sqrt(variance);
    grain[i] = std::log((grain[i] + kFloor) / variance);
    fullness[i] /= deviation;
    skew[i] /= variance * deviation;
  }
  skew = around(in, skew, kOwn);
  for (float& value : skew) value = std::abs(value);
  return {grain, fullness, skew};
}

}  // namespace fpcore::features
