#include "index/upkeep.h"

#include <fcntl.h>

#include <algorithm>

#include "base/hash.h"
#include "index/index_folder.h"

namespace caret {
namespace {

// Vectors of absent chunks are what makes a return to an old branch free, so many are kept.
constexpr uint64_t kSpareVectors = 500'000;

// The fingerprint of the privacy lists that something was last cleaned for.
class PrivacyNote {
 public:
  explicit PrivacyNote(std::filesystem::path path) : path_(std::move(path)) {}

  std::optional<std::string> Read() const {
    try {
      return ReadFile(path_);
    } catch (const Error&) {
      return std::nullopt;
    }
  }
  void Write(std::string_view fingerprint) const {
    CreateFolders(path_.parent_path());
    WriteAll(OpenFile(path_, O_WRONLY | O_CREAT | O_TRUNC), fingerprint, path_);
  }

 private:
  std::filesystem::path path_;
};

void TidyVectors(RepositoryStores& stores, const EmbedderChoice& choice,
                 const std::string& fingerprint) {
  std::shared_ptr<Meanings> meanings = stores.MeaningsOf(choice);
  if (!meanings) return;
  const PrivacyNote note(stores.folder() / "cleaned" /
                         ContentHash(meanings->embedder()->identity()));
  const std::optional<std::string> noted = note.Read();
  if (!noted) note.Write(fingerprint);
  const bool is_clean = noted.value_or(fingerprint) == fingerprint;
  if (is_clean && meanings->rows() <= kSpareVectors) return;

  const Segments segments = stores.words().List();
  uint64_t chunks = 0;
  for (const auto& segment : segments) chunks += ChunkDigests(*segment).size();
  if (is_clean && meanings->rows() <= 2 * chunks + kSpareVectors) return;

  std::vector<Digest> wanted;
  for (const auto& segment : segments) {
    const std::span<const Digest> keys = ChunkDigests(*segment);
    wanted.insert(wanted.end(), keys.begin(), keys.end());
  }
  meanings.reset();
  if (stores.CompactVectors(choice, wanted)) note.Write(fingerprint);
}

}  // namespace

void TidyIndex(RepositoryStores& stores, std::span<const std::shared_ptr<WorktreeIndex>> worktrees,
               const Effort& effort) {
  const PrivacyNote shared_note(stores.folder() / "cleaned/segments");
  std::string newest = shared_note.Read().value_or(ContentHash(""));
  std::vector<SegmentLayer*> grams;
  std::vector<SegmentLayer*> words;
  std::vector<std::pair<PrivacyNote, std::string>> new_notes;
  auto tidying = SegmentLayer::Tidying::kRoutine;
  for (const auto& worktree : worktrees) {
    if (!worktree->tree().latest()) return;
    grams.push_back(&worktree->grams());
    words.push_back(&worktree->words());
    const std::string fingerprint = worktree->tree().PrivacyFingerprint().hex();
    const PrivacyNote note(WorktreeFile(stores.folder(), worktree->root(), "cleaned"));
    const std::optional<std::string> noted = note.Read();
    if (noted == fingerprint) continue;
    new_notes.emplace_back(note, fingerprint);
    if (!noted && fingerprint == newest) continue;  // A new worktree, like the last.
    worktree->tree().CatchUp(effort);  // So that the tree is no older than the lists that we read.
    worktree->tree().files()->Save();
    // Segments know no paths, so the old versions of a file that is now private can be removed only
    // by removing all that is absent.
    tidying = SegmentLayer::Tidying::kForgetTheAbsent;
    newest = fingerprint;
  }

  SegmentLayer::Tidy(grams, tidying, effort);
  SegmentLayer::Tidy(words, tidying, effort);
  if (tidying == SegmentLayer::Tidying::kForgetTheAbsent) shared_note.Write(newest);
  for (const auto& [note, fingerprint] : new_notes) note.Write(fingerprint);

  // Only the segments tell which vectors are wanted.
  if (std::ranges::any_of(words, [](SegmentLayer* layer) { return layer->MissingBytes() > 0; }))
    return;
  if (!worktrees.empty()) TidyVectors(stores, stores.wishes().current(), newest);
}

}  // namespace caret
