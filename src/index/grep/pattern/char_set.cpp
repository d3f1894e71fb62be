#include "index/grep/pattern/char_set.h"

#include <algorithm>

namespace caret {

CharSet::CharSet(std::vector<CharRange> ranges) {
  if (!std::ranges::is_sorted(ranges)) std::ranges::sort(ranges);
  for (const CharRange& range : ranges) {
    if (!ranges_.empty() && range.first <= ranges_.back().last + 1) {
      ranges_.back().last = std::max(ranges_.back().last, range.last);
    } else {
      ranges_.push_back(range);
    }
  }
}

uint32_t CharSet::Count() const {
  uint32_t count = 0;
  for (const CharRange& range : ranges_) count += range.last - range.first + 1;
  return count;
}

bool CharSet::Contains(char32_t code) const {
  const auto found = std::ranges::lower_bound(ranges_, code, {}, &CharRange::last);
  return found != ranges_.end() && found->first <= code;
}

CharSet CharSet::Union(const CharSet& other) const {
  std::vector<CharRange> both(ranges_.size() + other.ranges_.size());
  std::ranges::merge(ranges_, other.ranges_, both.begin());
  return CharSet(std::move(both));
}

CharSet CharSet::Without(const CharSet& other) const {
  CharSet rest;
  for (CharRange range : ranges_) {
    auto cut = std::ranges::lower_bound(other.ranges_, range.first, {}, &CharRange::last);
    for (; cut != other.ranges_.end() && cut->first <= range.last; ++cut) {
      if (cut->first > range.first) rest.ranges_.push_back({range.first, cut->first - 1});
      range.first = cut->last + 1;
    }
    if (range.first <= range.last) rest.ranges_.push_back(range);
  }
  return rest;
}

}  // namespace caret
