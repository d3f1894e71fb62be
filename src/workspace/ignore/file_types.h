// The names that -t and -T take. They and their globs are those of ripgrep 15.
#pragma once

#include <span>
#include <string_view>

namespace caret {

struct NamedFileType {
  std::string_view name;
  std::string_view globs;  // For a file's name, with one space between each two.
};

// By name.
std::span<const NamedFileType> FileTypes();

}  // namespace caret
