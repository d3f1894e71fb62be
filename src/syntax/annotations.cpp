// The text is read as heads: runs of words, each perhaps with arguments, between the marks that
// part statements and parameters. A head that holds anything else is left as it is.
#include "syntax/annotations.h"

#include <algorithm>
#include <span>
#include <utility>
#include <vector>

#include "base/ascii.h"

namespace caret {
namespace {

enum class Sort : uint8_t { kName, kMacro, kSpecifier, kBuiltin, kTag, kTemplate, kStatement };

struct Keyword {
  std::string_view word;
  Sort sort;
};

using enum Sort;

// clang-format off
constexpr Keyword kKeywords[] = {
    {"alignas", kMacro}, {"asm", kMacro}, {"auto", kBuiltin}, {"bool", kBuiltin},
    {"case", kStatement}, {"char", kBuiltin}, {"class", kTag}, {"co_return", kStatement},
    {"concept", kStatement}, {"const", kSpecifier}, {"consteval", kSpecifier},
    {"constexpr", kSpecifier}, {"constinit", kSpecifier}, {"decltype", kMacro},
    {"delete", kStatement}, {"do", kStatement}, {"double", kBuiltin}, {"else", kStatement},
    {"enum", kTag}, {"explicit", kSpecifier}, {"export", kSpecifier}, {"extern", kSpecifier},
    {"final", kSpecifier}, {"float", kBuiltin}, {"for", kStatement}, {"friend", kSpecifier},
    {"goto", kStatement}, {"if", kStatement}, {"inline", kSpecifier}, {"int", kBuiltin},
    {"long", kBuiltin}, {"mutable", kSpecifier}, {"namespace", kStatement}, {"new", kStatement},
    {"noexcept", kSpecifier}, {"operator", kStatement}, {"override", kSpecifier},
    {"private", kStatement}, {"protected", kStatement}, {"public", kStatement},
    {"register", kSpecifier}, {"requires", kStatement}, {"restrict", kSpecifier},
    {"return", kStatement}, {"short", kBuiltin}, {"signed", kBuiltin},
    {"sizeof", kStatement}, {"static", kSpecifier},
    {"struct", kTag}, {"switch", kStatement}, {"template", kTemplate}, {"thread_local", kSpecifier},
    {"throw", kSpecifier}, {"try", kSpecifier}, {"typedef", kSpecifier}, {"typename", kSpecifier},
    {"typeof", kMacro}, {"union", kTag}, {"unsigned", kBuiltin}, {"using", kStatement},
    {"virtual", kSpecifier}, {"void", kBuiltin}, {"volatile", kSpecifier}, {"while", kStatement},
};
// clang-format on
static_assert(std::ranges::is_sorted(kKeywords, {}, &Keyword::word));

bool IsLower(char byte) { return byte >= 'a' && byte <= 'z'; }
bool IsDigit(char byte) { return byte >= '0' && byte <= '9'; }
bool IsSpace(char byte) { return byte == ' ' || (byte >= '\t' && byte <= '\r'); }
bool StartsWord(char byte) {
  return IsLower(static_cast<char>(byte | 0x20)) || byte == '_' || (byte & 0x80) != 0;
}
bool InWord(char byte) { return StartsWord(byte) || IsDigit(byte); }

Sort SortOf(std::string_view word) {
  const Keyword* found = std::ranges::lower_bound(kKeywords, word, {}, &Keyword::word);
  if (found != std::end(kKeywords) && found->word == word) return found->sort;
  const bool is_capitals = word.size() > 1 && std::ranges::none_of(word, IsLower);
  return is_capitals || word.starts_with("__") ? kMacro : kName;
}

struct Item {
  std::string_view text;       // With any qualifiers and arguments.
  std::string_view arguments;  // With their parentheses.
  Sort sort = kName;

  bool IsWord() const { return arguments.empty() && (sort == kName || sort == kMacro); }
};

// As in "(void)" and "(T *p)", but not in "(1, 2)" or "(lock)".
bool TakesParameters(const Item& item) {
  if (item.arguments.empty()) return false;
  const std::string_view inside = TrimAscii(item.arguments.substr(1, item.arguments.size() - 2));
  if (inside.empty() || inside == "void") return true;
  const size_t word = std::ranges::find_if_not(inside, InWord) - inside.begin();
  const std::string_view rest = TrimAscii(inside.substr(word));
  return StartsWord(inside[0]) && !rest.empty() && (StartsWord(rest[0]) || rest[0] == '*');
}

class Blanker {
 public:
  // `text` is a part of `whole`, of which `out` is a copy.
  Blanker(std::string_view whole, std::string_view text, std::string& out)
      : whole_(whole), text_(text), out_(out) {}

  void Run() {
    while (SkipFiller()) {
      const char next = text_.substr(at_).starts_with("::") ? '.' : text_[at_];
      if (StartsWord(next) && !is_closed_) {
        ReadItem();
      } else if (next == '*') {
        ++at_;
      } else if (next == '&' && !std::exchange(is_reference_, true)) {
        at_ += text_.substr(at_).starts_with("&&") ? 2 : 1;
      } else if (text_.substr(at_).starts_with("\"C\"")) {
        at_ += 3;
      } else {
        if (std::string_view(";{,:=[").find(next) != std::string_view::npos) EndHead(next);
        if (next == '{') open_bodies_.push_back(BodyOfHead());
        StartHead();
        is_closed_ = std::string_view(";{},:").find(next) == std::string_view::npos;
        if (next == '}' && !open_bodies_.empty()) {
          follows_ = open_bodies_.back();
          open_bodies_.pop_back();
        }
        SkipToken();
      }
    }
    EndHead(';');
  }

 private:
  enum class Body : uint8_t { kOther, kType, kTypedef };

  void StartHead() {
    head_.clear();
    is_closed_ = is_typedef_ = is_reference_ = false;
    follows_ = Body::kOther;
  }

  Body BodyOfHead() const {
    if (LastTag() == head_.size() || FunctionName() < head_.size()) return Body::kOther;
    return is_typedef_ ? Body::kTypedef : Body::kType;
  }

  void SkipPast(std::string_view end) {
    const size_t found = text_.find(end, at_);
    at_ = found == std::string_view::npos ? text_.size() : found + end.size();
  }

  // To `last` or to the end of the line, whichever comes first without a backslash before it.
  void SkipEscaped(char last) {
    for (++at_; at_ < text_.size() && text_[at_] != last && text_[at_] != '\n'; ++at_) {
      if (text_[at_] == '\\') at_ += text_.substr(at_).starts_with("\\\r") ? 2 : 1;
    }
    at_ = std::min(at_ + 1, text_.size());
  }

  void SkipToken() {
    const char first = text_[at_];
    if (first == '"' || first == '\'') return SkipEscaped(first);
    if (text_.substr(at_).starts_with("::")) ++at_;
    for (++at_; InWord(first) && at_ < text_.size() && InWord(text_[at_]);) ++at_;
  }

  bool SkipComment() {
    if (text_[at_] != '/' || at_ + 1 == text_.size()) return false;
    const char second = text_[at_ + 1];
    if (second != '*' && second != '/') return false;
    at_ += 2;
    SkipPast(second == '*' ? "*/" : "\n");
    return true;
  }

  // Whether text is left. A directive, a blank line or a line of comment ends a head.
  bool SkipFiller() {
    for (int newlines = 0; at_ < text_.size();) {
      const char next = text_[at_];
      if (IsSpace(next)) {
        ++at_;
        if (next == '\n' && ++newlines == 2) DropLoneMacros();
      } else if (next == '#') {
        SkipEscaped('\n');
        StartHead();
      } else if (!SkipComment()) {
        return true;
      } else if (newlines > 0) {
        DropLoneMacros();
      }
    }
    return false;
  }

  // Such as Q_OBJECT and __BEGIN_DECLS.
  void DropLoneMacros() {
    if (head_.size() == 1 && head_[0].sort == kMacro && head_[0].IsWord()) Blank(head_[0].text);
    StartHead();
  }

  // From an opening bracket past its closing one. If a statement ends first, it stops there.
  bool SkipGroup(char open, char close) {
    for (size_t depth = 0; at_ < text_.size();) {
      if (SkipComment()) continue;
      const char next = text_[at_];
      if (next == ';' || next == '{' || next == '}' || next == '#') return false;
      SkipToken();
      if (next == open) ++depth;
      if (next == close && --depth == 0) return true;
    }
    return false;
  }

  bool IsNext(char byte) {
    size_t next = at_;
    while (next < text_.size() && (text_[next] == ' ' || text_[next] == '\t')) ++next;
    if (next == text_.size() || text_[next] != byte) return false;
    at_ = next;
    return true;
  }

  void ReadItem() {
    const size_t begin = at_;
    SkipToken();
    const std::string_view word = text_.substr(begin, at_ - begin);
    Item item = {.sort = SortOf(word)};
    bool is_whole = item.sort != kStatement && (!IsNext('<') || SkipGroup('<', '>'));
    while (is_whole && text_.substr(at_).starts_with("::") && at_ + 2 < text_.size()) {
      const size_t part = at_ += 2;
      item.sort = kName;
      is_whole = StartsWord(text_[part]) && !text_.substr(part).starts_with("operator");
      SkipToken();
      is_whole = is_whole && (!IsNext('<') || SkipGroup('<', '>'));
    }
    if (is_whole && IsNext('(')) {
      const size_t open = at_;
      is_whole = item.sort != kBuiltin && SkipGroup('(', ')');
      item.arguments = text_.substr(open, at_ - open);
    }
    item.text = text_.substr(begin, at_ - begin);
    is_typedef_ |= word == "typedef";
    if (item.sort == kStatement && word != "operator") DropLoneMacros();
    if (!is_whole || item.sort == kTemplate) {
      StartHead();
      is_closed_ = !is_whole;
    } else if (item.sort != kSpecifier) {
      head_.push_back(item);
    }
  }

  std::span<char> CopyOf(std::string_view part) {
    return std::span(out_).subspan(part.data() - whole_.data(), part.size());
  }

  void Blank(std::string_view part) {
    for (char& byte : CopyOf(part)) {
      if (!IsSpace(byte)) byte = ' ';
    }
  }

  // Blanks the items from `first` on, but for `kept`.
  void BlankOthers(size_t first, size_t kept) {
    for (size_t i = first; i < head_.size(); ++i) {
      if (i != kept) Blank(head_[i].text);
    }
  }

  void KeepTypeAndName(size_t name) {
    if (const Item& type = head_[0]; name > 1 && type.sort == kMacro) {
      // The grammar may know it as no type, as it does `alignas`.
      if (!type.arguments.empty()) Blank(type.arguments);
      CopyOf(type.text).front() = 'T';
    }
    BlankOthers(std::min(TypeEnd(), name), name);
  }

  // The last item from `first` on that fits, or else the size of the head.
  size_t Last(size_t first, const auto& fits) const {
    for (size_t i = head_.size(); i-- > first;) {
      if (fits(head_[i])) return i;
    }
    return head_.size();
  }

  size_t LastWord(size_t first) const {
    const size_t name =
        Last(first, [](const Item& item) { return item.IsWord() && item.sort == kName; });
    return name < head_.size() ? name : Last(first, [](const Item& item) { return item.IsWord(); });
  }

  size_t LastTag() const {
    return Last(0, [](const Item& item) { return item.sort == kTag; });
  }

  size_t FunctionName() const {
    const size_t name =
        Last(0, [](const Item& item) { return item.sort == kName && !item.arguments.empty(); });
    return name < head_.size() ? name
                               : std::ranges::find_if(head_, TakesParameters) - head_.begin();
  }

  void EndHead(char end) {
    if (head_.empty()) return;
    if (const size_t function = FunctionName(); function < head_.size()) {
      EndFunction(function);
    } else if (follows_ != Body::kOther) {
      const size_t name = LastWord(0);
      const bool is_named = follows_ == Body::kTypedef || end != ';' ||
                            (name < head_.size() && !head_[name].text.starts_with("__"));
      BlankOthers(0, is_named ? name : head_.size());
    } else if (const size_t tag = LastTag(); tag + 1 < head_.size() && (end == '{' || end == ':')) {
      // `struct point origin{...}` is a variable.
      if (head_[tag + 1].sort == kMacro) BlankOthers(tag + 1, LastWord(tag + 1));
    } else {
      EndVariable();
    }
  }

  void EndFunction(size_t name) {
    // Anything but macros would be the types of its parameters, as in the oldest C.
    if (Last(name + 1, [](const Item& item) { return item.sort != kMacro; }) < head_.size()) return;
    KeepTypeAndName(name);
    const std::string_view list = head_[name].arguments;
    if (text_.size() == whole_.size()) Blanker(whole_, list.substr(1, list.size() - 2), out_).Run();
  }

  // Among names that all look like macros, there is no telling which is declared.
  void EndVariable() {
    const size_t name = LastWord(TypeEnd());
    if (name == head_.size() || (head_[name].sort != kName && name != TypeEnd())) return;
    if (Last(name, [](const Item& item) { return item.sort > kMacro; }) < head_.size()) return;
    KeepTypeAndName(name);
  }

  // How many items the first type takes.
  size_t TypeEnd() const {
    if (head_[0].sort == kTag) return 2;
    const auto end =
        std::ranges::find_if(head_, [](const Item& item) { return item.sort != kBuiltin; });
    return std::max<size_t>(end - head_.begin(), 1);
  }

  std::string_view whole_;
  std::string_view text_;
  std::string& out_;
  size_t at_ = 0;
  std::vector<Item> head_;  // Without its specifiers.
  bool is_closed_ = false;  // The head has ended, and the next has not begun.
  bool is_typedef_ = false;
  bool is_reference_ = false;
  Body follows_ = Body::kOther;  // What the brace before this head has closed.
  std::vector<Body> open_bodies_;
};

}  // namespace

std::string WithoutAnnotations(std::string_view text) {
  std::string out(text);
  Blanker(text, text, out).Run();
  return out;
}

}  // namespace caret
