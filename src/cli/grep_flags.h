// The arguments of caret grep, which are read as ripgrep reads them and not by Command: a value or
// a pattern may be empty or start with a dash, and of two flags that clash the later counts.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "index/grep/grep.h"

namespace caret {

enum class GrepMode : uint8_t {
  kLines,
  kJson,
  kCountLines,
  kCountMatches,
  kFilesWith,
  kFilesWithout,
  kFiles,
  kTypes,
  kHelp,
};

struct GrepFlags {
  GrepRequest request;             // Less its root, its paths and its filter's folder.
  std::vector<std::string> paths;  // As they were typed.
  GrepMode mode = GrepMode::kLines;
  bool quiet = false;
  bool only_matching = false;
  bool each_match = false;  // A line is printed once for each match in it.
  bool columns = false;
  bool null_after_path = false;
  bool sorted = false;
  bool no_messages = false;
  bool no_index = false;
  // Unset, these follow from the paths and from where the output goes.
  std::optional<bool> with_path;
  std::optional<bool> heading;
  std::optional<bool> color;
};

// Throws kBadInput. It reads the files of -f, and changes folder for a -C that names one.
GrepFlags ReadGrepFlags(std::span<char* const> words);

std::string GrepHelp();

}  // namespace caret
