// Small models that are shown a definition for reference tend to write it out again.
#pragma once

#include <string>
#include <string_view>

#include "rewrite/instruction.h"
#include "rewrite/source.h"

namespace caret {

// `answer` less the definitions that `reference` has and `original` has not, unless the instruction
// asks for a copy.
std::string WithoutBorrowed(const std::string& answer, const Source& original,
                            std::string_view reference, const Instruction& instruction);

}  // namespace caret
