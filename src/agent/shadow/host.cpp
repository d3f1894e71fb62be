#include "agent/shadow/host.h"

#include <fcntl.h>
#include <sys/mount.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>

#include "agent/commands/command_grants.h"
#include "agent/commands/command_shell.h"
#include "agent/shadow/own_index.h"
#include "agent/shadow/relay.h"
#include "base/interrupt.h"
#include "protocol/binary.h"
#include "sandbox/overlay/ledger.h"
#include "sandbox/overlay/mounts.h"

namespace caret {
namespace {

namespace fs = std::filesystem;

class ShadowHost {
 public:
  void Listen() { link_.Listen(); }

  // Ends all that was started.
  void Close() {
    workbench_.reset();
    shell_.reset();
    closer_ = {};
  }

 private:
  // For as long as something may write. The ledger catches up when nothing else does.
  class Writing {
   public:
    explicit Writing(ShadowHost& host) : host_(host) {
      const std::lock_guard lock(host_.mutex_);
      if (host_.writers_ == 0) host_.ledger_->CatchUp();
      ++host_.writers_;
    }
    Writing(const Writing&) = delete;
    Writing& operator=(const Writing&) = delete;
    ~Writing() {
      const std::lock_guard lock(host_.mutex_);
      try {
        if (--host_.writers_ == 0) host_.ledger_->CatchUp();
      } catch (const Error&) {  // The next call tries again, and reports it.
      }
    }

    void Wrote(const ChangedFile& change) const {
      const std::lock_guard lock(host_.mutex_);
      host_.ledger_->Written(change.path, change.before);
    }

   private:
    ShadowHost& host_;
  };

  std::string Answer(ShadowVerb verb, std::string_view bytes, const std::stop_token& stop,
                     const ShadowLink::OnOutput& output) {
    switch (verb) {
      case ShadowVerb::kOpen:
        return Open(FromBinary<ShadowOpening>(bytes));
      case ShadowVerb::kBeginRun:
        workbench_->BeginRun(std::string(bytes));
        return "";
      case ShadowVerb::kEndRun:
        workbench_->EndRun();
        return "";
      case ShadowVerb::kBeginTurn:
        workbench_->BeginTurn();
        return "";
      case ShadowVerb::kNoteShown: {
        const auto [path, unix_ms] = AllFromBinary<std::string, int64_t>(bytes);
        Look();
        workbench_->NoteShown(path, unix_ms);
        return "";
      }
      case ShadowVerb::kCall: {
        const auto [number, id, text] = AllFromBinary<size_t, std::string, std::string>(bytes);
        return ToBinary(Call(workbench_->tools()[number], {id, ToolArguments(text), stop, output}));
      }
      case ShadowVerb::kRun: {
        const auto [command, seconds] = AllFromBinary<std::string, int64_t>(bytes);
        return ToBinary(Run(command, seconds, stop));
      }
      case ShadowVerb::kRead:
        Look();
        return ToBinary(BytesAt(workspace_->Locate(bytes)));
      case ShadowVerb::kWrite:
        std::apply(
            std::bind_front(&ShadowHost::Write, this),
            AllFromBinary<std::string, std::optional<std::string>, std::optional<bool>>(bytes));
        return "";
      case ShadowVerb::kChanges: {
        const std::lock_guard lock(mutex_);
        return ToBinary(ledger_->Changes());
      }
      default:
        Reset();
        return "";
    }
  }

  ShadowKind MakeLayer(const ShadowOpening& opening) {
    if (opening.first_choice == ShadowKind::kCopyElsewhere) {
      layer_ = CopyElsewhere(opening.root, opening.store);
      return ShadowKind::kCopyElsewhere;
    }
    // Nothing of this history is wanted later, so it need not wait for the disk.
    CreateFolders(HistoryRoot());
    Mount("tmpfs", HistoryRoot(), "tmpfs", MS_NOSUID | MS_NODEV, "mode=700");
    try {
      if (opening.first_choice == ShadowKind::kOverlay) {
        layer_ = MountOverlay(opening.root, opening.store);
        return ShadowKind::kOverlay;
      }
    } catch (const Error& error) {
      if (error.code() != Code::kUnsupported) throw;
    }
    layer_ = MountCopy(opening.root, opening.store);
    return ShadowKind::kCopy;
  }

  std::string Open(const ShadowOpening& opening) {
    const ShadowKind kind = MakeLayer(opening);
    // An index tidies the folders beside its own.
    index_ = BorrowingIndex(opening.index_folder, fs::path(opening.store) / "indexes" / "own",
                            layer_->view());
    options_ = {.folder = layer_->view(),
                .open_index = [this] { return index_; },
                .embedder = opening.embedder,
                .no_sandbox = opening.no_sandbox,
                .check_edits = opening.check_edits,
                .max_result_bytes = opening.max_result_bytes};
    options_.checkpoints = false;
    max_run_bytes_ = opening.max_run_bytes;
    Begin();
    return ToBinary(kind, DescribeTools(*workbench_));
  }

  void Begin() {
    ledger_.emplace(*layer_);
    workspace_.emplace(layer_->view());
    shell_ = std::make_unique<CommandShell>(layer_->view());
    workbench_ = OpenWorkbench(options_, permissions_);
  }

  void Reset() {
    // A sandbox is slow to go, but it keeps the overlay that it had, and cannot touch the next.
    if (layer_->is_live() && !options_.no_sandbox && !permissions_.may_run_outside()) {
      closer_ =
          std::jthread([workbench = std::move(workbench_), shell = std::move(shell_)]() mutable {
            workbench.reset();
            shell.reset();
          });
    } else {
      Close();
    }
    const std::lock_guard lock(mutex_);
    layer_->Reset();
    Begin();
  }

  // A copy never shows what the user saves, and catching up with one takes a walk.
  void Look() {
    const std::lock_guard lock(mutex_);
    if (writers_ == 0 && layer_->is_live()) ledger_->CatchUp();
  }

  ToolResult Call(const Tool& tool, const ToolRun& run) {
    if (tool.kind == ToolKind::kRead || tool.kind == ToolKind::kSearch) Look();
    if (tool.kind != ToolKind::kEdit && tool.kind != ToolKind::kDelete &&
        tool.kind != ToolKind::kCommand) {
      return tool.run(run);
    }
    const Writing writing(*this);
    ToolResult result = tool.run(run);
    for (const ChangedFile& change : result.changes) writing.Wrote(change);
    return result;
  }

  ShadowCommandResult Run(const std::string& command, int64_t seconds,
                          const std::stop_token& stop) {
    const Writing writing(*this);
    const std::lock_guard one_command(shell_mutex_);
    CommandAsker asker(permissions_);  // Outside a call it asks nobody.
    CommandGrants grants(asker, command, {});
    const auto running = shell_->Start({.text = command,
                                        .outside = options_.no_sandbox,
                                        .max_output_bytes = max_run_bytes_,
                                        .network = grants.Rules(),
                                        .variables = permissions_.Standing(GrantKind::kVariable)});
    running->Await({std::chrono::seconds(seconds), stop});
    const ProcessEnd end = running->Finish();
    const bool has_exited = end.cause == ProcessEnd::Cause::kExited;
    return {has_exited ? std::optional(end.exit_status) : std::nullopt, running->TakeOutput()};
  }

  static std::optional<std::string> BytesAt(const WorkspacePath& path) {
    std::error_code missing;
    if (!fs::exists(path.absolute(), missing)) return std::nullopt;
    return ReadBytes(path);
  }

  void Write(const std::string& name, const std::optional<std::string>& bytes,
             std::optional<bool> executable) {
    const Writing writing(*this);
    const WorkspacePath path = workspace_->Locate(name);
    const FileWrite write{path, BytesAt(path), bytes, {}, executable};
    if (!write.before && !write.after) return;
    if (!Commit(*workspace_, std::span(&write, 1), {"write"}).conflicts.empty()) {
      throw Error(Code::kBusy, "{} is being changed by something else", name);
    }
    writing.Wrote({path.relative(), write.before});
  }

  ShadowLink link_{kShadowSocketNumber, std::bind_front(&ShadowHost::Answer, this)};
  OwnersPermissions permissions_{link_};
  std::unique_ptr<WritableLayer> layer_;
  std::shared_ptr<Index> index_;
  WorkbenchOptions options_;
  size_t max_run_bytes_ = 0;
  std::optional<Workspace> workspace_;
  std::unique_ptr<Workbench> workbench_;
  std::mutex shell_mutex_;
  std::unique_ptr<CommandShell> shell_;  // For the owner's commands.
  std::jthread closer_;

  std::mutex mutex_;  // For these two and the layer.
  std::optional<ChangeLedger> ledger_;
  int writers_ = 0;
};

}  // namespace

int HostShadow() {
  for (const int number : {kShadowSocketNumber, kShadowLockNumber, kShadowProgramNumber}) {
    if (fcntl(number, F_SETFD, FD_CLOEXEC) != 0) return 2;
  }
  ShelveCapabilities();
  CatchInterrupts();
  ShadowHost host;
  host.Listen();
  host.Close();
  std::_Exit(0);  // The index is about to go, so it need not tidy itself.
}

}  // namespace caret
