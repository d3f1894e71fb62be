#include "serve/daemon/repository_daemon.h"

#include "protocol/binary.h"
#include "serve/daemon/control.h"
#include "serve/daemon/hosted_daemon.h"

namespace caret {
namespace {

class RepositoryDaemonTest : public DaemonFixture {
 protected:
  std::shared_ptr<Index> Open() { return IndexByDaemon(daemon.address(), root); }

  TempFolder workspace;
  std::filesystem::path root =
      canonical(workspace.Write("caf\xe9.py", "def subtotal(items):\n    return sum(items)\n"))
          .parent_path();
  std::unique_ptr<DaemonService> service = RepositoryService(root);
  HostedDaemon daemon{*service};
  Progress progress;
};

TEST_F(RepositoryDaemonTest, AnswersAsThisProcessWould) {
  const auto answers = [&](Index& index) {
    const IndexStatus status = index.Update({}, progress, {});
    const SearchResult found = index.Search({"subtotal"}, progress, {});
    EXPECT_EQ(found.hits.at(0).path, "caf\xe9.py");
    return ToBinary(status.files, index.Status({}, {}).chunks, found,
                    index.Definitions({{"subtotal"}}, progress, {}));
  };
  const std::string by_daemon = answers(*Open());
  EXPECT_EQ(by_daemon, answers(*IndexInProcess(root)));
  EXPECT_EQ(Open()->Candidates({{"subtotal"}}, {}, {}), std::vector<std::string>{"caf\xe9.py"});
  EXPECT_EQ(RunningDaemons().at(0).status.requests, 5);
}

TEST_F(RepositoryDaemonTest, ABadPatternIsTheClientsError) {
  Open()->Update({}, progress, {});
  EXPECT_TRUE(Fails([&] { Open()->Candidates({{"("}}, {}, {}); }, Code::kBadInput, ""));
}

TEST_F(RepositoryDaemonTest, OnlyARunningOneIsFound) {
  EXPECT_EQ(IndexByRunningDaemon(daemon.address(), root), nullptr);
  EXPECT_EQ(daemon.launches, 0);
  Open()->Status({}, {});
  EXPECT_NE(IndexByRunningDaemon(daemon.address(), root), nullptr);
}

TEST_F(RepositoryDaemonTest, LeavesWithItsWorkspace) {
  Open()->Update({}, progress, {});
  remove_all(root);
  daemon.AwaitEnd();
  EXPECT_TRUE(DaemonSockets().empty());
}

}  // namespace
}  // namespace caret
