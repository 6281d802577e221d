// The tree of subbands, and the way up it from coefficients to pixels.
#include <algorithm>
#include <cmath>

#include "../dispatch.hpp"
#include "fpcore/wsq.hpp"
#include "huffman.hpp"
#include "segments.hpp"
#include "synthesis.hpp"

namespace fpcore::wsq {
namespace {

// A rectangle of the frequency plane, which at each level has twice the rows and columns.
struct Band {
  Size size;
  int level = 0, row = 0, column = 0;

  // WSQ splits finest where ridges are, which gives 64 subbands.
  bool is_split() const {
    if (level == 2) return row + column < 2;
    if (level == 4) return row + column == 0;
    return level < 4;
  }

  // Quarters are numbered in reading order of rising frequency, as the file stores them. An odd
  // row or column has its spectrum reversed, so its high-pass half comes first.
  int high_down(int quarter) const { return (quarter / 2) ^ (row % 2); }
  int high_across(int quarter) const { return (quarter % 2) ^ (column % 2); }

  Band operator[](int quarter) const {
    return {{half_length(size.height, high_down(quarter)),
             half_length(size.width, high_across(quarter))},
            level + 1,
            2 * row + quarter / 2,
            2 * column + quarter % 2};
  }

  std::size_t area() const { return std::size_t(size.height) * std::size_t(size.width); }
  std::size_t room() const { return area() + kOverrun; }

  // For its quarters side by side, and beyond them whatever rebuilding one of those takes.
  std::size_t room_to_rebuild() const {
    if (!is_split()) return 0;
    std::size_t quarters = 0, beyond = 0;
    for (int quarter = 0; quarter < 4; ++quarter) {
      quarters += (*this)[quarter].room();
      beyond = std::max(beyond, (*this)[quarter].room_to_rebuild());
    }
    return quarters + beyond;
  }
};

// Appends the place in the coded data at which each subband of `band` ends.
void list_ends(const Band& band, const std::vector<Quantiser>& quantisers,
               std::vector<std::uint64_t>& ends) {
  if (band.is_split()) {
    for (int quarter = 0; quarter < 4; ++quarter) list_ends(band[quarter], quantisers, ends);
  } else {
    const bool coded = quantisers[ends.size()].bin != 0;
    ends.push_back((ends.empty() ? 0 : ends.back()) + (coded ? band.area() : 0));
  }
}

// Walks the tree once, in the order of the file.
class Rebuilder {
 public:
  Rebuilder(const Segments& file, const std::vector<std::uint64_t>& ends,
            const Coefficients& coefficients)
      : synthesis(file.filters, file.size.width),
        quantisers_(file.quantisers),
        ends_(ends),
        next_(coefficients.list.get()),
        last_(next_ + coefficients.count) {}

  Quarters quarters_of(const Band& band, float* memory) {
    Quarters quarters{band.size, {}};
    for (int quarter = 0; quarter < 4; ++quarter) {
      const Band part = band[quarter];
      if (part.is_split() ? join(part, memory) : dequantise(part, memory)) {
        quarters.parts[band.high_down(quarter)][band.high_across(quarter)] = memory;
        memory += part.room();
      }
    }
    return quarters;
  }

  Synthesis synthesis;

 private:
  // This and `dequantise` return false, and write nothing, for a band that is all zeros.
  bool join(const Band& band, float* out) {
    const Coefficient* first = next_;
    const Quarters quarters = quarters_of(band, out + band.room());
    if (next_ == first) return false;
    std::fill_n(out + band.area(), kOverrun, 0.0f);
    for (Index y = 0; y < band.size.height; ++y) {
      synthesis.row(quarters, y, out + y * band.size.width);
    }
    return true;
  }

  bool dequantise(const Band& band, float* out) {
    const Quantiser quantiser = quantisers_[subband_];
    const std::uint64_t end = ends_[subband_++], start = end - band.area();
    const Coefficient* stop =
        std::partition_point(next_, last_, [end](Coefficient c) { return c.place < end; });
    if (stop == next_) return false;
    std::fill_n(out, band.room(), 0.0f);
    for (; next_ != stop; ++next_) {
      const auto value = static_cast<float>(next_->value);
      const float magnitude =
          quantiser.bin * (std::abs(value) - quantiser.centre) + quantiser.zero_bin / 2;
      out[next_->place - start] = std::copysign(1.0f, value) * magnitude;
    }
    return true;
  }

  const std::vector<Quantiser>& quantisers_;
  const std::vector<std::uint64_t>& ends_;
  const Coefficient *next_, *last_;
  std::size_t subband_ = 0;
};

FPCORE_VECTORISED void to_pixels(const float* samples, Index count, float scale, float shift,
                                 std::uint8_t* out) {
  for (Index x = 0; x < count; ++x) {
    const float grey = samples[x] * scale + shift + 0.5f;
    const float above_black = grey > 0 ? grey : 0;  // which NaN is not
    out[x] = static_cast<std::uint8_t>(static_cast<int>(above_black < 255 ? above_black : 255));
  }
}

}  // namespace

Image decode(std::string_view content) {
  const Segments file = read_segments(content);
  const Band whole{file.size};
  std::vector<std::uint64_t> ends;
  list_ends(whole, file.quantisers, ends);
  const Coefficients coefficients = decode_blocks(file.blocks, ends);

  // The spare part is never touched. glibc hands pages back when more than twice the largest
  // block is freed, and getting them again at each call takes as long as decoding.
  const std::size_t room = whole.room_to_rebuild(), spare = std::min<std::size_t>(room, 1 << 21);
  const std::unique_ptr<float[]> memory(new float[room + spare]);
  Rebuilder rebuilder(file, ends, coefficients);
  const Quarters quarters = rebuilder.quarters_of(whole, memory.get());

  const auto [height, width] = file.size;
  Image image{file.size, file.ppi, std::vector<std::uint8_t>(whole.area())};
  std::vector<float> samples(width + kOverrun);
  for (Index y = 0; y < height; ++y) {
    rebuilder.synthesis.row(quarters, y, samples.data());
    to_pixels(samples.data(), width, file.scale, file.shift, &image.pixels[y * width]);
  }
  return image;
}

}  // namespace fpcore::wsq
