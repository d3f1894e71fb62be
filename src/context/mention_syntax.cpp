#include "context/mention_syntax.h"

#include <algorithm>
#include <array>

#include "base/ascii.h"
#include "base/utf8.h"
#include "edit/words.h"

namespace caret {
namespace {

constexpr std::string_view kOpeners = " \t\r\n([{,;:\"'`";
constexpr std::string_view kEnders = " \t\r\n,;\"'`";
constexpr std::string_view kPunctuation = ".:!?)]}>";
// Of three bytes each. No space need follow them.
constexpr std::string_view kWideEnders = "。，、；：！？（）「」『』【】《》“”‘’…—";
constexpr auto kKeywords =
    std::to_array<std::pair<std::string_view, MentionKind>>({{"file", MentionKind::kFile},
                                                             {"folder", MentionKind::kFolder},
                                                             {"symbol", MentionKind::kSymbol},
                                                             {"diff", MentionKind::kDiff},
                                                             {"docs", MentionKind::kDocs}});

bool IsOneOf(char byte, std::string_view bytes) { return bytes.find(byte) < bytes.size(); }

// Whether a character of three bytes, as in scripts that have no spaces, ends before `at`.
bool FollowsWideCharacter(std::string_view text, size_t at) {
  return at >= 3 && Utf8CharacterBytes(text.substr(at - 3)) == 3;
}

bool EndsWord(std::string_view text, size_t at) {
  return IsOneOf(text[at], kEnders) || (text[at] == '@' && FollowsWideCharacter(text, at)) ||
         (Utf8CharacterBytes(text.substr(at)) == 3 &&
          kWideEnders.find(text.substr(at, 3)) < kWideEnders.size());
}

// "10", "10-20", "10:20" or "L10-L20". The range may be empty or start at line 0.
std::optional<LineRange> ReadLines(std::string_view text) {
  const size_t separator = text.find_first_of(":-");
  const auto first = ParseUnsigned(Strip(text.substr(0, separator), "L", ""));
  const auto last =
      separator < text.size() ? ParseUnsigned(Strip(text.substr(separator + 1), "L", "")) : first;
  if (!first || !last) return std::nullopt;
  return *first == 0 || *last < *first ? LineRange() : LineRange{*first - 1, *last};
}

size_t EndOfWord(std::string_view text, size_t begin) {
  size_t end = begin;
  while (end < text.size() && !EndsWord(text, end)) {
    end += text.substr(end).starts_with("\\ ") ? 2 : 1;
  }
  return begin + Strip(text.substr(begin, end - begin), "", kPunctuation).size();
}

// Reads the name that starts at `begin`, and its lines.
void ReadName(std::string_view text, size_t begin, WrittenMention& mention) {
  const std::string_view rest = text.substr(begin, text.find('\n', begin) - begin);
  const size_t close = !rest.empty() && IsOneOf(rest[0], "\"'`") && !mention.is_in_code
                           ? rest.find(rest[0], 1)
                           : std::string_view::npos;
  mention.is_quoted = close < rest.size();
  const size_t word_begin = mention.is_quoted ? begin + close + 1 : begin;
  mention.end = EndOfWord(text, word_begin);
  std::string_view word = text.substr(word_begin, mention.end - word_begin);
  const size_t mark = word.find_first_of(":#");
  if (mark < word.size() && mention.kind <= MentionKind::kFile) {
    mention.lines = ReadLines(word.substr(mark + 1));
    if (mention.lines) word = word.substr(0, mark);
  }
  if (mention.is_quoted) {
    mention.name = rest.substr(1, close - 1);
    if (!mention.lines) mention.end = word_begin;
    return;
  }
  for (size_t i = 0; i < word.size(); ++i) {
    if (!word.substr(i).starts_with("\\ ")) mention.name += word[i];
  }
}

WrittenMention ReadMention(std::string_view text, size_t at) {
  WrittenMention mention{.begin = at, .is_in_code = at > 0 && IsOneOf(text[at - 1], "\"'`")};
  const std::string_view rest = text.substr(at + 1);
  for (const auto& [keyword, kind] : kKeywords) {
    if (!rest.starts_with(keyword)) continue;
    const size_t end = at + 1 + keyword.size();
    const std::string_view after = text.substr(end);
    const bool has_name = after.size() > 1 && after[0] == ':' && !IsOneOf(after[1], " \t\r\n:");
    if (!has_name && EndOfWord(text, end) != end) break;
    mention.kind = kind;
    mention.end = end;
    mention.is_spaced =
        after.starts_with(' ') && !after.starts_with(" @") && kind != MentionKind::kDiff;
    if (has_name || mention.is_spaced) ReadName(text, end + 1, mention);
    return mention;
  }
  ReadName(text, at + 1, mention);
  return mention;
}

}  // namespace

std::vector<WrittenMention> FindWrittenMentions(std::string_view text) {
  std::vector<WrittenMention> mentions;
  bool in_fence = false;
  for (size_t at = 0; at < text.size(); ++at) {
    if (text.substr(at).starts_with("```") && (at == 0 || text[at - 1] != '`'))
      in_fence = !in_fence;
    if (in_fence || text[at] != '@') continue;
    if (at > 0 && !IsOneOf(text[at - 1], kOpeners) && !FollowsWideCharacter(text, at)) continue;
    WrittenMention mention = ReadMention(text, at);
    if (mention.kind == MentionKind::kBare && mention.name.empty()) continue;
    at = mention.end - 1;
    mentions.push_back(std::move(mention));
  }
  return mentions;
}

}  // namespace caret
