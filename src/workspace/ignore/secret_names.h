// The names under which programs keep keys and passwords. docs/files.md lists them.
#pragma once

#include <string_view>

#include "workspace/ignore/pattern_list.h"

namespace caret {

// Goes by the path alone, in any letter case. The folders above it are not themselves tried.
bool HasSecretName(std::string_view path, EntryKind kind);

}  // namespace caret
