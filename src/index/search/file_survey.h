// What sort of text a file holds, and what it defines.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "syntax/syntax.h"

namespace caret {

enum class TextSort : uint8_t {
  kCode,
  kProse,  // Its outline is of sections.
  kOther,  // Settings, markup and whatever else.
  kBulk,   // Minified code, large data and tables of macros. It is not parsed.
};

struct FileSurvey {
  TextSort sort = TextSort::kOther;
  bool generated = false;  // By its own first lines.
  std::vector<Definition> outline;
};

// `text` is clean. Only the name's extension matters, or the whole name if it has none.
FileSurvey SurveyFile(std::string_view file_name, std::string_view text);

}  // namespace caret
