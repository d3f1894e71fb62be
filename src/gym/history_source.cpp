// Real bugs: a small commit that says it fixes something is taken back, and its tests are left in.
#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/path_exists.h"
#include "edit/diff.h"
#include "gym/sources.h"
#include "workspace/guarded_git.h"
#include "workspace/merge_texts.h"

namespace caret {
namespace {

constexpr size_t kMaxFixFiles = 3;
constexpr size_t kMaxFixLines = 80;  // Removed and added.
constexpr size_t kMaxFixBlobBytes = 1'000'000;

class HistoryProposer : public TaskProposer {
 public:
  HistoryProposer(const Quarry& quarry, std::stop_token stop)
      : quarry_(quarry),
        stop_(std::move(stop)),
        paths_(quarry.paths().begin(), quarry.paths().end()) {
    if (!PathExists(quarry.root() / ".git")) {
      throw Error(Code::kBadInput, "{} is not a git repository, so it has no history",
                  quarry.root().native());
    }
    const std::string log =
        Git().Output({"rev-list", "--no-merges", "--min-parents=1", "--max-count=2000", "-i", "-E",
                      "--grep=fix|bug|crash|regress|correct|wrong|broke", "HEAD", "--"});
    for (const std::string_view line : SplitLines(log)) commits_.emplace_back(Trim(line));
    std::ranges::sort(commits_, {}, [&](const auto& id) { return DigestOf(id, quarry.seed()); });
  }

  std::optional<TaskProposal> Next() override {
    while (!commits_.empty()) {
      FileTexts files = Without(commits_.back());
      commits_.pop_back();
      if (!files.empty()) return TaskProposal{std::move(files)};
    }
    return std::nullopt;
  }

 private:
  GuardedGit Git() const { return {quarry_.root(), std::chrono::minutes(2), stop_}; }

  // Empty if the commit is too large, or later ones have changed the same lines.
  FileTexts Without(const std::string& commit) const {
    const GuardedGit git = Git();
    const std::vector<std::string> changed = SplitAtNuls(git.Output(
        {"diff-tree", "-r", "-z", "--no-commit-id", "--name-only", "--diff-filter=M", commit}));
    FileTexts files;
    size_t lines = 0;
    for (const std::string& path : changed) {
      const std::optional<Quarry::File> now =
          paths_.contains(path) ? quarry_.Read(path) : std::nullopt;
      if (!now) continue;
      if (files.size() == kMaxFixFiles || path.find('\n') != path.npos) return {};
      const auto blobs =
          git.ReadBlobs({fmt::format("{}^:{}", commit, path), fmt::format("{}:{}", commit, path)},
                        kMaxFixBlobBytes);
      const std::optional<std::string>& broken = blobs[0];
      const std::optional<std::string>& fixed = blobs[1];
      if (!broken || !fixed) return {};
      for (const Change& change : DiffLines(SplitLines(*broken), SplitLines(*fixed))) {
        lines += change.before.size() + change.after.size();
      }
      std::optional<std::string> text = MergeTexts(*fixed, now->text, *broken);
      if (!text || lines > kMaxFixLines) return {};
      files[path] = std::move(*text);
    }
    return files;
  }

  const Quarry& quarry_;
  const std::stop_token stop_;
  const std::set<std::string> paths_;
  std::vector<std::string> commits_;
};

}  // namespace

std::unique_ptr<TaskProposer> ProposeRevertedFixes(const Quarry& quarry,
                                                   const std::stop_token& stop) {
  return std::make_unique<HistoryProposer>(quarry, stop);
}

}  // namespace caret
