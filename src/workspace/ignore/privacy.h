// The files that go into no index, result or prompt: secrets, known by their names, and whatever
// a .caretignore or .cursorignore lists.
#pragma once

#include <filesystem>
#include <memory>
#include <string_view>

namespace caret {

class RuleBook;

// Reads each folder's lists when it first needs them, and keeps them: make one for each request.
// Any thread may call it.
class PrivateFiles {
 public:
  // Reads nothing yet. `root` has no links in it.
  explicit PrivateFiles(std::filesystem::path root);
  PrivateFiles(PrivateFiles&&) noexcept;
  ~PrivateFiles();

  // Whether the file or folder is private, lies in a folder that is, or leads to such a place
  // through links. It need not exist. `path` is from the root, or absolute.
  bool Contains(std::string_view path) const;

 private:
  std::unique_ptr<RuleBook> rules_;
};

}  // namespace caret
