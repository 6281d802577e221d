// Finds where ridges may be in an image of about 250 dpi, block by block.
#pragma once

#include <cstdint>
#include <vector>

#include "fpcore/view.hpp"

namespace fpcore {

constexpr Index kGlanceBlock = 8, kTextureChannels = 32;

constexpr Index glance_blocks(Index pixels) { return (pixels + kGlanceBlock - 1) / kGlanceBlock; }

// Describes each block by how its detail differs from itself at 28 short shifts, and by its skew,
// fine and total contrast, and brightness. `out` has kTextureChannels planes of blocks.
void textures(Plane<const std::uint8_t> grey, Planes<float> out);

// The network on those textures has four layers of these widths. Each mixes its input's channels,
// filters every channel over 3 x 3 blocks with zeros around the image, adds a bias and rectifies.
// Its weights are (inputs, width), (3, 3, width) and (width). Last come the answers' (width, 2) and
// (2).
constexpr Index kGlanceWide = 32, kGlanceNarrow = 16;
constexpr Index kGlanceWeights = (kTextureChannels + 10) * kGlanceWide +
                                 (kGlanceWide + 10) * kGlanceNarrow +
                                 2 * (kGlanceNarrow + 10) * kGlanceNarrow + 2 * (kGlanceNarrow + 1);

// Two planes of blocks: the log odds of ridges, and the base-2 logarithm of their period in pixels.
void ridge_map(Plane<const std::uint8_t> grey, const float* weights, Planes<float> out);

// Blocks that touch at a side or a corner. The box ends before `right` and `bottom`.
struct Patch {
  Index left, top, right, bottom;
  Index blocks;
  Index peak_x, peak_y;  // the block with the highest log odds
  float log_period;      // the mean
};

// The patches of a ridge map whose log odds exceed `least` throughout and `least_peak` somewhere,
// in the order of their first blocks. `labels` numbers their blocks from 1, and is 0 elsewhere.
std::vector<Patch> patches(Planes<const float> map, float least, float least_peak,
                           Plane<std::int32_t> labels);

}  // namespace fpcore
