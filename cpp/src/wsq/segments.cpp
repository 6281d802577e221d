#include "segments.hpp"

#include <algorithm>
#include <charconv>

namespace fpcore::wsq {
namespace {

// The byte after 0xFF.
enum Marker : unsigned {
  kStart = 0xA0,
  kEnd,
  kFrame,
  kBlock,
  kFilters,
  kQuantisers,
  kHuffman,
  kRestartInterval,
  kComment,
  kFirstRestart = 0xB0,
  kLastRestart = 0xB7,
};

[[noreturn]] void truncated() { throw Damaged("truncated: it ends before its end marker"); }

class Cursor {
 public:
  explicit Cursor(std::string_view bytes) : rest_(bytes) {}

  std::string_view take(std::size_t count) {
    if (count > rest_.size()) truncated();
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(count);
    return taken;
  }

  std::uint32_t number(std::size_t bytes) {
    std::uint32_t value = 0;
    for (const char byte : take(bytes)) value = value << 8 | static_cast<std::uint8_t>(byte);
    return value;
  }

  // A count of decimal places, then the digits. Dividing step by step keeps closest to NIST's
  // pixels.
  float decimal(std::size_t bytes) {
    std::uint32_t places = number(1);
    float value = static_cast<float>(number(bytes));
    for (; places > 0 && value > 0; --places) value /= 10;
    return value;
  }

  // Any number of 0xFF may fill the space before a marker.
  unsigned marker() {
    unsigned byte = number(1);
    if (byte != 0xFF) damaged("a marker is missing");
    while (byte == 0xFF) byte = number(1);
    return byte;
  }

  // Up to the next marker that is not a restart. In coded data, 0xFF 0x00 stands for 0xFF.
  std::string_view coded_data() {
    for (std::size_t at = 0;;) {
      const std::size_t found = rest_.find('\xFF', at);
      at = rest_.find_first_not_of('\xFF', found);
      if (at == rest_.npos) truncated();
      const unsigned next = static_cast<std::uint8_t>(rest_[at]);
      if (next != 0 && (next < kFirstRestart || next > kLastRestart)) return take(found);
    }
  }

 private:
  std::string_view rest_;
};

// NIST's comment is lines of "NAME value".
int ppi_in(std::string_view comment) {
  constexpr std::string_view kOpening = "NIST_COM", kName = "\nPPI";
  if (comment.substr(0, kOpening.size()) != kOpening) return 0;
  int ppi = 0;
  for (auto at = comment.find(kName); at != comment.npos && ppi == 0; at = comment.find(kName)) {
    comment.remove_prefix(at + kName.size());
    comment.remove_prefix(std::min(comment.find_first_not_of(" \t"), comment.size()));
    std::from_chars(comment.data(), comment.data() + comment.size(), ppi);
  }
  return std::max(ppi, 0);
}

class Reader {
 public:
  explicit Reader(std::string_view file) : in_(file) {
    if (in_.marker() != kStart) damaged("it has no start marker");
  }

  // Reads one segment; false at the end marker. A segment's stated length counts only where its
  // contents do not give it, as in NIST's decoder, against which encoders are tried.
  bool advance() {
    const unsigned marker = in_.marker();
    if (marker == kEnd) return false;
    if (marker < kFrame || marker > kComment) damaged("it holds an unknown marker");
    const Index length = static_cast<Index>(in_.number(2)) - 2;
    if (marker == kFrame) frame();
    if (marker == kBlock) block();
    if (marker == kFilters) filters();
    if (marker == kQuantisers) quantisers();
    if (marker == kHuffman) huffman_tables(length);
    if (marker == kRestartInterval) in_.take(2);  // the markers themselves tell where to restart
    if (marker == kComment) comment(length);
    return true;
  }

  Segments found;

 private:
  void frame() {
    if (found.size.width > 0) damaged("it has two frame headers");
    in_.take(2);  // the scanner's black and white
    found.size.height = in_.number(2);
    found.size.width = in_.number(2);
    if (found.size.height == 0 || found.size.width == 0) damaged("its width or height is 0");
    found.shift = in_.decimal(2);
    found.scale = in_.decimal(2);
    in_.take(3);  // who encoded it
  }

  void block() {
    const HuffmanTable table = numbered_table();
    if (table.counts.empty()) damaged("a block's Huffman table is missing");
    if (found.blocks.size() == kSubbands) damaged("it has more blocks than subbands");
    found.blocks.push_back({table, in_.coded_data()});
  }

  void filters() {
    const std::uint32_t low = in_.number(1), high = in_.number(1);
    if (std::min(low, high) == 0 || std::max(low, high) > kMostTaps || low % 2 != high % 2) {
      damaged("its filters have lengths that WSQ does not allow");
    }
    found.filters = {low % 2 == 0, half_filter(low), half_filter(high)};
  }

  std::vector<float> half_filter(std::uint32_t taps) {
    std::vector<float> half((taps + 1) / 2);
    for (float& tap : half) {
      const bool negative = in_.number(1) != 0;
      tap = negative ? -in_.decimal(4) : in_.decimal(4);
    }
    return half;
  }

  void quantisers() {
    const float centre = in_.decimal(2);
    found.quantisers.resize(kSubbands);
    for (Quantiser& quantiser : found.quantisers) {
      quantiser = {centre, in_.decimal(2), in_.decimal(2)};
    }
  }

  void huffman_tables(Index length) {
    do {
      HuffmanTable& table = numbered_table();
      table.counts = in_.take(kLongestCode);
      std::size_t symbols = 0;
      for (const char count : table.counts) symbols += static_cast<std::uint8_t>(count);
      table.symbols = in_.take(symbols);
      length -= static_cast<Index>(1 + kLongestCode + symbols);
    } while (length > 0);
  }

  HuffmanTable& numbered_table() {
    const std::uint32_t number = in_.number(1);
    if (number >= tables_.size()) damaged("a Huffman table's number is over 7");
    return tables_[number];
  }

  void comment(Index length) {
    if (length < 0) damaged("a comment has no length");
    const std::string_view text = in_.take(static_cast<std::size_t>(length));
    if (found.ppi == 0) found.ppi = ppi_in(text);
  }

  Cursor in_;
  std::array<HuffmanTable, 8> tables_;
};

Reader past_frame_header(std::string_view file) {
  Reader reader(file);
  while (reader.found.size.width == 0) {
    if (!reader.advance()) damaged("it has no frame header");
  }
  return reader;
}

}  // namespace

Size size(std::string_view file) { return past_frame_header(file).found.size; }

Segments read_segments(std::string_view file) {
  Reader reader = past_frame_header(file);
  while (reader.advance()) continue;
  if (reader.found.filters.low.empty()) damaged("its table of filters is missing");
  if (reader.found.quantisers.empty()) damaged("its quantisation table is missing");
  return std::move(reader.found);
}

}  // namespace fpcore::wsq
