// libFuzzer's target for the WSQ decoder.
#include "fpcore/wsq.hpp"

#include <cstdlib>

namespace {

// Nearly any change of size is refused, since the data no longer fit. So that odd sizes also reach
// the transform, the seeds hold many; this limit only keeps each try quick.
constexpr fpcore::Index kMostPixels = 1 << 18;

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t length) {
  const std::string_view file(reinterpret_cast<const char*>(data), length);
  try {
    const auto [height, width] = fpcore::wsq::size(file);
    if (height * width > kMostPixels) return 0;
    const fpcore::wsq::Image image = fpcore::wsq::decode(file);
    if (image.pixels.size() != static_cast<std::size_t>(height * width)) std::abort();
  } catch (const fpcore::wsq::Damaged&) {
  }
  return 0;
}
