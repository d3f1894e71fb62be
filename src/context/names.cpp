#include "context/names.h"

#include <algorithm>
#include <map>
#include <set>

#include "base/ascii.h"
#include "edit/words.h"

namespace caret {
namespace {

constexpr size_t kMostNames = 48;
constexpr size_t kShortestName = 3;

// In lower case. A project may define one of these, but a use of it says nothing about that.
constexpr std::string_view kCommonNames =
    "abs add all and any append apply args array assert async auto await begin bool boolean break "
    "call case catch char class clear clone close collect const contains continue copy count data "
    "date def default defer del delete dict double each elif else empty end enum enumerate equals "
    "err error except exception expect export extend false filter final finally find float fmt for "
    "foreach format from func function get has hash impl import include includes index init input "
    "insert int into isinstance items iter join keys lambda len length let list log long loop "
    "lower main make map match max min name new next nil none not null number object open option "
    "pass pop print printf println private promise pub public push put raise range read reduce "
    "remove replace require result return round run self set size sizeof slice some sort sorted "
    "split start static std str string strip struct sum super switch test the then this throw todo "
    "tostring true try tuple type typeof unwrap update upper use value values var vec void while "
    "with write yield zip __init__ __main__ __name__";

// A word and what stands around it.
struct Use {
  Use(std::string_view word, std::string_view text)
      : before(text.begin(), word.begin()), after(word.end(), text.end()) {}

  bool IsCall() const { return after.starts_with('(') || after.starts_with("!("); }
  bool IsMember() const { return before.ends_with('.') || before.ends_with("->"); }
  bool IsAssigned() const {
    const std::string_view next = Strip(after.substr(0, 8), " ", "");
    return next.starts_with(":=") || (next.starts_with('=') && !next.starts_with("=="));
  }

  std::string_view before;
  std::string_view after;
};

bool HasCapital(std::string_view word) { return AsciiLower(word) != word; }

bool IsCompound(std::string_view word) {
  return word.find('_') < word.size() || HasCapital(word.substr(1));
}

bool MayBeName(std::string_view word) {
  return word.size() >= kShortestName && (word[0] < '0' || word[0] > '9');
}

class NameCollector {
 public:
  explicit NameCollector(const ImportList& imports) : imports_(imports) {}

  void ReadWords(std::string_view text) {
    std::string_view previous;
    for (const std::string_view word : Words(text)) {
      const Use use(word, text);
      const bool marked = use.IsCall() || use.before.ends_with('`') || use.before.ends_with('@');
      if (MayBeName(word) && (marked || !IsCommon(word))) {
        NameInUse& name = Add(word, use);
        name.in_words = true;
        name.is_sure |= marked || IsCompound(word) || use.IsMember() ||
                        Says(previous, "use using call calling calls with via through like") ||
                        (HasCapital(word) && !previous.empty() && !use.before.ends_with(". "));
      }
      if (!Says(word, "the a an")) previous = word;
    }
  }

  void ReadCode(std::string_view text) {
    const std::vector<std::string_view> words = Words(text);
    // A parameter or variable shows itself by being assigned, or used without a call.
    std::set<std::string_view> locals;
    for (const std::string_view word : words) {
      const Use use(word, text);
      if (!use.IsMember() && !imports_.Names(word) &&
          (use.IsAssigned() ||
           (!use.IsCall() && !HasCapital(word.substr(0, 1)) && !IsInComment(use)))) {
        locals.insert(word);
      }
    }
    for (const std::string_view word : words) {
      const Use use(word, text);
      if (!MayBeName(word) || (!use.IsMember() && locals.contains(word))) continue;
      const bool imported = imports_.Names(word);
      const bool sure = use.IsCall() || imported || (IsCompound(word) && !use.IsMember());
      if ((!sure && !HasCapital(word)) || IsCommon(word)) continue;
      NameInUse& name = Add(imports_.Original(word), use);
      name.in_code = true;
      name.is_sure |= sure;
    }
  }

  std::vector<NameInUse> Finish() && {
    std::ranges::stable_partition(names_, &NameInUse::is_sure);
    names_.resize(std::min(names_.size(), kMostNames));
    return std::move(names_);
  }

 private:
  static bool IsCommon(std::string_view word) { return IsAmong(AsciiLower(word), kCommonNames); }

  static bool IsInComment(const Use& use) {
    constexpr size_t kLookBackBytes = 120;
    std::string_view line =
        use.before.substr(std::max(use.before.size(), kLookBackBytes) - kLookBackBytes);
    line.remove_prefix(line.rfind('\n') + 1);
    return line.find("# ") < line.size() || line.find("// ") < line.size();
  }

  NameInUse& Add(std::string_view word, const Use& use) {
    const auto [place, is_new] = places_.try_emplace(word, names_.size());
    if (is_new) names_.push_back({.name = std::string(word), .is_member = true});
    NameInUse& name = names_[place->second];
    name.is_member &= use.IsMember();
    return name;
  }

  const ImportList& imports_;
  std::vector<NameInUse> names_;
  std::map<std::string_view, size_t> places_;
};

}  // namespace

std::vector<NameInUse> NamesInUse(std::string_view code, std::string_view words,
                                  const ImportList& imports) {
  NameCollector collector(imports);
  collector.ReadWords(words);
  collector.ReadCode(code);
  return std::move(collector).Finish();
}

}  // namespace caret
