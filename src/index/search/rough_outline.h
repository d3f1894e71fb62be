// Outlines without a parser, in one pass over the lines of clean text.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "syntax/syntax.h"

namespace caret {

// Joined by '.', unless one is empty.
std::string DottedName(std::string_view scope, std::string_view name);

// For code that has no grammar here, or is too large for it. A definition starts at a keyword such
// as `fun` or `#define`, or at `type name(...) {`, and ends where its indentation does.
std::vector<Definition> OutlineByIndentation(std::string_view text);

// The sections of Markdown, reStructuredText and the like. They do not nest: each ends at the next
// heading, and has those above it as its scope.
std::vector<Definition> OutlineByHeadings(std::string_view text);

}  // namespace caret
