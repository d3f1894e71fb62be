// Sends what the server lacks, from the chunks up, and then names the new root.
#include <algorithm>
#include <unordered_map>

#include "index/search/word_index.h"
#include "index/team/sealed_tree.h"
#include "index/team/team_task.h"

namespace caret {
namespace {

constexpr size_t kPutBytes = size_t{2} << 20;
constexpr size_t kChunksAtOnce = 8192;
constexpr int kMaxRounds = 4;

// A content whose chunks all have vectors.
struct ReadyContent {
  const CoveredSegment* covered = nullptr;
  uint32_t ordinal = 0;
  std::vector<VectorRow> rows;
};

class Publisher {
 public:
  Publisher(const TeamTask& task, const Coverage& words, const VectorStore& vectors)
      : task_(task),
        words_(words),
        vectors_(vectors),
        keys_(task.KeysFor(vectors)),
        tree_name_(task.client.membership().TreeName(task.root)),
        left_out_(words.uncovered()) {
    for (const auto& covered : words.segments()) Survey(*covered);
  }

  // False if a file changed while it was being sent. It is left out of the next round.
  bool Round() {
    items_ = {};
    SealedTree tree(task_.root, words_.tree(), keys_, left_out_, task_.progress);
    const TreeComparison comparison = tree.Compare(task_.client);
    left_out_ = tree.left_out();
    if (!SendFiles(comparison.new_files)) return false;
    for (size_t i = comparison.new_folders.size(); i-- > 0;) {
      NextItem(ItemKind::kFolder).PutList(comparison.new_folders[i]);
    }
    Flush();
    report_.dropped_items = task_.client.Commit(keys_.space(), tree_name_, comparison.root);
    report_.files_left_out = left_out_.size();
    report_.files = (words_.tree() ? words_.tree()->indexed_files : 0) - left_out_.size();
    return true;
  }

  const PublishReport& report() const { return report_; }

 private:
  struct PendingFile {
    TeamToken token;
    std::vector<TeamToken> chunks;
  };

  void Survey(const CoveredSegment& covered) {
    const std::span<const Digest> digests = ChunkDigests(*covered.segment);
    for (uint32_t ordinal = 0; ordinal < covered.paths.size(); ++ordinal) {
      const std::vector<std::string>& paths = covered.paths[ordinal];
      if (paths.empty()) continue;
      const ChunkRun run = ChunksOf(*covered.segment, ordinal);
      std::vector<VectorRow> rows(run.count);
      vectors_.Find(digests.subspan(run.first, run.count), rows);
      if (std::ranges::count(rows, kNoVector) > 0) {
        left_out_.insert(paths.begin(), paths.end());
      } else {
        ready_[covered.segment->contents()[ordinal].key] = {&covered, ordinal, std::move(rows)};
      }
    }
  }

  bool SendFiles(const std::vector<SealedNode>& files) {
    const auto content_of = [&](const SealedNode& file) -> const ReadyContent& {
      return ready_.at(ContentKey(*FindFile(words_.tree(), file.path)));
    };
    uint64_t total_bytes = 0;
    for (const SealedNode& file : files) total_bytes += BytesOf(content_of(file));
    uint64_t done_bytes = 0;
    bool whole = true;
    for (const SealedNode& file : files) {
      const ReadyContent& content = content_of(file);
      if (const auto texts = task_.TextsOf(*content.covered, content.ordinal)) {
        Queue(file.entry.proof.token, *texts, content.rows);
      } else {
        left_out_.insert(file.path);
        whole = false;
      }
      if (asked_.size() >= kChunksAtOnce) SendQueued();
      done_bytes += BytesOf(content);
      task_.progress.Advance("Sending vectors to the team", done_bytes, total_bytes);
    }
    SendQueued();
    if (!whole) Flush();
    return whole;
  }

  uint64_t BytesOf(const ReadyContent& content) const {
    return content.rows.size() * keys_.space().dimensions;
  }

  void Queue(const TeamToken& file, const std::vector<std::string>& texts,
             const std::vector<VectorRow>& rows) {
    PendingFile& pending = queued_.emplace_back(PendingFile{file});
    for (size_t i = 0; i < texts.size(); ++i) {
      pending.chunks.push_back(keys_.ChunkToken(texts[i]));
      asked_.emplace(pending.chunks.back(), rows[i]);
    }
  }

  void SendQueued() {
    const auto asked = std::exchange(asked_, {});
    const std::vector<PendingFile> files = std::exchange(queued_, {});
    std::vector<Proof> proofs;
    proofs.reserve(asked.size());
    for (const auto& [token, row] : asked) proofs.push_back({ItemKind::kChunk, token});
    Flush();  // So that the server knows the chunks of the batch before.
    const std::vector<bool> known = task_.client.Known(keys_.space(), proofs);
    for (size_t i = 0; i < proofs.size(); ++i) {
      if (known[i]) continue;
      std::vector<float> values = vectors_.Read(asked.at(proofs[i].token));
      if (values.empty()) throw Error(Code::kIo, "the index's vectors were cut short; try again");
      NextItem(ItemKind::kChunk).Put(proofs[i].token).Append(keys_.Disguise(std::move(values)));
      ++report_.sent_vectors;
    }
    for (const PendingFile& file : files)
      NextItem(ItemKind::kFile).Put(file.token).PutList(file.chunks);
  }

  TeamWriter& NextItem(ItemKind kind) {
    if (items_.bytes().size() >= kPutBytes) Flush();
    return items_.Put(kind);
  }

  void Flush() {
    if (items_.bytes().empty()) return;
    task_.client.Put(keys_.space(), tree_name_, std::exchange(items_, {}).bytes());
  }

  const TeamTask& task_;
  const Coverage& words_;
  const VectorStore& vectors_;
  const TeamKeys keys_;
  const TeamToken tree_name_;
  std::set<std::string> left_out_;
  std::unordered_map<Digest, ReadyContent, DigestHash> ready_;
  std::vector<PendingFile> queued_;
  std::unordered_map<TeamToken, VectorRow, DigestHash> asked_;  // The chunks of the queued files.
  TeamWriter items_;
  PublishReport report_;
};

}  // namespace

PublishReport PublishTree(const TeamTask& task, const Coverage& words, const VectorStore& vectors) {
  Publisher publisher(task, words, vectors);
  for (int round = 0; round < kMaxRounds; ++round) {
    try {
      if (publisher.Round()) return publisher.report();
    } catch (const ItemVanished&) {
      continue;
    }
  }
  throw Error(Code::kBusy,
              "the files or the team's index kept changing during the sync; try again");
}

}  // namespace caret
