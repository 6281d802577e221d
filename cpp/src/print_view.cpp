#include "fpcore/print_view.hpp"

#include <algorithm>
#include <cmath>

namespace fpcore {
namespace {

// In samples. Scores are raised so that a point weighs about as much as the flow around it.
constexpr float kMarkReach = 2, kMarkGain = 2;

void draw(const Mark& mark, std::complex<float> at, std::complex<float> back, Planes<float> view) {
  const std::complex<float> heading = std::complex<float>(mark.dx, mark.dy) * back;
  const bool core = mark.dx != 0 || mark.dy != 0;
  const auto first = [](float v) { return static_cast<Index>(std::clamp(v - 1, 0.0f, 1e9f)); };
  for (Index y = first(at.imag()); y < std::min(first(at.imag()) + 4, view.height); ++y) {
    for (Index x = first(at.real()); x < std::min(first(at.real()) + 4, view.width); ++x) {
      const auto tent = [](Index sample, float v) {
        return std::max(1 - std::abs(static_cast<float>(sample) - v) / kMarkReach, 0.0f);
      };
      const float weight = kMarkGain * mark.score * tent(x, at.real()) * tent(y, at.imag());
      view[core ? 5 : 6].row(y)[x] += weight;
      view[7].row(y)[x] += weight * heading.real();
      view[8].row(y)[x] += weight * heading.imag();
    }
  }
}

}  // namespace

void print_view(Planes<const float> maps, Plane<const std::int32_t> labels, std::int32_t number,
                const std::vector<Mark>& marks, std::complex<float> origin,
                std::complex<float> step, float usual_period, Planes<float> view) {
  std::fill_n(view.data, view.channels * view.height * view.width, 0.0f);
  const std::complex<float> back = std::conj(step) / std::abs(step), twice = back * back;
  const auto right = static_cast<float>(maps.width - 1), low = static_cast<float>(maps.height - 1);
  for (Index row = 0; row < view.height; ++row) {
    const std::complex<float> start =
        origin + step * std::complex<float>(0, static_cast<float>(row));
    for (Index column = 0; column < view.width; ++column) {
      float x = start.real() + step.real() * static_cast<float>(column);
      float y = start.imag() + step.imag() * static_cast<float>(column);
      if (!(x >= -0.5f && y >= -0.5f && x < right + 0.5f && y < low + 0.5f)) continue;
      x = std::clamp(x, 0.0f, right), y = std::clamp(y, 0.0f, low);
      const auto label = labels.row(static_cast<Index>(y + 0.5f))[static_cast<Index>(x + 0.5f)];
      if (number ? label != number : label == 0) continue;
      const auto left = static_cast<Index>(x), top = static_cast<Index>(y);
      const Index across = left + 1 < maps.width, down = (top + 1 < maps.height) * maps.width;
      const float u = x - static_cast<float>(left), v = y - static_cast<float>(top);
      const auto read = [&](Index k) {
        const float* cell = maps[k].row(top) + left;
        const float above = cell[0] + u * (cell[across] - cell[0]);
        return above + v * (cell[down] + u * (cell[down + across] - cell[down]) - above);
      };
      const float c = read(1), s = read(2), period = read(3);
      view[0].row(row)[column] = c * twice.real() - s * twice.imag();
      view[1].row(row)[column] = c * twice.imag() + s * twice.real();
      view[2].row(row)[column] = 1;
      view[3].row(row)[column] = read(4);
      view[4].row(row)[column] = period > 0 ? period / usual_period - 1 : 0;
    }
  }
  for (const Mark& mark : marks) {
    draw(mark, (std::complex<float>(mark.x, mark.y) - origin) / step, back, view);
  }
}

}  // namespace fpcore
