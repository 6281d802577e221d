// The marker segments of a WSQ file.
#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "fpcore/wsq.hpp"

namespace fpcore::wsq {

constexpr int kSubbands = 64, kMostTaps = 32, kLongestCode = 16;

[[noreturn]] inline void damaged(const char* cause) {
  throw Damaged(std::string("damaged: ") + cause);
}

// The encoder's two filters, each from its centre outwards. Both lengths are odd, or both even.
struct Filters {
  bool even = false;
  std::vector<float> low, high;
};

struct Quantiser {
  float centre = 0;  // where in its bin a coefficient is put back
  float bin = 0;     // 0 for a subband that the file leaves out
  float zero_bin = 0;
};

struct HuffmanTable {
  std::string_view counts;   // of the codes of each length from 1; empty until defined
  std::string_view symbols;  // in the order of their codes
};

struct Block {
  HuffmanTable table;
  std::string_view data;  // as in the file, with stuffed zeros and restart markers
};

// Views into the file's bytes.
struct Segments {
  Size size{0, 0};
  float shift = 0, scale = 0;  // pixel = sample * scale + shift
  int ppi = 0;
  Filters filters;
  std::vector<Quantiser> quantisers;
  std::vector<Block> blocks;
};

Segments read_segments(std::string_view file);

}  // namespace fpcore::wsq
