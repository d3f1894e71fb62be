// The lines that use a name: grep finds the files, and their syntax leaves out comments and
// strings. It goes by spelling, so another thing of the same name counts too.
#pragma once

#include <filesystem>
#include <memory>
#include <stop_token>
#include <string>
#include <vector>

#include "index/index.h"

namespace caret {

struct ReferenceQuery {
  std::string name;  // One identifier.
  size_t limit = 100;
  std::string near;
};

struct NameReference {
  std::string path;
  int line = 0;
  std::string text;  // Of the line, as UTF-8.
};

struct NameReferences {
  // Files in a language that we parse come first, and of those the nearest.
  std::vector<NameReference> lines;
  bool is_cut_short = false;
};

// Those that hold any of `words` as a whole word, anywhere. `index` may be null.
std::vector<std::string> FilesWithWords(const std::filesystem::path& root,
                                        const std::shared_ptr<Index>& index,
                                        std::vector<std::string> words,
                                        const std::stop_token& stop);

// Definitions are among them. `index` may be null.
NameReferences FindReferences(const std::filesystem::path& root,
                              const std::shared_ptr<Index>& index, const ReferenceQuery& query,
                              const std::stop_token& stop);

}  // namespace caret
