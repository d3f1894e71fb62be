#include "index/grep/pattern/reader.h"

#include <algorithm>
#include <charconv>

#include "base/error.h"
#include "base/utf8.h"
#include "index/grep/pattern/regex.h"
#include "index/grep/pattern/unicode.h"

namespace caret {
namespace {

bool IsContinuation(char byte) { return (byte & 0xC0) == 0x80; }

bool IsUpperCase(char32_t code) {
  if (code <= kLastAscii) return code >= 'A' && code <= 'Z';
  static const CharSet kUpper = UnicodeProperty("Uppercase").value();
  return kUpper.Contains(code);
}

}  // namespace

RegexReader::RegexReader(std::string_view pattern, RegexFlags flags)
    : pattern_(pattern), flags_(flags) {
  for (size_t at = 0, bytes = 0; at < pattern.size(); at += bytes) {
    bytes = Utf8CharacterBytes(pattern.substr(at));
    if (bytes == 0) Fail(at, R"(this is not UTF-8; write a raw byte as (?-u:\xE9))");
  }
}

void RegexReader::Fail(size_t offset, std::string_view problem) const {
  constexpr size_t kShownBytes = 60;  // On either side.
  size_t first = offset - std::min(offset, kShownBytes);
  while (first < offset && IsContinuation(pattern_[first])) ++first;
  std::string shown = ReplaceInvalidUtf8(pattern_.substr(first, offset - first + kShownBytes));
  std::ranges::replace_if(shown, [](char c) { return c >= '\0' && c < ' '; }, ' ');
  const std::string_view before = pattern_.substr(first, offset - first);
  const size_t column = before.size() - std::ranges::count_if(before, IsContinuation);
  throw Error(Code::kBadInput, "bad regex: {}\n    {}\n    {}^", problem, shown,
              std::string(column, ' '));
}

void RegexReader::CheckDepth(int depth) const {
  if (depth <= kMaxRegexNesting) return;
  Fail(offset_, fmt::format("it is nested more than {} deep", kMaxRegexNesting));
}

bool RegexReader::Take(std::string_view text) {
  if (!rest().starts_with(text)) return false;
  offset_ += text.size();
  return true;
}

char32_t RegexReader::TakeChar() {
  if (rest().empty()) Fail(offset_, "the pattern ends too soon");
  const DecodedChar next = DecodeChar(rest());
  offset_ += next.bytes;
  return next.code;
}

std::string_view RegexReader::TakeUntil(char end, std::string_view problem) {
  const std::string_view text = rest().substr(0, rest().find(end));
  if (text.size() == rest().size()) Fail(offset_ - 1, problem);
  offset_ += text.size() + 1;
  return text;
}

void RegexReader::SkipFiller() {
  while (flags_.verbose && !rest().empty()) {
    if (Take("#")) {
      offset_ = std::min(pattern_.find('\n', offset_), pattern_.size());
    } else if (rest().front() == ' ' || (rest().front() >= '\t' && rest().front() <= '\r')) {
      ++offset_;
    } else {
      return;
    }
  }
}

CharSet RegexReader::Cased(const CharSet& set) const {
  if (!flags_.ignore_case) return set;
  return flags_.unicode ? WithOtherCases(set) : WithOtherAsciiCases(set);
}

CharSet RegexReader::Negated(const CharSet& set) const {
  return (flags_.unicode ? AllChars() : CharSet(0, 0xFF)).Without(set);
}

RegexAtom RegexReader::Single(char32_t code) {
  saw_character_ = true;
  saw_upper_case_ |= IsUpperCase(code);
  return {.set = CharSet(code, code), .is_single = true};
}

RegexAtom RegexReader::ReadAtom() {
  const size_t start = offset_;
  if (!Take("\\")) return ReadPlainChar();
  if (rest().empty()) Fail(start, R"(nothing follows this backslash; write \\ to match one)");
  const char32_t letter = TakeChar();
  const auto among = [&](std::u32string_view letters) { return letters.find(letter); };
  constexpr size_t kNone = std::u32string_view::npos;
  if (const size_t i = among(U"aftnrv"); i != kNone) return Single("\a\f\t\n\r\v"[i]);
  if (const size_t i = among(U"xuU"); i != kNone) return ReadHex(start, size_t{2} << i);
  if (among(U"dsw") != kNone) return {.set = PerlClass(letter), .is_byte = !flags_.unicode};
  if (among(U"DSW") != kNone) {
    return {.set = Negated(PerlClass(FoldCase(letter))), .is_byte = !flags_.unicode};
  }
  if (letter == 'p') return {.set = ReadProperty(start)};
  if (letter == 'P') return {.set = Negated(ReadProperty(start))};
  if (among(U"0123456789k") != kNone) Fail(start, "backreferences are not supported");
  if (letter > kLastAscii || PosixClass("alnum")->Contains(letter) || among(U"<>") != kNone) {
    Fail(start, "this escape means nothing here");
  }
  return Single(letter);
}

RegexAtom RegexReader::ReadHex(size_t start, size_t digits) {
  const bool is_braced = Take("{");
  const std::string_view text =
      is_braced ? TakeUntil('}', "this '{' is never closed") : rest().substr(0, digits);
  uint32_t code = 0;
  const auto [stop, error] = std::from_chars(text.begin(), text.end(), code, 16);
  if (error != std::errc() || stop != text.end() || (!is_braced && text.size() < digits)) {
    Fail(start, fmt::format("this escape takes {} hex digits, or some in braces", digits));
  }
  if (!is_braced) offset_ += digits;
  if (!AllChars().Contains(code)) Fail(start, "no character has this number");
  RegexAtom atom = Single(code);
  atom.is_byte = !flags_.unicode && !is_braced && digits == 2;
  return atom;
}

CharSet RegexReader::ReadProperty(size_t start) {
  if (!flags_.unicode) Fail(start, "Unicode classes cannot be used under (?-u)");
  std::string name(Take("{") ? TakeUntil('}', "this '{' is never closed") : EncodeChar(TakeChar()));
  const size_t not_equal = name.find("!=");
  if (not_equal != std::string::npos) name.erase(not_equal, 1);
  const std::optional<CharSet> set = UnicodeProperty(name);
  if (!set) Fail(start, "no such Unicode category, script or property is known");
  return not_equal == std::string::npos ? Cased(*set) : Negated(Cased(*set));
}

CharSet RegexReader::PerlClass(char32_t letter) const {
  if (!flags_.unicode) {
    return PosixClass(letter == 'd' ? "digit" : letter == 's' ? "space" : "word").value();
  }
  if (letter == 'w') return WordChars();
  return UnicodeProperty(letter == 'd' ? "Nd" : "White_Space").value();
}

CharSet RegexReader::ReadClass(int depth) {
  CheckDepth(depth);
  const size_t start = offset_++;
  SkipFiller();
  const bool is_negated = Take("^");
  // At the start, these stand for themselves.
  std::vector<CharRange> leading;
  for (SkipFiller(); Take("-"); SkipFiller()) leading.push_back({'-', '-'});
  if (leading.empty() && Take("]")) leading.push_back({']', ']'});
  CharSet set = ReadUnion(start, depth, std::move(leading));
  while (!Take("]")) {
    const char operation = rest().front();
    offset_ += 2;
    const CharSet other = ReadUnion(start, depth, {});
    set = operation == '&'   ? set.Intersection(other)
          : operation == '-' ? set.Without(other)
                             : set.Without(other).Union(other.Without(set));
  }
  return is_negated ? Negated(set) : set;
}

// Stops before "]" or an operator.
CharSet RegexReader::ReadUnion(size_t class_start, int depth, std::vector<CharRange> members) {
  CharSet set(std::move(members));
  for (;;) {
    SkipFiller();
    if (rest().empty()) Fail(class_start, R"(this '[' is never closed; write \[ to match one)");
    for (const char* end : {"]", "&&", "--", "~~"}) {
      if (rest().starts_with(end)) return Cased(set);
    }
    const std::optional<CharSet> posix = ReadPosixClass();
    set = set.Union(posix ? *posix : rest().starts_with('[') ? ReadClass(depth + 1) : ReadRange());
  }
}

std::optional<CharSet> RegexReader::ReadPosixClass() {
  const std::string_view ahead = rest().substr(0, sizeof "[:^xdigit:]");
  const size_t end = ahead.find(":]", 2);
  if (!ahead.starts_with("[:") || end == std::string_view::npos) return std::nullopt;
  const size_t name = ahead[2] == '^' ? 3 : 2;
  const std::optional<CharSet> set = PosixClass(ahead.substr(name, end - name));
  if (!set) return std::nullopt;
  offset_ += end + 2;
  return name == 3 ? Negated(Cased(*set)) : *set;
}

RegexAtom RegexReader::ReadClassAtom() {
  const size_t start = offset_;
  RegexAtom atom = ReadAtom();
  if (!flags_.unicode && !atom.is_byte && !atom.set.IsAscii()) {
    Fail(start, "under (?-u) a class holds bytes, not characters");
  }
  SkipFiller();
  return atom;
}

CharSet RegexReader::ReadRange() {
  const size_t start = offset_;
  const RegexAtom low = ReadClassAtom();
  const size_t dash = offset_;
  if (!Take("-")) return low.set;
  SkipFiller();
  if (rest().empty() || rest().starts_with(']') || rest().starts_with('-')) {
    offset_ = dash;
    return low.set;
  }
  const RegexAtom high = ReadClassAtom();
  if (!low.is_single || !high.is_single) Fail(start, "a range must join two single characters");
  const char32_t first = low.set.ranges()[0].first;
  const char32_t last = high.set.ranges()[0].first;
  if (first > last) Fail(start, "this range runs backwards");
  return CharSet(first, last).Intersection(AllChars());
}

}  // namespace caret
