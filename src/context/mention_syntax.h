// Finds what may be mentions in the user's words. docs/context.md gives the forms.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "edit/lines.h"

namespace caret {

// kBare is a file, a folder, a symbol or plain text, by what there is.
enum class MentionKind : uint8_t { kBare, kFile, kFolder, kSymbol, kDiff, kDocs };

struct WrittenMention {
  size_t begin = 0;  // Of the '@'.
  size_t end = 0;
  MentionKind kind = MentionKind::kBare;
  std::string name;  // Without quotes or lines. May be empty unless it is bare.
  std::optional<LineRange> lines;
  bool is_quoted = false;   // `@"a b.py"`
  bool is_spaced = false;   // `@file a.py`, whose second word may be no name at all.
  bool is_in_code = false;  // After a backtick or a quote, where '@' is often just '@'.
};

// In order. None starts inside a word or a fenced block. Linear in the text.
std::vector<WrittenMention> FindWrittenMentions(std::string_view text);

}  // namespace caret
