// What a user typed, as terms to seek.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "index/search/terms.h"

namespace caret {

// The words of a longer query are ignored from here on.
inline constexpr size_t kMaxQueryParts = 96;

struct TermForm {
  TermRange keys;
  float weight = 1;
};

enum class TermUse : uint8_t {
  kDefinition,  // Counts only where it is being defined.
  kCompound,    // Several parts or words as one.
  kWord,
  kStopWord,  // Counts only in a chunk that has another term.
};

// A chunk scores for the best of a term's forms that it has.
struct QueryTerm {
  std::vector<TermForm> forms;  // First the term as typed.
  float weight = 1;
  TermUse use = TermUse::kCompound;

  bool is_word() const { return use == TermUse::kWord; }
  TermKey key() const { return forms[0].keys.first; }
  // Of the best form that `other` is; else 0.
  float WeightOf(TermKey other) const;
};

struct WordQuery {
  std::vector<QueryTerm> terms;    // By use.
  std::vector<std::string> parts;  // In order.
  std::vector<TermKey> sequence;   // Their terms.
  std::string verbatim;            // Without the spaces around it.
  // If the query only names something ("Cart::total", "class Cart"): the name, and what qualifies
  // it.
  std::string sought_name;
  std::string sought_scope;
  std::vector<TermKey> quoted_names;  // KeyOfWhole() of the words that look like code.
  bool wants_tests = false;
  bool wants_examples = false;
  bool wants_prose = false;
};

WordQuery ReadQuery(std::string_view text, Lexicon& lexicon);

struct QualifiedName {
  std::string scope;  // Joined by '.'.
  std::string name;
};

// "a::B#c()" gives "a.B" and "c".
QualifiedName SplitQualifiedName(std::string_view text);

}  // namespace caret
