#include "index/team/team_index.h"

#include "base/file.h"
#include "index/live_tree.h"
#include "index/local_index.h"
#include "index/team/sealed_tree.h"

namespace caret {
namespace {

void WithChunks(const TeamTask& task,
                const std::function<void(const Coverage&, VectorStore&)>& use) {
  RepositoryIndex index(IndexFolderFor(task.root), RepositoryIndex::Lifetime::kOneCommand);
  index.WithChunks(task.root, task.embedder.identity(), task.progress, task.client.stop(), use);
}

bool IfJoined(const std::filesystem::path& root, const EmbedderChoice& choice, Progress& progress,
              const std::stop_token& stop,
              const std::function<void(const TeamTask&, const TeamStanding&)>& work) {
  try {
    std::optional<Membership> membership = LoadMembership(root);
    if (!membership || choice.name.empty()) return true;
    TeamClient client(std::move(*membership), stop);
    const TeamStanding standing = client.Greet();
    const std::shared_ptr<Embedder> embedder = OpenEmbedder(choice);
    work({root, client, *embedder, progress}, standing);
    return true;
  } catch (const Error& error) {
    if (error.code() == Code::kInterrupted) throw;
    progress.Note(fmt::format("Going on without the team index: {}", error.what()));
    return false;
  }
}

}  // namespace

bool FetchTeamVectors(const std::filesystem::path& root, const EmbedderChoice& embedder,
                      Progress& progress, const std::stop_token& stop) {
  return IfJoined(
      root, embedder, progress, stop, [](const TeamTask& task, const TeamStanding& team) {
        if (const uint64_t count = FetchVectors(task, team)) {
          task.progress.Note(fmt::format("Vectors taken from the team index: {}", count));
        }
      });
}

bool PublishToTeam(const std::filesystem::path& root, const EmbedderChoice& embedder,
                   Progress& progress, const std::stop_token& stop) {
  return IfJoined(root, embedder, progress, stop, [](const TeamTask& task, const TeamStanding&) {
    if (const uint64_t count = PublishTree(task).sent_vectors) {
      task.progress.Note(fmt::format("Vectors sent to the team index: {}", count));
    }
  });
}

uint64_t FetchVectors(const TeamTask& task, const TeamStanding& team) {
  if (team.trees == 0) return 0;
  uint64_t fetched = 0;
  WithChunks(task, [&](const Coverage& words, VectorStore& vectors) {
    const bool is_newcomer = vectors.rows() == 0 || team.used_bytes == 0;
    fetched += FetchVectors(task, words, vectors);
    if (is_newcomer && fetched == 0 && SharesNoChunk(task, words, vectors)) {
      task.progress.Note(fmt::format(
          "The team index seems to have none of these chunks for {}. Members share vectors only if "
          "they use the same model; name the team's with --model.",
          task.embedder.name()));
    }
  });
  return fetched;
}

PublishReport PublishTree(const TeamTask& task) {
  PublishReport report;
  WithChunks(task, [&](const Coverage& words, VectorStore& vectors) {
    report = PublishTree(task, words, vectors);
  });
  return report;
}

std::map<std::string, AuthorAudit> AuditVectors(const TeamTask& task, size_t samples) {
  std::map<std::string, AuthorAudit> audits;
  WithChunks(task, [&](const Coverage& words, VectorStore& vectors) {
    audits = AuditVectors(task, words, vectors, samples);
  });
  return audits;
}

TeamSearchResult SearchTeam(const TeamTask& task, std::string_view query, int limit) {
  const std::filesystem::path saved_tree = TeamCacheFile(task.root, ".tree");
  CreatePrivateFolder(saved_tree.parent_path());
  const std::shared_ptr<FileTree> files = LiveTree(task.root, {.saved_tree = saved_tree}).files();
  const Snapshot tree = files->CatchUp(task.progress, task.client.stop());
  files->Save();
  return SearchTeam(task, tree, query, limit);
}

}  // namespace caret
