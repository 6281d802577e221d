#include "fpcore/grid.hpp"

#include <algorithm>
#include <cmath>

#include "dispatch.hpp"

namespace fpcore {
namespace {

constexpr int kZero = 128;
constexpr float kCellPx = 4;

// Within 0.0001 of 1 / (1 + exp(-x)) for x within 11 either way, and it vectorises.
float logistic(float x) {
  const float t = x * (-1.0f / 32);
  float power = 1 + t * (1 + t * (0.5f + t * (1.0f / 6 + t * (1.0f / 24))));
  for (int squaring = 0; squaring < 5; ++squaring) power *= power;
  return 1 / (1 + power);
}

FPCORE_VECTORISED void interpolate(Interleaved<const std::uint8_t> grid, const float* steps,
                                   Planes<float> maps) {
  // Each map's channel on its own, with its edges repeated.
  const Index width = grid.width + 2;
  std::vector<float> gathered(kGridMaps * grid.height * width), mixed(width), doubled(2 * width);
  const Planes<float> coarse{gathered.data(), kGridMaps, grid.height, width};
  for (Index y = 0; y < grid.height; ++y) {
    for (Index k = 0; k < kGridMaps; ++k) {
      const std::uint8_t* bytes = grid.at(y, 0) + kGridCellChannels + k;
      const float step = steps[kGridCellChannels + k];
      float* row = coarse[k].row(y);
      for (Index x = 0; x < grid.width; ++x) {
        row[x + 1] = static_cast<float>(bytes[x * grid.channels] - kZero) * step;
      }
      row[0] = row[1], row[width - 1] = row[width - 2];
    }
  }
  for (Index k = 0; k < kGridMaps; ++k) {
    for (Index y = 0; y < maps.height; ++y) {
      const float* near = coarse[k].row(y / 2);
      const float* far =
          coarse[k].row(std::clamp<Index>(y / 2 + y % 2 * 2 - 1, 0, grid.height - 1));
      for (Index x = 0; x < width; ++x) mixed[x] = 0.75f * near[x] + 0.25f * far[x];
      for (Index x = 0; x < grid.width; ++x) {
        doubled[2 * x] = 0.75f * mixed[x + 1] + 0.25f * mixed[x];
        doubled[2 * x + 1] = 0.75f * mixed[x + 1] + 0.25f * mixed[x + 2];
      }
      const auto write = [&](auto value) {
        std::transform(doubled.data(), doubled.data() + maps.width, maps[k].row(y), value);
      };
      if (k == 0) {
        write([](float v) { return logistic(v); });
      } else if (k == kGridMaps - 1) {
        write([](float v) { return std::min(std::max(v, 0.0f), 1.0f); });
      } else {
        write([](float v) { return v; });
      }
    }
  }
}

}  // namespace

void grid_maps(Interleaved<const std::uint8_t> grid, const float* steps, Planes<float> maps) {
  interpolate(grid, steps, maps);
}

std::vector<Proposal> grid_proposals(Interleaved<const std::uint8_t> grid, const float* steps,
                                     float threshold) {
  const float odds = std::log(threshold / (1 - threshold)) / steps[0];
  const int least = static_cast<int>(std::ceil(std::clamp(odds + kZero, 0.0f, 256.0f)));
  std::vector<Proposal> proposals;
  for (Index y = 0; y < grid.height; ++y) {
    for (Index x = 0; x < grid.width; ++x) {
      const std::uint8_t* group = grid.at(y, x);
      if (group[kGridCellChannels] <= kZero) continue;
      const auto value = [&](int k) { return static_cast<float>(group[k] - kZero) * steps[k]; };
      for (int cell = 0; cell < 4; ++cell) {
        if (group[cell] < least && group[4 + cell] < least) continue;
        const auto centre = [](Index at) {
          return (static_cast<float>(at) + 0.5f) * kCellPx - 0.5f;
        };
        proposals.push_back({centre(2 * x + cell % 2) + value(8 + cell),
                             centre(2 * y + cell / 2) + value(12 + cell),
                             logistic(std::max(value(cell), value(4 + cell)))});
      }
    }
  }
  return proposals;
}

}  // namespace fpcore
