#include "index/grep/pattern/unicode.h"

#include <algorithm>
#include <utility>

#include "base/utf8.h"
#include "index/grep/pattern/tables/tables.h"

namespace caret {
namespace {

using namespace std::string_view_literals;
using NamePair = std::pair<std::string_view, std::string_view>;

std::optional<CharSet> TableProperty(std::string_view name) {
  for (const UnicodePropertyRow& row : UnicodePropertyRows()) {
    if (row.name != name) continue;
    const auto ranges = UnicodePropertyRanges().subspan(row.first_range, row.range_count);
    return CharSet({ranges.begin(), ranges.end()}).Intersection(AllChars());
  }
  return std::nullopt;
}

std::string_view ShortKey(std::string_view key) {
  constexpr NamePair kKeys[] = {{"generalcategory", "gc"},   {"script", "sc"},
                                {"scriptextensions", "scx"}, {"graphemeclusterbreak", "gcb"},
                                {"wordbreak", "wb"},         {"sentencebreak", "sb"}};
  const auto* found = std::ranges::find(kKeys, key, &NamePair::first);
  return found == std::end(kKeys) ? key : found->second;
}

auto CaseRowFrom(char32_t code) {
  return std::ranges::lower_bound(UnicodeCaseRows(), code, {}, &UnicodeCaseRow::code);
}

}  // namespace

DecodedChar DecodeChar(std::string_view text) {
  const size_t bytes = Utf8CharacterBytes(text);
  if (bytes == 0) return {};
  char32_t code = static_cast<uint8_t>(text[0]);
  if (bytes > 1) code &= 0x7FU >> bytes;
  for (size_t i = 1; i < bytes; ++i) code = code << 6 | (text[i] & 0x3F);
  return {code, bytes};
}

std::string EncodeChar(char32_t code) {
  if (code <= kLastAscii) return {static_cast<char>(code)};
  const size_t bytes = code < 0x800 ? 2 : code < 0x10000 ? 3 : 4;
  std::string text(bytes, '\0');
  for (size_t i = bytes - 1; i > 0; --i, code >>= 6)
    text[i] = static_cast<char>(0x80 | (code & 0x3F));
  text[0] = static_cast<char>(0xFF00U >> bytes | code);
  return text;
}

CharSet AllChars() { return CharSet({{0, 0xD7FF}, {0xE000, kLastCodePoint}}); }

const CharSet& WordChars() {
  static const CharSet kWord = [] {
    CharSet word;
    for (const char* name : {"alphabetic", "gc=m", "gc=nd", "gc=pc", "joincontrol"}) {
      word = word.Union(TableProperty(name).value());
    }
    return word;
  }();
  return kWord;
}

std::optional<CharSet> UnicodeProperty(std::string_view name) {
  std::string loose = LoosePropertyName(name);
  if (const size_t sign = loose.find_first_of("=:"); sign != std::string::npos) {
    return TableProperty(std::string(ShortKey(loose.substr(0, sign))) + '=' +
                         loose.substr(sign + 1));
  }
  if (loose.starts_with("is")) loose.erase(0, 2);
  if (loose == "any") return AllChars();
  if (loose == "ascii") return CharSet(0, kLastAscii);
  if (loose == "assigned") return AllChars().Without(TableProperty("gc=cn").value());
  for (const char* prefix : {"gc=", "", "sc="}) {
    if (auto set = TableProperty(prefix + loose)) return set;
  }
  return std::nullopt;
}

std::optional<CharSet> PosixClass(std::string_view name) {
  // Each two characters are the ends of a range.
  constexpr NamePair kClasses[] = {{"alnum", "09AZaz"},
                                   {"alpha", "AZaz"},
                                   {"ascii", "\0\x7F"sv},
                                   {"blank", "\t\t  "},
                                   {"cntrl", "\0\x1F\x7F\x7F"sv},
                                   {"digit", "09"},
                                   {"graph", "!~"},
                                   {"lower", "az"},
                                   {"print", " ~"},
                                   {"punct", "!/:@[`{~"},
                                   {"space", "\t\r  "},
                                   {"upper", "AZ"},
                                   {"word", "09AZ__az"},
                                   {"xdigit", "09AFaf"}};
  const auto* found = std::ranges::find(kClasses, name, &NamePair::first);
  if (found == std::end(kClasses)) return std::nullopt;
  std::vector<CharRange> ranges;
  for (std::string_view ends = found->second; !ends.empty(); ends.remove_prefix(2)) {
    ranges.push_back({static_cast<char32_t>(ends[0]), static_cast<char32_t>(ends[1])});
  }
  return CharSet(std::move(ranges));
}

char32_t FoldCase(char32_t code) {
  const auto row = CaseRowFrom(code);
  return row != UnicodeCaseRows().end() && row->code == code ? row->folded : code;
}

CharSet WithOtherCases(const CharSet& set) {
  std::vector<CharRange> others;
  const auto end = UnicodeCaseRows().end();
  for (const CharRange& range : set.ranges()) {
    for (auto row = CaseRowFrom(range.first); row != end && row->code <= range.last; ++row) {
      // A member further round the ring adds those that follow it.
      for (char32_t code = row->next; !set.Contains(code); code = CaseRowFrom(code)->next) {
        others.push_back({code, code});
      }
    }
  }
  return set.Union(CharSet(std::move(others)));
}

CharSet WithOtherAsciiCases(const CharSet& set) {
  const CharSet ascii(0, kLastAscii);
  return set.Union(WithOtherCases(set.Intersection(ascii)).Intersection(ascii));
}

}  // namespace caret
