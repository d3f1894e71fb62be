#include "index/grep/grams.h"

#include "index/grep/byte_rarity.h"
#include "index/grep/pattern/unicode.h"

namespace caret {

void AppendFolded(std::string_view text, std::string& folded) {
  while (!text.empty()) {
    size_t ascii = 0;
    while (ascii < text.size() && (text[ascii] & 0x80) == 0) ++ascii;
    folded.resize(folded.size() + ascii);
    char* out = folded.data() + folded.size() - ascii;
    for (const char c : text.substr(0, ascii)) {
      *out++ = static_cast<char>(c + (static_cast<uint8_t>(c - 'A') < 26 ? 'a' - 'A' : 0));
    }
    text.remove_prefix(ascii);
    if (text.empty()) return;
    const DecodedChar next = DecodeChar(text);
    if (next.bytes == 0) {
      folded += text.front();
      text.remove_prefix(1);
    } else {
      folded += EncodeChar(FoldCase(next.code));
      text.remove_prefix(next.bytes);
    }
  }
}

const std::array<uint16_t, 1 << 16>& PairWeights() {
  static const auto kWeights = [] {
    std::array<uint16_t, 1 << 16> weights{};
    for (uint32_t pair = 0; pair < weights.size(); ++pair) {
      const int rarity = ByteRarityBits(pair >> 8) + ByteRarityBits(pair & 0xFF);
      weights[pair] = rarity << 8 | pair * 0x9E3779B1 >> 24;  // The low byte breaks ties.
    }
    return weights;
  }();
  return kWeights;
}

}  // namespace caret
