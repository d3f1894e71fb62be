// Finds where names are defined.
//
// The index only says which files to look in. Each is read through ContextFiles and parsed, so
// unsaved buffers count, and a stale index cannot bring in the wrong lines.
#pragma once

#include <span>
#include <stop_token>
#include <string>
#include <vector>

#include "context/files.h"
#include "index/index.h"

namespace caret {

struct FoundDefinition {
  SharedText file;
  const Definition* definition = nullptr;  // Lives as long as `file`.
};

struct DefinitionSearch {
  std::vector<std::string> names;
  std::string near;                 // A file.
  std::vector<std::string> first;   // Files to look in before any others. They need not exist.
  std::vector<std::string> others;  // And these after those that the index names.
  Index* index = nullptr;
  std::string_view family;  // Only files of this language family, unless it is empty.
  size_t most_parsed_bytes = 0;
};

// For each name in turn; nearer files come first. If the index fails or `stop` is set, the answer
// is from the files alone.
std::vector<std::vector<FoundDefinition>> FindDefinitions(ContextFiles& files,
                                                          DefinitionSearch search,
                                                          const std::stop_token& stop);

}  // namespace caret
