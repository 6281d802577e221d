#include "huffman.hpp"

#include <algorithm>

namespace fpcore::wsq {
namespace {

// Symbols from 1 are runs of that many zeros. Escapes are followed by a number of 8 or 16 bits.
enum Symbol : int {
  kLongestRun = 100,
  kPositive8,
  kNegative8,
  kPositive16,
  kNegative16,
  kRun8,
  kRun16,
  kZero = 180,  // the rest, up to 254, are coefficients about this one
};

constexpr int kLookupBits = 12;
constexpr int kCodesPerWindow = 4;  // a window has at least 57 good bits
constexpr std::size_t kWindowBytes = 8;

// What one code means. With no bits, it is none.
template <typename Bits, typename Value>
struct Meaning {
  Bits bits;
  Bits places;  // how many coefficients it stands for
  Value value;  // of the first; any others are zero
};
using Step = Meaning<std::uint32_t, std::int32_t>;
using ShortStep = Meaning<std::uint8_t, std::int16_t>;

// `after` has the bits that follow the code, from its top.
Step meaning(int symbol, std::uint32_t bits, std::uint64_t after) {
  if (symbol == 0 || symbol == 255) return {0, 0, 0};
  if (symbol <= kLongestRun) return {bits, static_cast<std::uint32_t>(symbol), 0};
  if (symbol > kRun16) return {bits, 1, symbol - kZero};
  const std::uint32_t more = symbol <= kNegative8 || symbol == kRun8 ? 8 : 16;
  const auto number = static_cast<std::int32_t>(after >> (64 - more));
  if (symbol >= kRun8) return {bits + more, static_cast<std::uint32_t>(number), 0};
  return {bits + more, 1, symbol == kNegative8 || symbol == kNegative16 ? -number : number};
}

// A canonical Huffman code, as in JPEG.
class Code {
 public:
  explicit Code(const HuffmanTable& table) : symbols_(table.symbols) {
    for (int bits = 1; bits <= kLongestCode; ++bits) {
      const std::uint32_t count = static_cast<std::uint8_t>(table.counts[bits - 1]);
      limit_[bits] = limit_[bits - 1] + (count << (kLongestCode - bits));
      symbols_up_to_[bits] = symbols_up_to_[bits - 1] + count;
    }
    if (limit_.back() > 1 << kLongestCode) damaged("a Huffman table has too many codes");
    for (std::size_t prefix = 0; prefix < lookup_.size();) {
      const Step step = any(std::uint64_t{prefix} << (64 - kLookupBits));
      const bool fits = step.bits > 0 && step.bits <= kLookupBits;
      const std::size_t same = fits ? lookup_.size() >> step.bits : 1;
      const ShortStep entry{static_cast<std::uint8_t>(step.bits),
                            static_cast<std::uint8_t>(step.places),
                            static_cast<std::int16_t>(step.value)};
      std::fill_n(&lookup_[prefix], same, fits ? entry : ShortStep{});
      prefix += same;
    }
  }

  // The code at the top of `window`, if it is a short one.
  ShortStep common(std::uint64_t window) const { return lookup_[window >> (64 - kLookupBits)]; }

  Step any(std::uint64_t window) const {
    const auto top = static_cast<std::uint32_t>(window >> (64 - kLongestCode));
    std::uint32_t bits = 0;
    for (const std::uint32_t limit : limit_) bits += top >= limit;
    if (bits > kLongestCode) return {0, 0, 0};
    const auto index =
        symbols_up_to_[bits - 1] + ((top - limit_[bits - 1]) >> (kLongestCode - bits));
    return meaning(static_cast<std::uint8_t>(symbols_[index]), bits, window << bits);
  }

 private:
  std::string_view symbols_;
  // By length: the first 16 bits that are no code so short, and how many codes are.
  std::array<std::uint32_t, kLongestCode + 1> limit_{}, symbols_up_to_{};
  std::array<ShortStep, 1 << kLookupBits> lookup_;
};

// Takes `data` up to and with its next restart marker, and leaves the bytes that it stands for.
void unstuff(std::string_view& data, std::string& bytes) {
  bytes.clear();
  while (true) {
    const std::size_t found = data.find('\xFF');
    bytes += data.substr(0, found);
    const std::size_t next = data.find_first_not_of('\xFF', found);
    const bool stuffed = next != data.npos && data[next] == 0;
    data.remove_prefix(next == data.npos ? data.size() : next + 1);
    if (!stuffed) return;
    bytes += '\xFF';
  }
}

std::uint64_t window_at(const char* bytes, std::uint64_t bit) {
  const char* first = bytes + bit / 8;
  const auto byte = [first](int i) {
    return std::uint64_t{static_cast<std::uint8_t>(first[i])} << (56 - 8 * i);
  };
  return (byte(0) | byte(1) | byte(2) | byte(3) | byte(4) | byte(5) | byte(6) | byte(7)) << bit % 8;
}

struct Output {
  Coefficient* next;
  std::uint64_t place;

  // Runs and values alternate at random, so this has no branch.
  template <typename AnyStep>
  void add(AnyStep step) {
    *next = {static_cast<std::uint32_t>(place), step.value};
    next += step.value != 0;
    place += step.places;
  }
};

// `bytes` has `length` bits, then a window's worth of zeros.
Output decode_interval(const Code& code, const char* bytes, std::uint64_t length, bool ends_block,
                       const std::vector<std::uint64_t>& ends, Output out) {
  const std::uint64_t total = ends.back();
  std::uint64_t bit = 0;
  while (bit < length && out.place <= total) {
    if (length - bit >= 64) {
      std::uint64_t window = window_at(bytes, bit);
      int done = 0;
      for (; done < kCodesPerWindow; ++done) {
        const ShortStep step = code.common(window);
        if (step.bits == 0) break;
        out.add(step);
        window <<= step.bits;
        bit += step.bits;
      }
      if (done == kCodesPerWindow) continue;
    }
    const std::uint64_t left = length - bit, window = window_at(bytes, bit);
    const Step step = code.any(window);
    const bool whole = step.bits > 0 && step.bits <= left;
    if (left < 8) {
      // Ones pad the last byte. Some encoders also use them as a code, but a block cannot end
      // inside a subband.
      const bool ones = ~window >> (64 - left) == 0;
      const bool may_end = !ends_block || std::binary_search(ends.begin(), ends.end(), out.place);
      if (!whole || out.place == total || (ones && may_end)) break;
    }
    if (!whole) damaged("its data hold a code that its Huffman table lacks");
    out.add(step);
    bit += step.bits;
  }
  if (out.place > total) damaged("it holds more data than its size needs");
  return out;
}

std::uint64_t most_codes(const Block& block) {
  const std::size_t shortest = block.table.counts.find_first_not_of('\0');
  return shortest == block.table.counts.npos ? 0 : block.data.size() * 8 / (shortest + 1);
}

}  // namespace

Coefficients decode_blocks(const std::vector<Block>& blocks,
                           const std::vector<std::uint64_t>& ends) {
  std::uint64_t codes = 0;
  for (const Block& block : blocks) codes += most_codes(block);
  // A window's codes are all written before the total is checked.
  const auto room = static_cast<std::size_t>(std::min(codes, ends.back()) + kCodesPerWindow + 1);
  std::unique_ptr<Coefficient[]> list(new Coefficient[room]);

  Output out{list.get(), 0};
  std::string bytes;
  for (const Block& block : blocks) {
    const Code code(block.table);
    for (std::string_view data = block.data; !data.empty();) {
      unstuff(data, bytes);
      const std::uint64_t length = std::uint64_t{8} * bytes.size();
      bytes.append(kWindowBytes, '\0');
      out = decode_interval(code, bytes.data(), length, data.empty(), ends, out);
    }
  }
  if (out.place < ends.back()) damaged("it holds less data than its size needs");
  const auto count = static_cast<std::size_t>(out.next - list.get());
  return {std::move(list), count};
}

}  // namespace fpcore::wsq
