// Turns the mentions in the user's words into pieces. docs/context.md gives the forms.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "context/changes.h"
#include "context/definitions.h"
#include "context/docs/library.h"

namespace caret {

inline constexpr size_t kMaxMentions = 64;

// Each function is called only if a mention needs it.
struct MentionSources {
  // `surely` is false for a word that may be plain text, such as a decorator.
  std::function<std::vector<FoundDefinition>(const std::string& name, bool surely)> definitions;
  std::function<WorkingDiff(const std::string& revision)> diff;
  std::function<std::vector<std::string>()> docs_names;
  // `name` is empty for all.
  std::function<std::vector<DocsHit>(const std::string& query, const std::string& name)> docs;
};

struct ResolvedMentions {
  std::string words;      // For the model: each mention as the title of what it brought.
  std::string own_words;  // Without those of files, folders, diffs and docs.
  std::vector<ContextPiece> pieces;
  std::vector<std::string> notes;  // For the user.
};

// A word that only may be a mention, and names nothing, stays as it is. Throws kBadInput, naming
// the mention, for one that is not found, ambiguous, private, binary or outside the workspace.
ResolvedMentions ResolveMentions(std::string_view words, ContextFiles& files,
                                 const MentionSources& sources);

}  // namespace caret
