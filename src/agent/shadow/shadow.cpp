#include "agent/shadow/shadow.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <future>

#include "agent/shadow/carry_over.h"
#include "agent/shadow/host.h"
#include "agent/shadow/relay.h"
#include "base/environment.h"
#include "base/os/process.h"
#include "index/index_folder.h"
#include "protocol/binary.h"
#include "sandbox/overlay/mounts.h"
#include "sandbox/scratch_folder.h"
#include "workspace/roots.h"

namespace caret {
namespace {

namespace fs = std::filesystem;

constexpr std::chrono::seconds kClosingPatience(10);

// A `caret` that a command runs there must neither start a daemon that sees the overlay, nor add to
// the user's history.
std::vector<std::string> HostEnvironment(const fs::path& store, std::span<const fs::path> hidden) {
  std::string hiding = "CARET_SANDBOX_HIDE=" + GetEnv("CARET_SANDBOX_HIDE").value_or("");
  for (const fs::path& folder : hidden) {
    if (folder.native().find(':') != std::string::npos) {
      throw Error(Code::kBadInput, "{} cannot be hidden, as its path has a colon", folder.native());
    }
    hiding += ':' + folder.native();
  }
  std::vector<std::string> variables = {"CARET_DAEMON=off", "CARET_SHADOW=" + store.native(),
                                        hiding};
  for (char** each = environ; *each != nullptr; ++each) {
    const std::string_view variable = *each;
    if (variable.starts_with("CARET_DAEMON=") || variable.starts_with("CARET_SHADOW=") ||
        variable.starts_with("CARET_SANDBOX_HIDE=")) {
      continue;
    }
    // The process starts in another folder.
    constexpr std::string_view kHome = "CARET_HOME=";
    const bool is_home = variable.starts_with(kHome) && variable != kHome;
    variables.push_back(
        is_home ? fmt::format("{}{}", kHome, fs::absolute(variable.substr(kHome.size())).native())
                : std::string(variable));
  }
  return variables;
}

// It ends when we close our end of its socket, as dying does.
class HostProcess {
 public:
  HostProcess(std::vector<std::string> words, const ShadowOptions& options,
              const ScratchFolder& store, const ShadowLink::Answerer& answerer) {
    int ends[2] = {-1, -1};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
      throw SystemError("make a socket for", "a shadow");
    }
    socket_ = Descriptor(ends[0]);
    const Descriptor its_socket(ends[1]);
    const Descriptor nothing = OpenFile("/dev/null", O_RDWR);
    const Descriptor binary =
        OpenFile(options.program.empty() ? kOwnExecutable : options.program, O_RDONLY);
    std::array<int, 6> descriptors = {nothing.get(), nothing.get(), nothing.get()};
    descriptors[kShadowSocketNumber] = its_socket.get();
    descriptors[kShadowLockNumber] = store.lock().get();
    descriptors[kShadowProgramNumber] = binary.get();
    words.push_back(fmt::format("/proc/self/fd/{}", kShadowProgramNumber));
    words.emplace_back(kShadowHostArgument);
    StartDetached(std::move(words), HostEnvironment(store.path(), options.hidden), descriptors);
    link_.emplace(socket_.get(), answerer);
    listening_ = std::async(std::launch::async, [this] { link_->Listen(); });
  }
  HostProcess(const HostProcess&) = delete;
  HostProcess& operator=(const HostProcess&) = delete;

  ~HostProcess() {
    shutdown(socket_.get(), SHUT_WR);
    listening_.wait_for(kClosingPatience);
    shutdown(socket_.get(), SHUT_RD);
  }

  ShadowLink& link() { return *link_; }

 private:
  Descriptor socket_;
  std::optional<ShadowLink> link_;
  std::future<void> listening_;
};

class HostedShadow : public Shadow {
 public:
  HostedShadow(const ShadowOptions& options, Workspace workspace, Permissions& permissions)
      : workspace_(std::move(workspace)), permissions_(permissions), store_(workspace_.root()) {
    if (options.first_choice != ShadowKind::kCopyElsewhere) {
      try {
        Open(options, OwnMountsPrefix(workspace_.root()), options.first_choice);
        return;
      } catch (const Error& error) {
        if (error.code() == Code::kBadInput) throw;
      }
    }
    Open(options, {}, ShadowKind::kCopyElsewhere);
  }

  ShadowKind kind() const override { return kind_; }
  std::span<const Tool> tools() const override { return tools_; }

  void BeginRun(const std::string& title) override { Ask(ShadowVerb::kBeginRun, title); }

  RunChanges EndRun() override {
    RunChanges changes;
    try {
      Ask(ShadowVerb::kEndRun);
      for (const FileWrite& write : Changes().writes)
        changes.paths.push_back(write.path.relative());
    } catch (const Error&) {  // The run must end in any case. The owner's Changes() reports it.
    }
    return changes;
  }

  void BeginTurn() override { Ask(ShadowVerb::kBeginTurn); }

  void NoteShown(const std::string& path, int64_t unix_ms) override {
    Ask(ShadowVerb::kNoteShown, ToBinary(path, unix_ms));
  }

  ShadowChanges Changes() override {
    return CarryOver(FromBinary<LayerChanges>(Ask(ShadowVerb::kChanges)), workspace_);
  }

  ShadowCommandResult Run(const std::string& command, std::chrono::seconds time_limit,
                          const std::stop_token& stop) override {
    return FromBinary<ShadowCommandResult>(
        host_->link().Ask(ShadowVerb::kRun, ToBinary(command, int64_t{time_limit.count()}), stop));
  }

  std::optional<std::string> Read(const std::string& path) override {
    return FromBinary<std::optional<std::string>>(Ask(ShadowVerb::kRead, path));
  }

  void Write(const std::string& path, const std::optional<std::string>& bytes,
             std::optional<bool> executable) override {
    Ask(ShadowVerb::kWrite, ToBinary(path, bytes, executable));
  }

  void Reset() override { Ask(ShadowVerb::kReset); }

 private:
  std::string Ask(ShadowVerb verb, std::string bytes = {}) {
    return host_->link().Ask(verb, std::move(bytes));
  }

  void Open(const ShadowOptions& options, std::vector<std::string> prefix, ShadowKind choice) {
    host_.emplace(std::move(prefix), options, store_,
                  std::bind_front(AnswerAsOwner, std::ref(permissions_)));
    const WorkbenchOptions& workbench = options.workbench;
    const ShadowOpening opening{
        .root = workspace_.root(),
        .store = store_.path(),
        .index_folder = fs::absolute(IndexFolderFor(workspace_.root())),
        .first_choice = choice,
        .embedder = workbench.embedder,
        .no_sandbox = workbench.no_sandbox,
        .check_edits = workbench.check_edits,
        .max_result_bytes = workbench.max_result_bytes,
        .max_run_bytes = options.max_run_bytes.value_or(workbench.max_result_bytes)};
    auto [kind, tools] = AllFromBinary<ShadowKind, std::vector<ShadowTool>>(
        Ask(ShadowVerb::kOpen, ToBinary(opening)));
    kind_ = kind;
    tools_ = RelayedTools(host_->link(), std::move(tools));
  }

  const Workspace workspace_;
  Permissions& permissions_;
  ScratchFolder store_;
  std::optional<HostProcess> host_;
  ShadowKind kind_ = ShadowKind::kOverlay;
  std::vector<Tool> tools_;
};

}  // namespace

std::unique_ptr<Shadow> OpenShadow(const ShadowOptions& options, Permissions& permissions) {
  const Workspace found(options.workbench.folder, options.workbench.on_recovery);
  if (IsCommonGround(found.root())) {
    throw Error(Code::kBadInput, "a shadow cannot cover all of {}; work in a project's folder",
                found.root().native());
  }
  return std::make_unique<HostedShadow>(options, Workspace(found.root()), permissions);
}

}  // namespace caret
