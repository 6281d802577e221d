#pragma once

#include <cstdint>
#include <vector>

#include "fpcore/view.hpp"

namespace fpcore {

// A position in pixels, and the direction in which the ridges run there, in radians with y down.
struct Probe {
  float x;
  float y;
  float along;
};

// `pixels` is from 3.5 to 36, in steps of about 4%. `share` is that wave's part of the power of
// all.
struct Period {
  float pixels;
  float share;
};

// The distance between ridges at each probe: the strongest wave in a 96 px profile across them.
// Probes must be finite, and `grey` not empty.
std::vector<Period> ridge_periods(Plane<const std::uint8_t> grey, const std::vector<Probe>& probes);

}  // namespace fpcore
