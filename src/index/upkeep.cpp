#include "index/upkeep.h"

#include <fcntl.h>

#include "index/index_folder.h"

namespace caret {
namespace {

// Vectors of absent chunks are what makes a return to an old branch free, so many are kept.
constexpr uint64_t kSpareVectors = 500'000;

std::string NotedFingerprint(const std::filesystem::path& note) {
  try {
    return ReadFile(note);
  } catch (const Error&) {
    return DigestOf("").hex();
  }
}

void TidyVectors(RepositoryStores& stores, const EmbedderChoice& choice) {
  std::shared_ptr<Meanings> meanings = stores.MeaningsOf(choice);
  if (!meanings || meanings->rows() <= kSpareVectors) return;
  const Segments segments = stores.words().List();
  uint64_t chunks = 0;
  for (const auto& segment : segments) chunks += ChunkDigests(*segment).size();
  if (meanings->rows() <= 2 * chunks + kSpareVectors) return;

  std::vector<Digest> wanted;
  for (const auto& segment : segments) {
    const std::span<const Digest> keys = ChunkDigests(*segment);
    wanted.insert(wanted.end(), keys.begin(), keys.end());
  }
  meanings.reset();
  stores.CompactVectors(choice, wanted);
}

}  // namespace

void TidyIndex(RepositoryStores& stores, std::span<WorktreeIndex* const> worktrees,
               const Effort& effort) {
  std::vector<SegmentLayer*> grams;
  std::vector<SegmentLayer*> words;
  std::vector<std::pair<std::filesystem::path, std::string>> new_fingerprints;
  for (WorktreeIndex* const worktree : worktrees) {
    if (!worktree->tree().latest()) return;
    grams.push_back(&worktree->grams());
    words.push_back(&worktree->words());
    const std::string fingerprint = worktree->tree().PrivacyFingerprint().hex();
    const auto note = WorktreeFile(stores.folder(), worktree->root(), "privacy");
    if (fingerprint == NotedFingerprint(note)) continue;
    worktree->tree().CatchUp(effort);  // So that the tree is no older than the lists that were read.
    new_fingerprints.emplace_back(note, fingerprint);
  }

  // Segments know no paths, so the old versions of a file that is now private can be removed only
  // by removing all that is absent.
  const auto tidying = new_fingerprints.empty() ? SegmentLayer::Tidying::kRoutine
                                                : SegmentLayer::Tidying::kForgetTheAbsent;
  SegmentLayer::Tidy(grams, tidying, effort);
  SegmentLayer::Tidy(words, tidying, effort);
  if (tidying == SegmentLayer::Tidying::kForgetTheAbsent) {
    for (WorktreeIndex* const worktree : worktrees) worktree->tree().files()->Save();
  }
  for (WorktreeIndex* const worktree : worktrees) TidyVectors(stores, worktree->embedder());
  for (const auto& [note, fingerprint] : new_fingerprints) {
    WriteAll(OpenFile(note, O_WRONLY | O_CREAT | O_TRUNC), fingerprint, note);
  }
}

}  // namespace caret
