#include "workspace/ignore/git_folders.h"

#include <string>
#include <string_view>

#include "base/ascii.h"
#include "base/environment.h"
#include "base/error.h"
#include "edit/lines.h"
#include "workspace/ignore/small_file.h"

namespace caret {
namespace {

namespace fs = std::filesystem;

// git and ripgrep both go on without a file that they cannot read.
std::string ReadOrEmpty(const fs::path& path) {
  try {
    return ReadSmallFile(path);
  } catch (const Error&) {
    return {};
  }
}

std::string FirstLine(const fs::path& path) {
  const std::string text = ReadOrEmpty(path);
  return std::string(TrimAscii(std::string_view(text).substr(0, text.find('\n'))));
}

// Empty if there is no home.
fs::path XdgGitFile(const char* name) {
  if (const auto folder = GetEnv("XDG_CONFIG_HOME")) return fs::path(*folder) / "git" / name;
  if (const auto home = GetEnv("HOME")) return fs::path(*home) / ".config/git" / name;
  return {};
}

// Like ripgrep, takes the first such line in any section, and follows no [include].
std::string ExcludesFileIn(std::string_view settings) {
  for (const std::string_view line : SplitLines(settings)) {
    const size_t equals = line.find('=');
    if (equals == std::string_view::npos) continue;
    if (AsciiLower(TrimAscii(line.substr(0, equals))) != "excludesfile") continue;
    std::string_view value = TrimAscii(line.substr(equals + 1));
    if (value.starts_with('"')) value.remove_prefix(1);
    if (value.ends_with('"')) value.remove_suffix(1);
    if (!IsBlank(value)) return std::string(TrimAscii(value));
  }
  return {};
}

}  // namespace

fs::path OwnGitFolder(const fs::path& worktree) {
  constexpr std::string_view kPointer = "gitdir: ";
  const std::string line = FirstLine(worktree / ".git");
  return worktree / (line.starts_with(kPointer) ? line.substr(kPointer.size()) : ".git");
}

std::optional<fs::path> CommonGitFolder(const fs::path& worktree) {
  const fs::path own = OwnGitFolder(worktree);
  std::error_code error;
  fs::path common = fs::canonical(own / FirstLine(own / "commondir"), error);
  if (error || !fs::is_directory(common, error)) return std::nullopt;
  return common;
}

std::vector<fs::path> GitSettingsFiles() {
  std::vector<fs::path> files;
  if (const auto chosen = GetEnv("GIT_CONFIG_GLOBAL")) files.emplace_back(*chosen);
  if (const auto home = GetEnv("HOME")) files.push_back(fs::path(*home) / ".gitconfig");
  if (fs::path xdg = XdgGitFile("config"); !xdg.empty()) files.push_back(std::move(xdg));
  files.emplace_back(GetEnv("GIT_CONFIG_SYSTEM").value_or("/etc/gitconfig"));
  return files;
}

fs::path GlobalIgnoreFile() {
  for (const fs::path& settings : GitSettingsFiles()) {
    const std::string named = ExcludesFileIn(ReadOrEmpty(settings));
    if (!named.empty()) return GetEnv("HOME") ? ExpandHome(named) : fs::path(named);
  }
  return XdgGitFile("ignore");
}

}  // namespace caret
