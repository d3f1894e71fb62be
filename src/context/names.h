// The names whose definitions might help with some code and with what the user says of it.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "context/imports.h"

namespace caret {

struct NameInUse {
  std::string name;
  bool in_words = false;  // The user says it.
  bool in_code = false;
  bool is_sure = false;    // It is called, or spelt as no plain word is.
  bool is_member = false;  // It only ever follows a dot or an arrow.
};

// At most 48, the sure ones first. Keywords, built-in names and what the code binds for
// itself are left out. Linear in both texts.
std::vector<NameInUse> NamesInUse(std::string_view code, std::string_view words,
                                  const ImportList& imports);

}  // namespace caret
