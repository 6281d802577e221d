#include "fpcore/block_features.hpp"

#include <algorithm>

#include "groups.hpp"

namespace fpcore {
namespace {

struct Group {
  features::Maps (*compute)(const features::Input&);
  std::vector<std::string> names;
};

std::vector<Group> groups() {
  return {
      {features::saliency, {"saliency", "saliency_count"}},
      {features::intensity, {"mean", "variance", "relative_mean", "relative_variance"}},
      {features::ridge_cluster, {"ridge_cluster"}},
      {features::orientation, {"orientation", "coherence"}},
      {features::colour, {"colour_map"}},
      {features::glcm, {"glcm_idm", "glcm_energy"}},
      {features::ridge_band,
       {"band_energy", "band_peak", "band_period", "band_coherence", "near_energy", "near_peak",
        "near_coherence", "near_flow", "far_energy", "far_peak", "far_coherence", "far_flow"}},
      {features::waves,
       {"wave_peak", "wave_purity", "wave_period", "wave_width", "wave_coarse", "wave_fine",
        "wave_inner", "wave_outer", "wave_ray", "flow_agreement", "flow_bend", "grain", "fullness",
        "skew"}},
      {features::tone, {"light", "contrast", "relative_light", "relative_contrast"}},
  };
}

// ITU-R 601 luma, rounded as Pillow rounds it.
std::vector<std::uint8_t> luma(Picture picture) {
  std::vector<std::uint8_t> grey(picture.height * picture.width);
  const std::uint8_t* rgb = picture.data;
  for (std::uint8_t& pixel : grey) {
    pixel =
        static_cast<std::uint8_t>((rgb[0] * 19595 + rgb[1] * 38470 + rgb[2] * 7471 + 32768) >> 16);
    rgb += 3;
  }
  return grey;
}

}  // namespace

std::vector<std::string> feature_names() {
  std::vector<std::string> names;
  for (const Group& group : groups())
    names.insert(names.end(), group.names.begin(), group.names.end());
  return names;
}

std::vector<Feature> block_features(Picture picture, Blocks blocks,
                                    const std::vector<std::string>& names) {
  const auto converted = picture.channels == 3 ? luma(picture) : std::vector<std::uint8_t>();
  const features::Input in{
      picture,
      {converted.empty() ? picture.data : converted.data(), picture.height, picture.width},
      blocks.size,
      blocks.step,
      blocks.along(picture.height),
      blocks.along(picture.width)};
  const auto wanted = [&](const std::string& name) {
    return std::find(names.begin(), names.end(), name) != names.end();
  };
  std::vector<Feature> result;
  for (const Group& group : groups()) {
    if (std::none_of(group.names.begin(), group.names.end(), wanted)) continue;
    auto maps = in.rows && in.columns ? group.compute(in) : features::Maps(group.names.size());
    for (std::size_t i = 0; i < maps.size(); ++i) {
      if (wanted(group.names[i])) result.push_back({group.names[i], std::move(maps[i])});
    }
  }
  return result;
}

}  // namespace fpcore
