// What the worktrees of one repository share. Any thread may use it.
#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include "index/embedder_wishes.h"
#include "index/meanings.h"
#include "index/store/segment_store.h"
#include "models/embedder_choice.h"

namespace caret {

using EmbedderOpener = std::function<std::shared_ptr<Embedder>(const EmbedderChoice&)>;

class RepositoryStores {
 public:
  RepositoryStores(std::filesystem::path folder, EmbedderOpener open_embedder);

  const std::filesystem::path& folder() const { return folder_; }
  bool exists() const {
    std::error_code ignored;
    return std::filesystem::exists(folder_, ignored);
  }
  std::filesystem::path vector_folder() const { return folder_ / "vectors"; }
  SegmentStore& grams() { return grams_; }
  SegmentStore& words() { return words_; }

  EmbedderWishes& wishes() { return wishes_; }

  // Null for no model. The last few stay open, for as long as nobody else touches their files.
  std::shared_ptr<Meanings> MeaningsOf(const EmbedderChoice& choice);

  // Drops that embedder's vectors but the `wanted`. False if anyone is using them just now.
  bool CompactVectors(const EmbedderChoice& choice, std::span<const Digest> wanted);

 private:
  std::filesystem::path folder_;
  EmbedderOpener open_embedder_;
  SegmentStore grams_;
  SegmentStore words_;
  EmbedderWishes wishes_;

  std::mutex mutex_;
  std::vector<std::pair<EmbedderChoice, std::shared_ptr<Meanings>>> open_;  // Last used last.
};

}  // namespace caret
