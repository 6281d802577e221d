// From coded blocks to quantised coefficients.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "segments.hpp"

namespace fpcore::wsq {

struct Coefficient {
  std::uint32_t place;  // counted row by row through the coded subbands, one after another
  std::int32_t value;
};

// Those that are not zero, in order, so their memory follows the file's size and not its claims.
struct Coefficients {
  std::unique_ptr<Coefficient[]> list;
  std::size_t count = 0;
};

// `ends` has the place at which each subband ends. Throws unless the blocks fill them exactly.
Coefficients decode_blocks(const std::vector<Block>& blocks,
                           const std::vector<std::uint64_t>& ends);

}  // namespace fpcore::wsq
