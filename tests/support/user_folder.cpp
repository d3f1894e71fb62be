#include "support/user_folder.h"

#include <sys/fsuid.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <sstream>

#include "base/file.h"

namespace caret {

UserFolder::UserFolder()
    : root_(outer_.path() / "work"),
      home_("HOME", (outer_.path() / "home").c_str()),
      caret_home_("CARET_HOME", (outer_.path() / "home/caret").c_str()) {
  CreateFolders(root_);
  CreateFolders(outer_.path() / "home");
  std::filesystem::permissions(outer_.path(), std::filesystem::perms{0755});
}

void UserFolder::Write(const std::string& name, std::string_view content) const {
  outer_.Write("work/" + name, content);
}

void UserFolder::WriteEach(const PathList& names) const {
  for (const std::string& name : names) Write(name);
}

std::string UserFolder::Shell(const std::string& script) const {
  const std::string command = fmt::format(
      "set -e; export GIT_AUTHOR_NAME=a GIT_AUTHOR_EMAIL=a@a GIT_COMMITTER_NAME=a "
      "GIT_COMMITTER_EMAIL=a@a; exec </dev/null; cd '{}'; {}",
      root_.native(), script);
  FILE* const pipe = popen(command.c_str(), "r");
  CHECK(pipe != nullptr);
  std::string output;
  for (int byte = 0; (byte = std::fgetc(pipe)) != EOF;) output += static_cast<char>(byte);
  EXPECT_EQ(pclose(pipe), 0) << script;
  return output;
}

PathList UserFolder::ShellPaths(const std::string& script) const {
  std::istringstream output(Shell(script));
  PathList paths;
  for (std::string path; std::getline(output, path, '\0');) paths.push_back(path);
  std::ranges::sort(paths);
  return paths;
}

ObeyModes::ObeyModes() {
  constexpr uid_t kNobody = 65534;
  if (geteuid() == 0) setfsuid(kNobody);
}

ObeyModes::~ObeyModes() { setfsuid(geteuid()); }

}  // namespace caret
