// agent/shadow/: work on a private view of the workspace, which ends in one change to accept.
//
// Invariant: nothing that happens in a shadow reaches the user's files, their undo history or the
// repository's index; and its changes never take back what the user has saved in the meantime.
// Held by the Shadow tests.
//
// The ordinary workbench runs in a process of its own, where an overlay covers the workspace at its
// own path. docs/shadow.md has the rest.
#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "agent/workbench.h"
#include "edit/unified.h"
#include "workspace/transaction.h"

namespace caret {

// Each is used where those before it cannot be had.
enum class ShadowKind : uint8_t {
  kOverlay,
  kCopy,           // At the workspace's own path.
  kCopyElsewhere,  // There are no namespaces, so commands run at another path.
};

struct ShadowOptions {
  WorkbenchOptions workbench;  // Its `open_index` is not used: a shadow has an index of its own.
  ShadowKind first_choice = ShadowKind::kOverlay;
  std::filesystem::path program = {};              // Caret's binary. Empty if that is this process.
  std::vector<std::filesystem::path> hidden = {};  // Folders that sandboxed commands cannot see.
  std::optional<size_t> max_run_bytes =
      {};  // Of Run()'s output. By default, as of a tool's result.
};

struct ShadowChanges {
  // For Commit(), by path. Each `before` is what the shadow saw, so a later save is merged or
  // refused there.
  std::vector<FileWrite> writes;
  std::vector<FileDiff> diffs;  // The same, to show. They may be of binary files.
  // Sentences for people, on each change that cannot be carried over: a link, a private file, a
  // file that the user saved while a command changed it.
  std::vector<std::string> left_out;
  // Ignored files and folders ("build/") that commands changed. They are not carried over either.
  std::vector<std::string> ignored;
};

struct ShadowCommandResult {
  std::optional<int> exit_status;  // None if it was ended: by `stop`, or past a limit.
  std::string output;              // As a model may see it: capped, and with secrets masked.
};

// Edits, and commands inside the sandbox, need no approval here; all else is asked as usual.
// EndRun() gives the paths of Changes(). Any thread may call any method, and any number of shadows
// may be open at once. All throw kIo if the shadow's process has died.
class Shadow : public Workbench {
 public:
  virtual ShadowKind kind() const = 0;

  // Since it was opened or reset. Linear in what has changed, with an overlay.
  virtual ShadowChanges Changes() = 0;

  // A shell command of the owner's, from the root, as run_command would run it but with no
  // question: it has the grants that stand. Throws kUnsupported where there is no sandbox, unless
  // `no_sandbox` was given.
  virtual ShadowCommandResult Run(const std::string& command, std::chrono::seconds time_limit,
                                  const std::stop_token& stop) = 0;

  // Paths are from the root, and none means no file. They throw as Workspace::Locate() does.
  virtual std::optional<std::string> Read(const std::string& path) = 0;
  virtual void Write(const std::string& path, const std::optional<std::string>& bytes,
                     std::optional<bool> executable = {}) = 0;

  // Drops every change and ends background commands. No call may be running. The tools stay valid.
  virtual void Reset() = 0;
};

// `permissions` must outlive it. Throws kBadInput for the home folder, /tmp and /, and for a
// workspace that would have to be copied and is too large.
std::unique_ptr<Shadow> OpenShadow(const ShadowOptions& options, Permissions& permissions);

}  // namespace caret
