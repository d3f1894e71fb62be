#include "rewrite/instruction.h"

#include <algorithm>
#include <charconv>

#include "base/ascii.h"
#include "base/error.h"
#include "base/utf8.h"
#include "edit/words.h"

namespace caret {
namespace {

using Role = Mention::Role;

constexpr std::string_view kDefinitionWords =
    "function functions method methods class classes struct helper constructor test tests";
constexpr std::string_view kFillerWords =
    "a about after all also an and any are as at be before but by can code do does each every file "
    "for from have if in instead into is it its more new no not of on only or please should so "
    "than that the their them then there these this to too use using when where which with";
// Any instruction may have these, and they are common names too.
constexpr std::string_view kVerbs =
    "add change edit fix make modify remove replace return returns update";

bool IsQuote(char byte) { return byte == '`' || byte == '"' || byte == '\''; }

std::vector<std::string> Quotations(std::string_view text) {
  std::vector<std::string> quotations;
  for (size_t open = 0; open < text.size(); ++open) {
    if (!IsQuote(text[open]) || (open > 0 && IsWordByte(text[open - 1]))) continue;
    const size_t close = text.find(text[open], open + 1);
    if (close == std::string_view::npos) continue;
    if (close > open + 1) quotations.emplace_back(text.substr(open + 1, close - open - 1));
    open = close;
  }
  return quotations;
}

// `word` points into `text`.
bool LooksLikeCode(std::string_view word, std::string_view text) {
  const std::string_view before(text.begin(), word.begin());
  const std::string_view after(word.end(), text.end());
  return word.find('_') < word.size() || AsciiLower(word.substr(1)) != word.substr(1) ||
         after.starts_with('(') || before.ends_with('.') || before.ends_with("::") ||
         (!before.empty() && !after.empty() && IsQuote(after[0]) && before.back() == after[0]);
}

std::vector<Mention> FindMentions(std::string_view text) {
  const std::vector<std::string_view> words = Words(text);
  const auto is_among = [&](size_t index, std::string_view list) {
    return index < words.size() && IsAmong(AsciiLower(words[index]), list);
  };
  std::vector<Mention> mentions;
  size_t lead = words.size();  // The last word before this one, not counting "the function".
  for (size_t i = 0; i < words.size(); ++i) {
    Mention mention{std::string(words[i]), Role::kWord, LooksLikeCode(words[i], text)};
    const bool labelled = is_among(i + 1, kDefinitionWords) || is_among(i - 1, kDefinitionWords);
    if (mention.looks_like_code || (labelled && i > 0 && !is_among(i, kFillerWords))) {
      mention.role = Role::kName;
    }
    // An instruction starts with its verb.
    const bool is_verb = i == 0 || (is_among(i, kVerbs) && !is_among(lead, "in rename make fix"));
    const bool may_be_name =
        mention.role == Role::kName || (!is_verb && !is_among(i, kFillerWords));
    if (is_among(lead, "in inside within")) mention.role = Role::kPlace;
    if (is_among(lead, "use uses using call calls calling with like via than as")) {
      mention.role = Role::kTool;
    }
    if (is_among(lead, "and") && !mentions.empty() && mentions.back().word == words[lead - 1]) {
      mention.role = std::max(mention.role, mentions.back().role);
    }
    if (may_be_name) mentions.push_back(std::move(mention));
    if (!is_among(i, "the") && !is_among(i, kDefinitionWords)) lead = i;
  }
  return mentions;
}

// 0 unless the word is a number.
size_t Number(std::string_view word) {
  size_t number = 0;
  return std::from_chars(word.begin(), word.end(), number).ptr == word.end() ? number : 0;
}

std::vector<LineRange> FindLineNumbers(std::string_view text) {
  std::vector<LineRange> ranges;
  bool in_list = false;
  bool plural = false;
  const char* previous_end = nullptr;  // Of the last number in this list.
  for (const std::string_view word : Words(text)) {
    const size_t number = Number(word);
    if (const std::string lower = AsciiLower(word); lower == "line" || lower == "lines") {
      in_list = true;
      plural = lower == "lines";
      previous_end = nullptr;
    } else if (number == 0) {
      // After "line 7", "to 9" is more likely a new value than another line.
      in_list &= plural && previous_end != nullptr && IsAmong(lower, "and to through");
    } else if (in_list) {
      const bool ends_range = previous_end != nullptr && number > ranges.back().begin &&
                              IsAmong(Trim({previous_end, word.begin()}), "- : .. to through");
      if (ends_range) {
        ranges.back().end = number;
      } else if (plural || previous_end == nullptr) {
        ranges.push_back({number - 1, number});
      }
      previous_end = word.end();
    }
  }
  return ranges;
}

// "add a function", "write a new helper": the noun comes before any word such as "to".
bool AddsDefinition(std::string_view text) {
  bool after_verb = false;
  for (const std::string_view word : Words(text)) {
    if (after_verb && Says(word, kDefinitionWords)) return true;
    if (Says(word, "to in for of the this that")) after_verb = false;
    after_verb |= Says(word, "add write create define append implement");
  }
  return false;
}

}  // namespace

Instruction::Instruction(std::string_view words) : text(ReplaceInvalidUtf8(Trim(words))) {
  if (text.empty()) throw Error(Code::kBadInput, "the instruction is empty; say what to change");
  if (text.size() > kMaxInstructionBytes) {
    throw Error(Code::kBadInput, "the instruction has {} bytes, and the limit is {}", text.size(),
                kMaxInstructionBytes);
  }
  mentions = FindMentions(text);
  quotations = Quotations(text);
  lines = FindLineNumbers(text);
  for (const std::string_view word : Words(text)) {
    if (Says(word, kFillerWords) || Says(word, kVerbs) || Says(word, kDefinitionWords)) continue;
    for (std::string& stem : Stems(word)) {
      if (std::ranges::find(topics, stem) == topics.end()) topics.push_back(std::move(stem));
    }
  }
  removes = Says(text, "remove removing delete deleting drop dropping rid eliminate erase don");
  shortens = Says(text, "simplif* shorte* rewrit* condens* summari* concise stub*");
  is_about_todos = Says(text, "todo* fixme* pseudo* implement complete finish fill");
  merges = Says(text, "inlin* merg* combin*");
  reshapes = merges || shortens || is_about_todos ||
             Says(text,
                  "refactor* replac* convert* turn wrap move extract optimi* "
                  "reduc* instead use using");
  adds_definition = AddsDefinition(text);
  renames = Says(text, "renam*");
  covers_uses = renames || Says(text, "everywhere throughout callers usages occurrences");
  applies_everywhere = covers_uses || Says(text, "all every");
  is_about_layout =
      Says(text, "indent* reindent* dedent tabs spacing whitespace reformat* pep8 align* blank");
  is_about_comments = Says(text,
                           "comment* uncomment* doc docs docstring* document* jsdoc javadoc "
                           "explain* typo* spell* licen* copyright translat*");
}

Instruction::Instruction(std::string_view words, std::string_view own_words)
    : Instruction(IsBlank(own_words) ? "edit" : own_words) {
  text = ReplaceInvalidUtf8(Trim(words));
}

bool Instruction::Mentions(std::string_view name) const {
  return std::ranges::find(mentions, name, &Mention::word) != mentions.end();
}

bool HasTodoMarker(std::string_view text) {
  return Says(text, "todo fixme xxx pseudocode notimplemented* unimplemented");
}

}  // namespace caret
