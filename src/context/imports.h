// What a source file imports, read from its lines with no build system to ask.
#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "context/piece.h"

namespace caret {

class ImportList {
 public:
  // Linear in the file.
  explicit ImportList(const ContextText& file);

  // Whether the word is in an import statement.
  bool Names(std::string_view word) const { return words_.contains(word); }
  // What the file imports as `word`, which is usually `word`.
  std::string_view Original(std::string_view word) const;
  // Whether an import seems to name that file, or the package that is its folder.
  bool Covers(std::string_view path) const;
  // Where the imported files may be. Most do not exist.
  std::vector<std::string> Guesses() const;

 private:
  struct Import {
    std::string stem;  // Apart by '/', with no extension.
    bool from_root = false;
  };

  void ReadStatement(std::string_view statement);
  void AddPath(std::string_view path);
  void AddDotted(std::string_view name);

  std::string path_;
  std::string_view family_;
  std::vector<Import> imports_;
  std::set<std::string, std::less<>> words_;
  std::vector<std::pair<std::string, std::string>> aliases_;
};

// Languages of one family use each other's definitions: "c" for C and C++, "javascript" for that
// and TypeScript. Empty for null.
std::string_view FamilyOf(const Language* language);

}  // namespace caret
