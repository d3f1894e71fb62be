#include "cli/open_index.h"

#include <cstdlib>
#include <optional>

#include "base/environment.h"
#include "base/error.h"
#include "base/file.h"
#include "base/hash.h"
#include "cli/terminal.h"
#include "cli/terminal_progress.h"
#include "index/local_index.h"
#include "serve/daemon/launch.h"
#include "serve/daemon/repository_daemon.h"

namespace caret {
namespace {

namespace fs = std::filesystem;

// The file is this line, the hash of the model's URL (which may be empty), a newline, and the spec.
constexpr std::string_view kVersionLine = "caret embedder 1\n";
constexpr size_t kHashDigits = 32;
constexpr size_t kMaxNoteBytes = 1 << 16;

struct EmbedderNote {
  std::string url_hash;
  std::string spec;
};

fs::path NotePath(const fs::path& root) { return IndexFolderFor(root) / "embedder"; }

std::optional<EmbedderNote> ReadNote(const fs::path& root) {
  std::string text;
  try {
    text = ReadFile(NotePath(root), kMaxNoteBytes);
  } catch (const Error&) {
    return std::nullopt;
  }
  const size_t spec_at = kVersionLine.size() + kHashDigits + 1;
  if (!text.starts_with(kVersionLine) || text.size() <= spec_at) return std::nullopt;
  return EmbedderNote{text.substr(kVersionLine.size(), kHashDigits), text.substr(spec_at)};
}

// A query is still worth an answer by words if the model that was noted is no longer to be had.
EmbedderChoice Recall(const EmbedderNote& note, Progress& progress) {
  std::string problem;
  try {
    EmbedderChoice choice = ChooseEmbedder(note.spec, progress);
    // A variable that has changed must not send the code to a server that nobody chose for it.
    if (ContentHash(choice.url) == note.url_hash) return choice;
    problem = "its server is not the one that was used then";
  } catch (const Error& error) {
    if (error.code() == Code::kInterrupted) throw;
    problem = error.what();
  }
  progress.Note(fmt::format(
      "Doing without {}, which 'caret index' was given: {}. To choose again: caret index --model",
      note.spec, problem));
  return {};
}

// An index that lasts for one command, in a temporary folder.
class ScratchIndex {
 public:
  ScratchIndex() {
    std::string pattern = fs::path(GetEnv("TMPDIR").value_or("/tmp")) / "caret-index-XXXXXX";
    if (mkdtemp(pattern.data()) == nullptr) throw SystemError("create", pattern);
    folder_ = pattern;
    repository_.emplace(folder_ / "index", RepositoryIndex::Lifetime::kOneCommand);
  }
  ~ScratchIndex() {
    repository_.reset();
    std::error_code ignored;
    fs::remove_all(folder_, ignored);
  }

  Index& Worktree(const fs::path& root) { return repository_->Worktree(root); }

 private:
  fs::path folder_;
  std::optional<RepositoryIndex> repository_;
};

}  // namespace

std::shared_ptr<Index> OpenIndex(const fs::path& root) {
  try {
    ClaimIndexFolder(IndexFolderFor(root), root);
  } catch (const Error& error) {
    WriteToStandardError(
        StripControls(fmt::format("caret: indexing for this command only: {}\n", error.what())));
    const auto scratch = std::make_shared<ScratchIndex>();
    return {scratch, &scratch->Worktree(root)};
  }
  return DaemonsWanted() ? IndexByDaemon(RepositoryDaemonAddress(root), root)
                         : IndexInProcess(root);
}

std::shared_ptr<Index> OpenRunningIndex(const fs::path& root) {
  if (!DaemonsWanted()) return nullptr;
  const DaemonAddress address = RepositoryDaemonAddress(root);
  if (std::shared_ptr<Index> index = IndexByRunningDaemon(address, root)) return index;
  std::error_code error;
  try {
    if (fs::exists(root / ".git", error) || fs::exists(IndexFolderFor(root), error))
      address.launch();
  } catch (const Error&) {
    // The next command does without, as this one does.
  }
  return nullptr;
}

EmbedderChoice EmbedderForQuery(const fs::path& root, const std::string& flag) {
  TerminalProgress progress;
  if (!flag.empty()) return ChooseEmbedder(flag, progress);
  const std::optional<EmbedderNote> note = ReadNote(root);
  return note ? Recall(*note, progress) : EmbedderAtHand();
}

void RememberEmbedder(const fs::path& root, const std::string& flag, const EmbedderChoice& chosen) {
  const fs::path path = NotePath(root);
  if (flag.empty()) {
    std::error_code missing;
    fs::remove(path, missing);
    return;
  }
  const bool is_path = !chosen.path.empty() && !flag.starts_with("hf:");
  const EmbedderNote note = {ContentHash(chosen.url), is_path ? chosen.path : flag};
  const std::optional<EmbedderNote> old = ReadNote(root);
  if (old && old->spec == note.spec && old->url_hash == note.url_hash) return;
  try {
    CreateFolders(path.parent_path());
    AtomicFile file(path, 0600);
    file.Write(fmt::format("{}{}\n{}", kVersionLine, note.url_hash, note.spec));
    file.Commit();
  } catch (const Error& error) {
    WriteToStandardError(StripControls(
        fmt::format("caret: later searches will need --model too: {}\n", error.what())));
  }
}

}  // namespace caret
