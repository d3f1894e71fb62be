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

// The file is this line, the hash of the model's URL (which may be empty), q for quantized or f,
// and the spec.
constexpr std::string_view kVersionLine = "caret embedder 1\n";
constexpr size_t kNoteHashDigits = 32;
constexpr size_t kMaxNoteBytes = 1 << 16;

struct EmbedderNote {
  std::string url_hash;
  std::string spec;  // Empty for the usual model.
  bool quantized = true;

  bool operator==(const EmbedderNote&) const = default;
};

fs::path NotePath(const fs::path& root) { return IndexFolderFor(root) / "embedder"; }

std::optional<EmbedderNote> ReadNote(const fs::path& root) {
  std::string text;
  try {
    text = ReadFile(NotePath(root), kMaxNoteBytes);
  } catch (const Error&) {
    return std::nullopt;
  }
  const size_t spec_at = kVersionLine.size() + kNoteHashDigits + 1;
  if (!text.starts_with(kVersionLine) || text.size() < spec_at) return std::nullopt;
  return EmbedderNote{text.substr(kVersionLine.size(), kNoteHashDigits), text.substr(spec_at),
                      text[spec_at - 1] != 'f'};
}

// A query is still worth an answer by words if the model that was noted is no longer to be had.
EmbedderChoice Recall(const EmbedderNote& note, Progress& progress) {
  std::string problem;
  try {
    EmbedderChoice choice =
        note.spec.empty() ? EmbedderAtHand() : ChooseEmbedder(note.spec, progress);
    choice.quantized = note.quantized;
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

// In a temporary folder, which goes when the index does.
std::shared_ptr<Index> ScratchIndex(const fs::path& root) {
  std::string folder = fs::path(GetEnv("TMPDIR").value_or("/tmp")) / "caret-index-XXXXXX";
  if (mkdtemp(folder.data()) == nullptr) throw SystemError("create", folder);
  std::shared_ptr<Index> index = OneCommandIndex(fs::path(folder) / "index", root);
  return {index.get(), [index, folder](Index*) mutable {
            index.reset();
            std::error_code ignored;
            fs::remove_all(folder, ignored);
          }};
}

void WriteNote(const fs::path& root, const std::optional<EmbedderNote>& note) {
  const fs::path path = NotePath(root);
  if (std::error_code missing; !note) {
    fs::remove(path, missing);
    return;
  }
  try {
    CreateFolders(path.parent_path());
    AtomicFile file(path, 0600);
    file.Write(fmt::format("{}{}{}{}", kVersionLine, note->url_hash, note->quantized ? 'q' : 'f',
                           note->spec));
    file.Commit();
  } catch (const Error& error) {
    WriteToStandardError(StripControls(
        fmt::format("caret: later searches will need --model too: {}\n", error.what())));
  }
}

}  // namespace

std::shared_ptr<Index> OpenIndex(const fs::path& root) {
  try {
    ClaimIndexFolder(IndexFolderFor(root), root);
  } catch (const Error& error) {
    WriteToStandardError(
        StripControls(fmt::format("caret: indexing for this command only: {}\n", error.what())));
    return ScratchIndex(root);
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

std::function<void()> RememberEmbedder(const fs::path& root, const std::string& flag,
                                       const EmbedderChoice& chosen) {
  const bool is_path = !flag.empty() && !chosen.path.empty() && !flag.starts_with("hf:");
  std::optional<EmbedderNote> note;
  if (!flag.empty() || !chosen.quantized) {
    note = {ContentHash(chosen.url), is_path ? chosen.path : flag, chosen.quantized};
  }
  const std::optional<EmbedderNote> old = ReadNote(root);
  if (note != old) WriteNote(root, note);
  return [root, old] { WriteNote(root, old); };
}

}  // namespace caret
