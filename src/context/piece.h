// context/: what goes into a prompt beside the user's own words and code.
//
// Mentions (mentions.h) and searches (gather.h) offer pieces, and pack.h fits them to a budget.
//
// Invariant: the text never takes more tokens than its budget, the same pieces give the same text,
// and nothing of a private file is in it. Held by PackProperty.* and Privacy.*.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "edit/lines.h"
#include "syntax/syntax.h"

namespace caret {

// A file, or a text that stands in a prompt as a file does: a diff, a listing, a page.
// One thread at a time.
class ContextText {
 public:
  // `title` is a file's path from the workspace's root. Texts with one title are taken to be one.
  // `text` is made valid UTF-8 with '\n' at each line's end.
  ContextText(std::string title, std::string_view text);
  // For a text that is in no programming language. `fence_label` is like "diff".
  ContextText(std::string title, std::string_view text, std::string_view fence_label);
  ContextText(const ContextText&) = delete;
  ContextText& operator=(const ContextText&) = delete;

  const std::string& title() const { return title_; }
  const std::string& text() const { return text_; }
  const Lines& lines() const { return lines_; }
  LineRange all() const { return {0, lines_.size()}; }
  const Language* language() const { return language_; }
  std::string_view fence_label() const { return fence_label_; }

  // Parsed on first use. None if the language is unknown, or the text too long to parse at once.
  const std::vector<Definition>& definitions() const;

 private:
  std::string title_;
  std::string text_;
  Lines lines_;
  const Language* language_ = nullptr;
  std::string fence_label_;
  mutable std::optional<std::vector<Definition>> definitions_;
};

using SharedText = std::shared_ptr<const ContextText>;

enum class PieceForm : uint8_t { kWhole, kOutline, kHead, kAlreadyShown, kDropped };

// Higher is kept first.
enum class PiecePriority : uint8_t {
  kRecent,
  kSimilar,
  kPossible,  // A definition of something that may be a name.
  kLikely,    // The only definition of a name in use.
  kImported,  // A definition of a name in use, in the same file or one that it imports.
  kNamed,     // A definition of a name in the user's words.
  kImplied,   // By a mention, as the files of its folder are.
  kAsked,     // By a mention.
};

inline bool IsAutomatic(PiecePriority priority) { return priority < PiecePriority::kImplied; }

// What makes a piece come and go, from the rarest event. The prompt has them in this order, so that
// the next one starts alike and the prefix cache hits.
enum class PieceChange : uint8_t { kWithMentions, kWithCode, kWithWords, kWithEachEdit };

struct ContextPiece {
  SharedText source;
  LineRange whole;
  std::vector<LineRange> outline;  // A shorter form, if there is one.
  bool outline_at_most = false;    // Whether the whole is not worth its tokens.
  bool may_cut = false;            // Whether its first lines are better than nothing.
  PiecePriority priority = PiecePriority::kAsked;
  PieceChange change = PieceChange::kWithMentions;
  std::string reason;  // For people: "@src/cart.py", "defines total".
};

// With each definition's first lines as its outline. The caller fills in the rest.
ContextPiece PieceOfFile(const SharedText& file);
// With its signature and the start of its comment, and those of its members, as its outline.
ContextPiece PieceOfDefinition(const SharedText& file, const Definition& definition);

// At any depth but inside functions. `name` is like "total", "Cart.total" or "Cart::total".
std::vector<const Definition*> DefinitionsNamed(const ContextText& file, std::string_view name);

}  // namespace caret
