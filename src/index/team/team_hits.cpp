// A search on the server, and its hits as places in the worktree.
#include <algorithm>
#include <unordered_map>

#include "index/search/chunker.h"
#include "index/search/clean_text.h"
#include "index/search/rough_outline.h"
#include "index/store/segment_store.h"
#include "index/team/sealed_tree.h"
#include "index/team/team_task.h"

namespace caret {
namespace {

// Nullopt if a name is not one that a member encrypted in that folder.
std::optional<std::string> PathOf(const SealedHit& hit, const SealedNode& proved,
                                  const TeamKeys& keys) {
  std::string path = proved.path;
  for (const std::string& sealed : hit.names) {
    const std::optional<std::string> name = keys.UnsealName(path, sealed);
    if (!name) return std::nullopt;
    path += *name + '/';
  }
  if (path.ends_with('/')) path.pop_back();
  return path;
}

// The server knows no lines and no names, so the file is cut into its chunks again.
std::vector<SearchHit> ChunksOfFile(const TeamTask& task, const Snapshot& tree,
                                    const std::string& path) {
  const FileNode* const file = FindFile(tree, path);
  if (file == nullptr || file->standing != FileStanding::kIndexed) return {};
  const std::optional<std::string> bytes = ReadContent(task.root / path, ContentKey(*file));
  if (!bytes) return {};
  std::string storage;
  const std::string_view text = CleanText(*bytes, storage);
  const FileSurvey survey = SurveyFile(file->name, text);
  std::vector<SearchHit> chunks;
  for (const TextChunk& chunk : CutIntoChunks(text, survey)) {
    SearchHit& hit =
        chunks.emplace_back(SearchHit{.path = path,
                                      .start_line = static_cast<int>(chunk.extent.begin_line + 1),
                                      .end_line = static_cast<int>(chunk.extent.end_line)});
    if (const Definition* const definition = chunk.definition) {
      hit.name = DottedName(definition->scope, definition->name);
    }
  }
  return chunks;
}

// The server has one item for all equal files, and names only one of them.
std::vector<SearchHit> WithEqualFiles(const std::vector<SearchHit>& hits, const Snapshot& tree,
                                      int limit) {
  const auto content_of = [&](const SearchHit& hit) {
    return ContentKey(*FindFile(tree, hit.path));
  };
  std::unordered_map<Digest, std::vector<std::string>, DigestHash> paths;
  for (const SearchHit& hit : hits) paths.try_emplace(content_of(hit));
  ForEachFile(tree, [&](const std::string& path, const FileNode& file) {
    if (file.standing != FileStanding::kIndexed) return;
    if (const auto found = paths.find(ContentKey(file)); found != paths.end()) {
      found->second.push_back(path);
    }
  });
  std::vector<SearchHit> all;
  for (const SearchHit& hit : hits) {
    for (const std::string& path : paths.at(content_of(hit))) {
      if (std::ssize(all) == limit) return all;
      all.emplace_back(hit).path = path;
    }
  }
  return all;
}

}  // namespace

TeamSearchResult SearchTeam(const TeamTask& task, const Snapshot& tree, std::string_view query,
                            int limit) {
  const Embeddings embedded = task.embedder.Embed({&query, 1}, TextUse::kQuery, task.client.stop());
  const TeamKeys keys(task.client.membership().secret, task.embedder.identity(),
                      embedded.dimensions);
  SealedTree sealed(task.root, tree, keys, {}, task.progress);
  const TreeComparison comparison = sealed.Compare(task.client);
  TeamSearchResult result{.files = tree ? tree->indexed_files : 0,
                          .unknown_files = comparison.new_files.size() + sealed.left_out().size()};
  std::vector<Proof> proofs;
  proofs.reserve(comparison.known.size());
  for (const SealedNode& node : comparison.known) proofs.push_back(node.entry.proof);
  const bool has_known_words = std::ranges::any_of(embedded.values, [](float v) { return v != 0; });
  if (proofs.empty() || !has_known_words) return result;

  std::map<std::string, std::vector<SearchHit>> chunks_by_path;
  for (const SealedHit& hit : task.client.Search(keys.space(), keys.Disguise(embedded.values),
                                                 std::min<uint32_t>(limit, kMaxTeamHits), proofs)) {
    if (hit.proof >= proofs.size()) continue;
    const std::optional<std::string> path = PathOf(hit, comparison.known[hit.proof], keys);
    if (!path) continue;
    const auto [entry, is_new] = chunks_by_path.try_emplace(*path);
    if (is_new) entry->second = ChunksOfFile(task, tree, *path);
    if (hit.chunk >= entry->second.size()) continue;
    result.hits.emplace_back(entry->second[hit.chunk]).score = hit.cosine;
  }
  result.hits = WithEqualFiles(result.hits, tree, limit);
  return result;
}

}  // namespace caret
