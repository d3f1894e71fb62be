// What can be told from an instruction without a model. Names, quotations and numbers work in any
// language; the other cues are English, and without them the cautious reading is taken.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "edit/lines.h"

namespace caret {

inline constexpr size_t kMaxInstructionBytes = 16'000;

// A word that may be a name in the file.
struct Mention {
  // From the least likely to be what the user wants changed, to the most.
  enum class Role : uint8_t {
    kTool,   // "use `parse`", "like parse"
    kWord,   // "parse", which may be plain English
    kName,   // "parse_args", "parse()", "`parse`", "the parse function"
    kPlace,  // "in parse"
  };

  std::string word;
  Role role = Role::kWord;
  bool looks_like_code = false;
};

struct Instruction {
  // Throws kBadInput if `words` is blank or too long.
  explicit Instruction(std::string_view words);
  // For the model to read `words`, while the cues come from `own_words`, which may be blank.
  Instruction(std::string_view words, std::string_view own_words);

  bool Mentions(std::string_view name) const;

  std::string text;
  std::vector<Mention> mentions;
  std::vector<std::string> quotations;
  std::vector<std::string> topics;  // Stems, less those that any instruction might have.
  std::vector<LineRange> lines;     // "line 7", "lines 3 to 9"

  bool removes = false;
  bool merges = false;    // One definition may vanish into another.
  bool reshapes = false;  // The code may take quite another form.
  bool shortens = false;  // And little of the old form may be left.
  bool adds_definition = false;
  bool renames = false;
  bool covers_uses = false;  // Of a name, besides its definition.
  bool applies_everywhere = false;
  bool is_about_layout = false;
  bool is_about_comments = false;
  bool is_about_todos = false;
};

// TODO, FIXME and the like.
bool HasTodoMarker(std::string_view text);

}  // namespace caret
