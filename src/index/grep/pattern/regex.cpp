#include "index/grep/pattern/regex.h"

#include <algorithm>
#include <utility>

#include "base/ascii.h"
#include "base/error.h"
#include "index/grep/pattern/reader.h"
#include "index/grep/pattern/unicode.h"

namespace caret {
namespace {

using Kind = RegexNode::Kind;
using enum RegexAssertion;

// A class such as \w has hundreds of ranges, so they have a limit of their own.
constexpr uint64_t kMaxRanges = 4 * kMaxRegexSize;

RegexNode Joined(Kind kind, std::vector<RegexNode> children) {
  if (children.size() == 1) return std::move(children.front());
  return {.kind = kind, .children = std::move(children)};
}

RegexNode Between(RegexAssertion before, RegexNode regex, RegexAssertion after) {
  RegexNode all;
  all.children.push_back({.kind = Kind::kAssertion, .assertion = before, .unicode = true});
  all.children.push_back(std::move(regex));
  all.children.push_back({.kind = Kind::kAssertion, .assertion = after, .unicode = true});
  return all;
}

// What all the patterns of a query have used.
struct Spent {
  uint64_t size = 0;
  uint64_t ranges = 0;
};

class Parser {
 public:
  Parser(std::string_view pattern, const RegexQuery& query, Spent& spent)
      : reader_(pattern, {.ignore_case = query.ignore_case}),
        is_fixed_(query.fixed_strings),
        spent_(spent) {}

  const RegexReader& reader() const { return reader_; }

  RegexNode Parse() {
    if (is_fixed_) return ReadFixed();
    RegexNode regex = ReadChoice(0);
    if (!reader_.rest().empty()) {
      reader_.Fail(reader_.offset(), R"(this ')' closes no group; write \) to match one)");
    }
    return regex;
  }

 private:
  RegexNode ReadFixed() {
    RegexNode text;
    while (!reader_.rest().empty()) {
      const size_t start = reader_.offset();
      text.children.push_back(
          OneOf(start, Kind::kChar, reader_.Cased(reader_.ReadPlainChar().set)));
    }
    return text;
  }

  RegexNode ReadChoice(int depth) {
    reader_.CheckDepth(depth);
    std::vector<RegexNode> branches;
    do {
      branches.push_back(ReadSequence(depth));
    } while (reader_.Take("|"));
    return Joined(Kind::kChoice, std::move(branches));
  }

  RegexNode ReadSequence(int depth) {
    std::vector<RegexNode> items;
    for (;;) {
      reader_.SkipFiller();
      const std::string_view rest = reader_.rest();
      if (rest.empty() || rest[0] == '|' || rest[0] == ')') break;
      const uint64_t size_before = spent_.size;
      const int outer_height = std::exchange(height_, 0);
      std::optional<RegexNode> item = ReadItem(depth);
      while (item && ReadRepetition(*item)) {
        reader_.CheckDepth(++height_);
        const uint64_t copies = item->most == RegexNode::kUnbounded ? item->least : item->most;
        Spend((spent_.size - size_before) * (std::max<uint64_t>(copies, 1) - 1));
      }
      height_ = std::max(height_, outer_height);
      if (item) items.push_back(std::move(*item));
    }
    return Joined(Kind::kSequence, std::move(items));
  }

  // Nothing for a group that only sets flags.
  std::optional<RegexNode> ReadItem(int depth) {
    const size_t start = reader_.offset();
    const char first = reader_.rest().front();
    const Kind class_kind = reader_.flags().unicode ? Kind::kChar : Kind::kByte;
    if (std::string_view("*+?{").find(first) != std::string_view::npos) {
      reader_.Fail(start,
                   fmt::format("'{0}' has nothing to repeat; write \\{0} to match one", first));
    }
    if (first == '(') return ReadGroup(depth + 1);
    if (first == '[') return OneOf(start, class_kind, reader_.ReadClass(depth + 1));
    if (reader_.Take(".")) return OneOf(start, class_kind, reader_.Negated({}));
    if (const auto assertion = ReadAssertion()) {
      Spend(1);
      return RegexNode{
          .kind = Kind::kAssertion, .assertion = *assertion, .unicode = reader_.flags().unicode};
    }
    const RegexAtom atom = reader_.ReadAtom();
    return OneOf(start, atom.is_byte ? Kind::kByte : Kind::kChar,
                 atom.is_single ? reader_.Cased(atom.set) : atom.set);
  }

  std::optional<RegexAssertion> ReadAssertion() {
    // Each line is a text of its own, so \A and \z are its ends.
    constexpr std::pair<std::string_view, RegexAssertion> kSpellings[] = {
        {"^", kLineStart},          {"$", kLineEnd},
        {"\\A", kLineStart},        {"\\z", kLineEnd},
        {"\\<", kWordStart},        {"\\>", kWordEnd},
        {"\\b{start}", kWordStart}, {"\\b{start-half}", kNoWordBefore},
        {"\\b{end}", kWordEnd},     {"\\b{end-half}", kNoWordAfter},
        {"\\b", kBoundary},         {"\\B", kNoBoundary}};
    for (const auto& [spelling, assertion] : kSpellings) {
      if (reader_.Take(spelling)) return assertion;
    }
    return std::nullopt;
  }

  RegexNode OneOf(size_t start, Kind kind, const CharSet& set) {
    CharSet in_line = set.Without(CharSet('\n', '\n'));
    if (in_line.empty() && !set.empty()) {
      reader_.Fail(start, "a match lies within one line, so it cannot hold a newline");
    }
    spent_.ranges += in_line.ranges().size();
    Spend(1);
    return {.kind = in_line.IsAscii() ? Kind::kChar : kind, .set = std::move(in_line)};
  }

  std::optional<RegexNode> ReadGroup(int depth) {
    const size_t start = reader_.offset();
    const RegexFlags outer = reader_.flags();
    reader_.Take("(");
    reader_.SkipFiller();
    for (const char* look : {"?=", "?!", "?<=", "?<!"}) {
      if (reader_.Take(look)) reader_.Fail(start, "look-ahead and look-behind are not supported");
    }
    if (reader_.Take("?P=")) reader_.Fail(start, "backreferences are not supported");
    if (reader_.Take("?P<") || reader_.Take("?<")) {
      if (reader_.TakeUntil('>', "this name has no '>'").empty()) {
        reader_.Fail(start, "this group's name is empty");
      }
    } else if (reader_.Take("?")) {
      ReadFlags();
      if (reader_.TakeChar() == ')') return std::nullopt;
    }
    RegexNode inner = ReadChoice(depth);
    if (!reader_.Take(")")) {
      reader_.Fail(start, R"(this '(' is never closed; write \( to match one, or use -F)");
    }
    reader_.flags() = outer;
    reader_.CheckDepth(++height_);
    Spend(1);
    return inner;
  }

  // Stops before ":" or ")".
  void ReadFlags() {
    RegexFlags& flags = reader_.flags();
    bool is_on = true;
    bool lacks_flag = !reader_.rest().starts_with(':');
    while (lacks_flag || !(reader_.rest().starts_with(':') || reader_.rest().starts_with(')'))) {
      const size_t start = reader_.offset();
      const char32_t letter = reader_.TakeChar();
      lacks_flag = letter == '-';
      if (letter == '-' && is_on) {
        is_on = false;
      } else if (letter == 'i') {
        flags.ignore_case = is_on;
      } else if (letter == 'U') {
        flags.lazy = is_on;
      } else if (letter == 'u') {
        flags.unicode = is_on;
      } else if (letter == 'x') {
        flags.verbose = is_on;
      } else if (letter != 'm' && letter != 's') {  // Within a line, these change nothing.
        reader_.Fail(start, "a flag must stand here: i, m, s, U, u or x");
      }
    }
  }

  // Wraps `item`, if an operator follows it.
  bool ReadRepetition(RegexNode& item) {
    reader_.SkipFiller();
    RegexNode repeat{.kind = Kind::kRepeat, .most = RegexNode::kUnbounded};
    if (reader_.Take("?")) {
      repeat.most = 1;
    } else if (reader_.Take("+")) {
      repeat.least = 1;
    } else if (reader_.Take("{")) {
      ReadCounts(repeat);
    } else if (!reader_.Take("*")) {
      return false;
    }
    repeat.greedy = reader_.Take("?") == reader_.flags().lazy;
    repeat.children.push_back(std::move(item));
    item = std::move(repeat);
    return true;
  }

  void ReadCounts(RegexNode& repeat) {
    constexpr std::string_view kProblem =
        R"('{' starts a count, as in {2}, {2,} or {2,5}; write \{ to match one)";
    const size_t start = reader_.offset() - 1;
    const auto number = [&](std::string_view text) {
      const std::optional<uint64_t> value = ParseUnsigned(TrimAscii(text));
      if (!value) reader_.Fail(start, kProblem);
      return static_cast<uint32_t>(std::min(*value, kMaxRegexSize + 1));
    };
    const std::string_view counts = reader_.TakeUntil('}', kProblem);
    const size_t comma = counts.find(',');
    repeat.least = number(counts.substr(0, comma));
    if (comma == std::string_view::npos) {
      repeat.most = repeat.least;
    } else if (!TrimAscii(counts.substr(comma + 1)).empty()) {
      repeat.most = number(counts.substr(comma + 1));
    }
    if (repeat.least > repeat.most) reader_.Fail(start, "the first count exceeds the second");
  }

  void Spend(uint64_t size) {
    spent_.size += size;
    if (spent_.size <= kMaxRegexSize && spent_.ranges <= kMaxRanges) return;
    reader_.Fail(reader_.offset(),
                 fmt::format("it is too large: the limit is {} characters, with repetitions "
                             "written out, and fewer for Unicode classes",
                             kMaxRegexSize));
  }

  RegexReader reader_;
  bool is_fixed_;
  Spent& spent_;
  int height_ = 0;  // Groups and repetitions within one another, in the item just read.
};

}  // namespace

RegexNode ParseRegex(const RegexQuery& query) {
  if (query.patterns.empty()) return {.kind = Kind::kChar};
  Spent spent;
  std::vector<RegexNode> branches;
  for (const std::string& pattern : query.patterns) {
    branches.push_back(Parser(pattern, query, spent).Parse());
  }
  RegexNode regex = Joined(Kind::kChoice, std::move(branches));
  if (query.whole_words) return Between(kNoWordBefore, std::move(regex), kNoWordAfter);
  return regex;
}

RegexNode WholeLineRegex(RegexNode regex) {
  return Between(kLineStart, std::move(regex), kLineEnd);
}

bool IsAllLowerCase(const RegexQuery& query) {
  Spent spent;
  bool saw_character = false;
  for (const std::string& pattern : query.patterns) {
    Parser parser(pattern, query, spent);
    parser.Parse();
    if (parser.reader().saw_upper_case()) return false;
    saw_character |= parser.reader().saw_character();
  }
  return saw_character;
}

}  // namespace caret
