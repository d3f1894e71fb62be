#include "serve/daemon/repository_daemon.h"

#include <sys/stat.h>

#include <algorithm>
#include <mutex>
#include <set>

#include "base/environment.h"
#include "index/local_index.h"
#include "protocol/binary.h"
#include "serve/daemon/launch.h"

namespace caret {
namespace {

namespace fs = std::filesystem;
using std::chrono::milliseconds;

constexpr std::string_view kUpdate = "index/update";
constexpr std::string_view kStatus = "index/status";
constexpr std::string_view kSearch = "index/search";
constexpr std::string_view kDefinitions = "index/definitions";
constexpr std::string_view kCandidates = "index/candidates";

constexpr milliseconds kPatience(3000);
constexpr milliseconds kShortPatience(500);

// Goes with every request, so that the daemon declines what it would not do as the client would.
struct Viewpoint {
  std::string root;
  std::string root_identity;  // In a container, the same path may be another folder.
  std::string network;        // Empty if the request needs none.
};

std::string IdentityOf(const fs::path& folder) {
  struct stat status{};
  return stat(folder.c_str(), &status) == 0 ? ToBinary(status.st_dev, status.st_ino) : "";
}

class Repository : public DaemonService {
 public:
  explicit Repository(const fs::path& root)
      : index_(IndexFolderFor(root), RepositoryIndex::Lifetime::kResident) {
    try {
      Worktree(root);
    } catch (const Error&) {
      // The client that asks about it gets the error.
    }
  }

  std::optional<std::string> Answer(std::string_view method, std::string_view request,
                                    DaemonCaller& caller) override {
    const auto [from, question] = AllFromBinary<Viewpoint, std::string>(request);
    if (from.root_identity.empty() || from.root_identity != IdentityOf(from.root) ||
        (!from.network.empty() && from.network != NetworkSettingsHash())) {
      return std::nullopt;
    }
    const std::shared_ptr<Index> held = Worktree(from.root);
    Index& index = *held;
    const std::stop_token stop = caller.stop();
    if (method == kUpdate) {
      return ToBinary(index.Update(FromBinary<UpdateRequest>(question), caller, stop));
    }
    if (method == kStatus)
      return ToBinary(index.Status(FromBinary<EmbedderChoice>(question), stop));
    if (method == kSearch) {
      return ToBinary(index.Search(FromBinary<SearchQuery>(question), caller, stop));
    }
    if (method == kDefinitions) {
      return ToBinary(index.Definitions(FromBinary<SymbolQuery>(question), caller, stop));
    }
    if (method != kCandidates) return std::nullopt;
    const auto [query, scope] = AllFromBinary<RegexQuery, FileScope>(question);
    return ToBinary(index.Candidates(query, scope, stop));
  }

  Activity Tend(milliseconds /*idle_time*/) override {
    if (Holds().empty()) return Activity::kObsolete;
    return index_.busy() ? Activity::kBusy : Activity::kIdle;
  }

  std::vector<std::string> Holds() const override {
    std::unique_lock lock(mutex_);
    std::vector<std::string> roots(roots_.begin(), roots_.end());
    lock.unlock();
    std::erase_if(roots, [](const std::string& root) { return IdentityOf(root).empty(); });
    return roots;
  }

 private:
  std::shared_ptr<Index> Worktree(const std::string& root) {
    {
      const std::scoped_lock lock(mutex_);
      if (roots_.insert(root).second) {
        std::erase_if(roots_, [](const std::string& known) { return IdentityOf(known).empty(); });
      }
    }
    return index_.Worktree(root);
  }

  RepositoryIndex index_;
  mutable std::mutex mutex_;
  std::set<std::string> roots_;
};

class DaemonIndex : public Index {
 public:
  DaemonIndex(DaemonAddress address, const fs::path& root)
      : root_(root), client_(std::move(address)) {}

  bool FindRunning() { return client_.FindRunning(); }

  IndexStatus Update(const UpdateRequest& request, Progress& progress,
                     const std::stop_token& stop) override {
    const auto answer = Ask(kUpdate, ToBinary(request), request.embedder, progress, stop);
    return answer ? FromBinary<IndexStatus>(*answer) : Own().Update(request, progress, stop);
  }

  IndexStatus Status(const EmbedderChoice& embedder, const std::stop_token& stop) override {
    Progress none;
    const auto answer = Ask(kStatus, ToBinary(embedder), {}, none, stop);
    return answer ? FromBinary<IndexStatus>(*answer) : Own().Status(embedder, stop);
  }

  SearchResult Search(const SearchQuery& query, Progress& progress,
                      const std::stop_token& stop) override {
    const auto answer = Ask(kSearch, ToBinary(query), query.embedder, progress, stop);
    return answer ? FromBinary<SearchResult>(*answer) : Own().Search(query, progress, stop);
  }

  std::vector<SymbolHit> Definitions(const SymbolQuery& query, Progress& progress,
                                     const std::stop_token& stop) override {
    const auto answer = Ask(kDefinitions, ToBinary(query), {}, progress, stop);
    return answer ? FromBinary<std::vector<SymbolHit>>(*answer)
                  : Own().Definitions(query, progress, stop);
  }

  std::optional<std::vector<std::string>> Candidates(const RegexQuery& query,
                                                     const FileScope& scope,
                                                     const std::stop_token& stop) override {
    Progress none;
    const auto answer = Ask(kCandidates, ToBinary(query, scope), {}, none, stop);
    return answer ? FromBinary<std::optional<std::vector<std::string>>>(*answer)
                  : Own().Candidates(query, scope, stop);
  }

 private:
  std::optional<std::string> Ask(std::string_view method, const std::string& question,
                                 const EmbedderChoice& embedder, Progress& progress,
                                 const std::stop_token& stop) {
    const Viewpoint from = {root_, IdentityOf(root_),
                            embedder.url.empty() ? "" : NetworkSettingsHash()};
    return client_.Call(method, ToBinary(from, question), progress, stop);
  }

  Index& Own() {
    const std::scoped_lock lock(mutex_);
    if (!own_) own_ = IndexInProcess(root_);
    return *own_;
  }

  fs::path root_;
  DaemonClient client_;
  std::mutex mutex_;
  std::shared_ptr<Index> own_;
};

}  // namespace

std::unique_ptr<DaemonService> RepositoryService(const fs::path& root) {
  return std::make_unique<Repository>(root);
}

DaemonAddress RepositoryDaemonAddress(const fs::path& root) {
  // Besides the index, the places of the settings that say which files are in it.
  const std::string home = GetEnv("HOME").value_or("");
  const fs::path socket = DaemonSocketFor(
      "repository", ToBinary(IndexFolderFor(root).lexically_normal().native(), home,
                             GetEnv("XDG_CONFIG_HOME").value_or(home + "/.config"),
                             GetEnv("GIT_CONFIG_GLOBAL"), GetEnv("GIT_CONFIG_SYSTEM")));
  return {socket, [=] { return LaunchDaemon(socket, {&root.native(), 1}); }, kPatience};
}

std::shared_ptr<Index> IndexByDaemon(DaemonAddress address, const fs::path& root) {
  return std::make_shared<DaemonIndex>(std::move(address), root);
}

std::shared_ptr<Index> IndexByRunningDaemon(DaemonAddress address, const fs::path& root) {
  address.patience = kShortPatience;
  auto index = std::make_shared<DaemonIndex>(std::move(address), root);
  return index->FindRunning() ? std::move(index) : nullptr;
}

std::shared_ptr<Index> IndexInProcess(const fs::path& root) {
  return OneCommandIndex(IndexFolderFor(root), root);
}

}  // namespace caret
