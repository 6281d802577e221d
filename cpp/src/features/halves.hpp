// An image at half its size, which still shows ridges and costs a quarter to read.
#pragma once

#include <vector>

#include "groups.hpp"

namespace fpcore::features {

class Halves {
 public:
  // How far beyond each edge the image can be read, mirrored.
  static constexpr Index kMargin = 12;

  // The mean of `value(pixel)` over each 2 x 2 pixels. An odd row or column is left out.
  template <typename Pixel, typename Value>
  Halves(Plane<Pixel> image, Value value)
      : stride_(image.width / 2 + 2 * kMargin),
        values_((image.height / 2 + 2 * kMargin) * stride_) {
    const Index height = image.height / 2, width = image.width / 2;
    for (Index y = -kMargin; y < height + kMargin; ++y) {
      const Pixel *upper = image.row(2 * mirrored(y, height)), *lower = upper + image.width;
      float* out = values_.data() + (y + kMargin) * stride_ + kMargin;
      for (Index x = 0; x < width; ++x) {
        out[x] = static_cast<float>((value(upper[2 * x]) + value(lower[2 * x])) +
                                    (value(upper[2 * x + 1]) + value(lower[2 * x + 1]))) /
                 4;
      }
      // Each step outwards copies a value that is already there, however narrow the image is.
      for (Index x = 0; x < kMargin; ++x) {
        out[-1 - x] = out[x];
        out[width + x] = out[width - 1 - x];
      }
    }
  }

  const float* row(Index y) const { return values_.data() + (y + kMargin) * stride_ + kMargin; }

  // Where the square of `side` halves about the centre of the nth row or column of blocks starts.
  static Index start(const Input& in, Index n, Index side) {
    return (n * in.step + in.size / 2) / 2 - side / 2;
  }

 private:
  static Index mirrored(Index at, Index length) {
    const Index phase = (at + 2 * length * kMargin) % (2 * length);
    return phase < length ? phase : 2 * length - 1 - phase;
  }

  Index stride_;
  std::vector<float> values_;
};

// The mean of `value(y, x)`, in halves, over the 16 px square in the middle of each block.
template <typename Value>
Map middle_means(const Input& in, Value value) {
  constexpr Index kSide = 8;
  Map means =
      square_sums<float>(in, kSide, [&](Index n) { return Halves::start(in, n, kSide); }, value);
  for (float& mean : means) mean /= kSide * kSide;
  return means;
}

// The last features of the group `waves`, from its normalised image and that image's square.
Maps texture(const Input& in, const Halves& level, const Halves& power);

}  // namespace fpcore::features
