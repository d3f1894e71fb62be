#include "index/repository_stores.h"

#include <algorithm>

#include "index/grep/gram_index.h"

namespace caret {

RepositoryStores::RepositoryStores(std::filesystem::path folder, EmbedderOpener open_embedder)
    : folder_(std::move(folder)),
      open_embedder_(std::move(open_embedder)),
      grams_(folder_, GramSegmentKind()),
      words_(folder_, WordSegmentKind()) {}

std::shared_ptr<Meanings> RepositoryStores::MeaningsOf(const EmbedderChoice& choice) {
  constexpr size_t kMostOpen = 3;
  if (choice.name.empty()) return nullptr;
  const std::lock_guard lock(mutex_);
  const auto known =
      std::ranges::find(open_, choice, [](const auto& entry) { return entry.first; });
  if (known != open_.end()) {
    std::rotate(known, known + 1, open_.end());
    std::shared_ptr<Meanings>& meanings = open_.back().second;
    if (meanings->IsDisturbed())
      meanings = std::make_shared<Meanings>(meanings->embedder(), vector_folder());
  } else {
    open_.emplace_back(choice, std::make_shared<Meanings>(open_embedder_(choice), vector_folder()));
    if (open_.size() > kMostOpen) open_.erase(open_.begin());
  }
  return open_.back().second;
}

bool RepositoryStores::CompactVectors(const EmbedderChoice& choice,
                                      std::span<const Digest> wanted) {
  const std::string identity = MeaningsOf(choice)->embedder()->identity();
  {
    const std::lock_guard lock(mutex_);
    std::erase_if(open_, [&](const auto& entry) { return entry.first == choice; });
  }
  return VectorStore::Compact(vector_folder(), identity, wanted);
}

}  // namespace caret
