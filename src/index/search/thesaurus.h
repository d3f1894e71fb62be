// What programmers write in code for the words that they use in a question. English only.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace caret {

// `word` is in lower case.
bool IsStopWord(std::string_view word);

// Both take and give stems, and never give `stem` itself.
std::vector<std::string> SpellingsOf(std::string_view stem);  // "cfg" and "config" for "configur".
std::vector<std::string> SynonymsOf(std::string_view stem);   // "remov" for "delet".

}  // namespace caret
