// Small changes of the kind that a programmer makes by mistake.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "syntax/syntax.h"

namespace caret {

struct Mutation {
  size_t begin_byte = 0;
  size_t end_byte = 0;
  std::string text;

  std::string AppliedTo(std::string_view original) const {
    return std::string(original).replace(begin_byte, end_byte - begin_byte, text);
  }
};

// Another operator, number, truth value or jump; swapped arguments; a lost negation or statement.
// None touches a comment, a string, an import or an assertion. One may fail to compile, or change
// nothing that the code does. Empty past the limits of a parse.
std::vector<Mutation> MutationsOf(const Language& language, std::string_view text);

}  // namespace caret
