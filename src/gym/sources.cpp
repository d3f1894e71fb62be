#include "gym/sources.h"

#include <re2/re2.h>

#include <algorithm>

#include "agent/shadow/project_tests.h"
#include "base/path_exists.h"
#include "base/utf8.h"

namespace caret {
namespace {

constexpr size_t kMaxQuarryFileBytes = 500'000;

size_t CountSyntaxErrors(const Language& language, std::string_view text) {
  const auto errors = SyntaxErrors(language, text);
  return errors ? errors->size() : SIZE_MAX;
}

}  // namespace

bool IsOwnSourcePath(const std::string& path) {
  static const RE2 kNotOurs(
      R"((?:^|/)(?:\.|(?:vendor|third_party|node_modules|site-packages)/|setup\.py$))"
      R"(|\.(?:min|config)\.\w+$)");
  return LanguageFor(path, "") != nullptr && !RE2::PartialMatch(path, kNotOurs);
}

bool IsInNestedRepository(const std::filesystem::path& root, const std::string& path) {
  for (std::filesystem::path folder = path; !(folder = folder.parent_path()).empty();) {
    if (PathExists(root / folder / ".git")) return true;
  }
  return false;
}

const Language* LanguageOfOwnSource(const std::string& path, std::string_view bytes) {
  static const RE2 kGenerated(R"(@generated|DO NOT EDIT)");
  const bool is_fit = bytes.size() <= kMaxQuarryFileBytes &&
                      !RE2::PartialMatch(std::string(bytes.substr(0, 500)), kGenerated);
  return is_fit ? LanguageFor(path, bytes) : nullptr;
}

Quarry::Quarry(Gym& gym, const GymTask& blank, uint64_t seed)
    : gym_(gym), blank_(blank), seed_(seed) {
  const std::shared_ptr<const Ground> ground = gym.GroundOf(blank.snapshot);
  std::multimap<Digest, std::string> shuffled;
  for (const auto& [path, file] : ground->files) {
    if (IsOwnSourcePath(path) && !IsTestPath(path)) shuffled.emplace(DigestOf(path, seed), path);
  }
  for (auto& [order, path] : shuffled) paths_.push_back(std::move(path));
}

std::optional<Quarry::File> Quarry::Read(const std::string& path) const {
  std::optional<FileVersion> file = gym_.Original(blank_, path);
  const Language* language = file ? LanguageOfOwnSource(path, file->bytes) : nullptr;
  if (!file || language == nullptr) return std::nullopt;
  // The history of a repository within this one would not be hidden.
  if (IsInNestedRepository(root(), path)) return std::nullopt;
  return File{std::move(file->bytes), language};
}

bool Quarry::Admits(const FileTexts& files) const {
  const auto is_fit = [&](const FileTexts::value_type& each) {
    const auto& [path, text] = each;
    const std::optional<File> sound = Read(path);
    if (!sound || sound->text == text) return false;
    const FileDiff diff = {FileVersion{path, sound->text}, FileVersion{path, text}};
    return IsHeldOut(path) == IsHeldOut(files.begin()->first) &&
           WithOriginalTests(diff, blank_.tests.command) == text && IsValidUtf8(Patch(diff)) &&
           CountSyntaxErrors(*sound->language, text) <=
               CountSyntaxErrors(*sound->language, sound->text);
  };
  return !files.empty() && std::ranges::all_of(files, is_fit);
}

std::vector<Definition> FunctionsIn(const Quarry::File& file) {
  std::vector<Definition> functions;
  auto unseen = Outline(*file.language, file.text).value_or(std::vector<Definition>());
  while (!unseen.empty()) {
    Definition one = std::move(unseen.back());
    unseen.pop_back();
    if (one.kind != DefinitionKind::kFunction && one.kind != DefinitionKind::kMethod) {
      std::ranges::move(one.children, std::back_inserter(unseen));
    } else if (one.has_body) {
      functions.push_back(std::move(one));
    }
  }
  return functions;
}

}  // namespace caret
