// Cuts text into n-grams of 3 to 8 bytes.
//
// Each pair of adjacent bytes has a weight, higher the rarer it is. A stretch of a line is a gram
// if its first and last pairs outweigh all the pairs between. That depends on nothing outside the
// stretch, so the grams of a string are among those of any text that holds it. There are fewer than
// three for each byte, and the long ones span just the common letters that would make trigrams
// weak.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <string>
#include <string_view>

namespace caret {

inline constexpr size_t kMinGramBytes = 3;
inline constexpr size_t kMaxGramBytes = 8;
// Every stretch of this length is a gram too: by weight alone, a name such as ERR_SYS may get only
// trigrams, and large generated files hold most of those.
inline constexpr int kDenseGramBytes = 5;
inline constexpr int kGramHashBits = 20;

// Appends `text` with each character's case folded. Bytes that are not UTF-8 stay as they are.
void AppendFolded(std::string_view text, std::string& folded);

// By the two bytes, the first being the high one.
const std::array<uint16_t, 1 << 16>& PairWeights();

// Calls visit(hash, bytes) for each gram of `folded`, repeats included.
template <class Visit>
void ForEachGram(std::string_view folded, const Visit& visit) {
  const auto& weights = PairWeights();
  // recent[i] is the weight of the pair that ended i bytes ago. Bit i of `open` is set if that pair
  // outweighs all since, and so starts a gram that ends here.
  std::array<uint16_t, kMaxGramBytes> recent{};
  uint32_t open = 0;
  uint64_t window = '\n';
  int pairs = 0;  // In this line so far, until there are enough.
  const auto emit = [&](int bytes) {
    const uint64_t gram = window << (8 * (kMaxGramBytes - bytes));
    visit(static_cast<uint32_t>((gram >> 29 ^ gram) * 0x9E3779B97F4A7C15 >> (64 - kGramHashBits)),
          bytes);
  };
  for (size_t at = 0; at < folded.size(); ++at) {
    const auto byte = static_cast<uint8_t>(folded[at]);
    const bool is_pair = byte != '\n' && static_cast<uint8_t>(window) != '\n';
    window = window << 8 | byte;
    if (!is_pair) {
      open = 0;
      pairs = 0;
      continue;
    }
    pairs += pairs < kDenseGramBytes ? 1 : 0;
    if (pairs >= kDenseGramBytes - 1) emit(kDenseGramBytes);
    const uint16_t weight = weights[static_cast<uint16_t>(window)];
    open = open << 1 & ((1U << (kMaxGramBytes - 1)) - 1);
    while (open != 0) {
      const int back = std::countr_zero(open);
      if (back + 2 != kDenseGramBytes) emit(back + 2);
      const uint16_t first = recent[(at - back) % kMaxGramBytes];
      if (first <= weight) open &= open - 1;
      if (first >= weight) break;
    }
    open |= 1;
    recent[at % kMaxGramBytes] = weight;
  }
}

}  // namespace caret
