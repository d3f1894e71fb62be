#pragma once

#include <string>
#include <string_view>

#include "cli/terminal.h"

namespace caret {

// As StripControls(), with each tab as two spaces and each newline as "?".
inline std::string OnOneLine(std::string_view text) {
  std::string line;
  for (const char byte : StripControls(text)) {
    if (byte == '\t') {
      line += "  ";
    } else {
      line += byte == '\n' ? '?' : byte;
    }
  }
  return line;
}

}  // namespace caret
