// What the node types of one tree-sitter grammar mean to an outline. Private to syntax/.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "syntax/syntax.h"

struct TSLanguage;

namespace caret {

// When a node of a rule's type counts as a definition. Unless said, it must also have a name.
enum class When : uint8_t {
  kAlways,
  kEvenUnnamed,
  kWithBody,      // `struct S {}`, but not `struct S* p`.
  kNotLocal,      // Outside functions, or where it is given one of the grammar's `values`.
  kGivenValue,    // Only where it is given one of those: `exports.f = () => {}`.
  kWrapped,       // Directly inside one of the `wrappers`, even unnamed: `export default () => {}`.
  kUntilFileEnd,  // Always, and its name qualifies all that follows: C#'s `namespace N;`.
};

struct Rule {
  std::string_view types;
  DefinitionKind kind;
  When when = When::kAlways;
};

// Each string is a list of node types, parted by spaces.
struct Grammar {
  const TSLanguage* (*load)();
  std::span<const Rule> definitions;
  // What a name becomes when it is given a value, or a type, of this sort.
  std::span<const Rule> values;
  // Nodes that belong to the one definition with which they end, as `export` does.
  std::string_view wrappers;
  std::string_view decorators;
  // Nodes other than functions whose variables are local.
  std::string_view closures;
  bool has_docstrings = false;
  bool has_preprocessor = false;
};

// Whether `word` is in a list parted by spaces.
bool ListHas(std::string_view list, std::string_view word);

}  // namespace caret
