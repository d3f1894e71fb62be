// A user's machine in small, for tests of which files are seen.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "support/support.h"

namespace caret {

using PathList = std::vector<std::string>;

// A workspace in a folder of its own, and beside it a home with no settings of git's or ours.
class UserFolder {
 public:
  UserFolder();

  const std::filesystem::path& root() const { return root_; }

  // `name` is from the root. The home is "../home", and CARET_HOME is "../home/caret".
  void Write(const std::string& name, std::string_view content = "text\n") const;
  void WriteEach(const PathList& names) const;

  // Runs a shell script in the root, expects it to succeed, and returns what it printed.
  std::string Shell(const std::string& script) const;
  // The paths that it printed with a NUL after each, sorted.
  PathList ShellPaths(const std::string& script) const;

 private:
  TempFolder outer_;
  std::filesystem::path root_;
  ScopedEnv home_;
  ScopedEnv caret_home_;
  ScopedEnv xdg_{"XDG_CONFIG_HOME", nullptr};
  ScopedEnv git_global_{"GIT_CONFIG_GLOBAL", nullptr};
  ScopedEnv git_system_{"GIT_CONFIG_SYSTEM", "/dev/null"};
  ScopedEnv git_folder_{"GIT_DIR", nullptr};
  ScopedEnv ripgrep_{"RIPGREP_CONFIG_PATH", nullptr};
};

// Until the end of the scope, modes hold for this thread and those that it starts, even as root.
class ObeyModes {
 public:
  ObeyModes();
  ObeyModes(const ObeyModes&) = delete;
  ObeyModes& operator=(const ObeyModes&) = delete;
  ~ObeyModes();
};

}  // namespace caret
