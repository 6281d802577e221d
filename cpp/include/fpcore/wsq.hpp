// A decoder for WSQ, the FBI's wavelet compression of grey fingerprint images (IAFIS-IC-0110).
// Unlike the other kernels it checks its input: any bytes may be passed.
#pragma once

#include <cstdint>
#include <stdexcept>
#include <string_view>
#include <vector>

#include "fpcore/view.hpp"

namespace fpcore::wsq {

// `what()` completes the sentence "The image is ...".
struct Damaged : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct Size {
  Index height;
  Index width;
};

struct Image {
  Size size;
  int ppi;  // from a NISTCOM comment; 0 where the file does not say
  std::vector<std::uint8_t> pixels;
};

// Reads only as far as the frame header. Throws Damaged.
Size size(std::string_view file);

// Throws Damaged. Memory for the image, about 6 bytes a pixel, is taken only once the data are
// known to fill it. A small sound file can hold 65535 x 65535 blank pixels, so check `size` first.
Image decode(std::string_view file);

}  // namespace fpcore::wsq
