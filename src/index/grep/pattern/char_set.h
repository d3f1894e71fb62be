// A set of code points, or of bytes, as sorted ranges that neither overlap nor touch.
#pragma once

#include <compare>
#include <cstdint>
#include <span>
#include <vector>

namespace caret {

inline constexpr char32_t kLastAscii = 0x7F;
inline constexpr char32_t kLastCodePoint = 0x10FFFF;

struct CharRange {
  char32_t first = 0;
  char32_t last = 0;

  auto operator<=>(const CharRange&) const = default;
};

class CharSet {
 public:
  CharSet() = default;
  // In any order.
  explicit CharSet(std::vector<CharRange> ranges);
  CharSet(char32_t first, char32_t last) : ranges_{{first, last}} {}

  std::span<const CharRange> ranges() const { return ranges_; }
  bool empty() const { return ranges_.empty(); }
  bool IsAscii() const { return empty() || ranges_.back().last <= kLastAscii; }
  uint32_t Count() const;
  bool Contains(char32_t code) const;

  CharSet Union(const CharSet& other) const;
  CharSet Without(const CharSet& other) const;
  CharSet Intersection(const CharSet& other) const { return Without(Without(other)); }

  bool operator==(const CharSet&) const = default;

 private:
  std::vector<CharRange> ranges_;
};

}  // namespace caret
