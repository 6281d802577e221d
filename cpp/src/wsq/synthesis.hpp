// One level of the inverse wavelet transform.
#pragma once

#include <array>
#include <vector>

#include "segments.hpp"

namespace fpcore::wsq {

// Rows are worked on in whole strips, so this many floats past the end of a band or of an output
// row must be there to read and write.
constexpr Index kStrip = 32, kOverrun = 2 * kStrip;

// How many of `length` samples go to the low band (0) or the high band (1).
constexpr Index half_length(Index length, int high) { return (length + 1 - high) / 2; }

// A band's four parts, as [high down][high across], each row after row. Null is all zeros.
struct Quarters {
  Size whole;
  const float* parts[2][2];
};

// Sample 2 * i or 2 * i + 1 of a line takes `weight` times sample i + `offset` of one of its
// halves.
struct Tap {
  int high;
  Index offset;
  float weight;
};

class Synthesis {
 public:
  Synthesis(const Filters& filters, Index widest);

  // Writes row `y` of the whole band.
  void row(const Quarters& quarters, Index y, float* out);

 private:
  bool even_;
  std::array<std::vector<Tap>, 2> taps_;  // for even and for odd samples
  Index reach_ = 0;                       // the largest offset
  std::array<std::vector<float>, 2> halves_;
};

}  // namespace fpcore::wsq
