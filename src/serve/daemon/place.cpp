#include "serve/daemon/place.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <fstream>

#include "base/environment.h"
#include "base/error.h"
#include "base/hash.h"
#include "base/os/process.h"

namespace caret {
namespace {

namespace fs = std::filesystem;

constexpr int kSocketFlags = SOCK_NONBLOCK | SOCK_CLOEXEC;

fs::path LockFor(fs::path socket) { return socket.replace_extension(".lock"); }

// Holds nothing, with the reason in errno, unless the folder is ours and closed to others.
Descriptor OpenPrivateFolder(const fs::path& path) {
  Descriptor folder(open(path.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
  struct stat status{};
  if (!folder || fstat(folder.get(), &status) != 0) return Descriptor();
  if (status.st_uid == geteuid() && (status.st_mode & 077) != 0) {
    fchmod(folder.get(), 0700);
    fstat(folder.get(), &status);  // Some file systems accept any mode, and keep none.
  }
  if (status.st_uid == geteuid() && (status.st_mode & 077) == 0) return folder;
  errno = EACCES;
  return Descriptor();
}

// connect() or bind(). An address holds about 100 bytes, so a longer path goes by way of `folder`.
template <class Call>
bool CallAt(Call call, const Descriptor& endpoint, const Descriptor& folder, const fs::path& path) {
  sockaddr_un address{.sun_family = AF_UNIX};
  const std::string name =
      path.native().size() < sizeof address.sun_path
          ? path.native()
          : fmt::format("/proc/self/fd/{}/{}", folder.get(), path.filename().native());
  name.copy(address.sun_path, sizeof address.sun_path - 1);
  return call(endpoint.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0;
}

Descriptor IfOwnUser(Descriptor connection) {
  const std::optional<SocketPeer> peer = PeerOf(connection.get());
  return peer && peer->user == geteuid() ? std::move(connection) : Descriptor();
}

bool IsAt(const Descriptor& file, const fs::path& path) {
  struct stat held{};
  struct stat named{};
  return fstat(file.get(), &held) == 0 && stat(path.c_str(), &named) == 0 &&
         held.st_dev == named.st_dev && held.st_ino == named.st_ino;
}

}  // namespace

fs::path DaemonFolder() {
  if (GetEnv("CARET_HOME")) return ConfigFolder() / "run";
  // After su or sudo, the variable may still name another user's folder.
  const fs::path runtime = GetEnv("XDG_RUNTIME_DIR").value_or("");
  struct stat status{};
  const bool usable = runtime.is_absolute() && stat(runtime.c_str(), &status) == 0 &&
                      S_ISDIR(status.st_mode) && status.st_uid == geteuid();
  return usable ? runtime / "caret" : StateFolder() / "run";
}

bool IsAnothersFolder(const fs::path& folder) {
  return !OpenPrivateFolder(folder) && errno != ENOENT;
}

fs::path DaemonSocketFor(std::string_view kind, std::string_view circumstances) {
  utsname machine{};  // Machines may share a home folder.
  uname(&machine);
  const std::string hash = ContentHash(fmt::format("{} {}", &machine.nodename[0], circumstances));
  return DaemonFolder() / fmt::format("{}-{:.16}.sock", kind, hash);
}

std::vector<fs::path> DaemonSockets() {
  std::vector<fs::path> sockets;
  std::error_code error;
  for (fs::directory_iterator at(DaemonFolder(), error), end; at != end; at.increment(error)) {
    if (at->path().extension() == ".sock") sockets.push_back(at->path());
  }
  std::ranges::sort(sockets);
  return sockets;
}

Descriptor ConnectToDaemon(const fs::path& socket) {
  const Descriptor folder = OpenPrivateFolder(socket.parent_path());
  if (!folder) return Descriptor();
  Descriptor connection(::socket(AF_UNIX, SOCK_STREAM | kSocketFlags, 0));
  if (!connection || !CallAt(connect, connection, folder, socket)) return Descriptor();
  return IfOwnUser(std::move(connection));
}

Descriptor AcceptOwnUser(const Descriptor& listener) {
  return IfOwnUser(Descriptor(accept4(listener.get(), nullptr, nullptr, kSocketFlags)));
}

std::optional<DaemonClaim> ClaimDaemonSocket(const fs::path& socket) {
  const fs::path folder_path = socket.parent_path();
  CreateFolders(folder_path.parent_path());
  mkdir(folder_path.c_str(), 0700);
  const Descriptor folder = OpenPrivateFolder(folder_path);
  if (!folder) throw SystemError("have to ourselves", folder_path.native());

  const fs::path lock_path = LockFor(socket);
  Descriptor lock = OpenFile(lock_path, O_RDWR | O_CREAT | O_NOFOLLOW, 0600);
  if (flock(lock.get(), LOCK_EX | LOCK_NB) != 0) {
    if (errno == EWOULDBLOCK) return std::nullopt;
    throw SystemError("lock", lock_path.native());
  }
  if (!IsAt(lock, lock_path)) return std::nullopt;  // Its last holder removed it meanwhile.

  unlink(socket.c_str());
  Descriptor listener(::socket(AF_UNIX, SOCK_STREAM | kSocketFlags, 0));
  if (!listener || !CallAt(bind, listener, folder, socket) || chmod(socket.c_str(), 0600) != 0 ||
      listen(listener.get(), SOMAXCONN) != 0) {
    throw SystemError("listen on", socket.native());
  }
  return DaemonClaim{std::move(lock), std::move(listener)};
}

void AdoptClaim(const DaemonClaim& claim) {
  if (listen(claim.listener.get(), SOMAXCONN) != 0) {
    throw Error(Code::kBadInput, "daemons are started by the commands that need them");
  }
  for (const Descriptor* each : {&claim.lock, &claim.listener}) {
    fcntl(each->get(), F_SETFD, FD_CLOEXEC);
  }
  const std::string process = fmt::format("{:<10}\n", getpid());
  // On a full disk, all that is lost is that `caret daemon stop` can kill this process.
  [[maybe_unused]] const ssize_t written =
      pwrite(claim.lock.get(), process.data(), process.size(), 0);
}

bool ClaimStands(const fs::path& socket, const Descriptor& lock) {
  std::error_code error;
  return IsAt(lock, LockFor(socket)) && fs::is_socket(socket, error);
}

void GiveUpClaim(const fs::path& socket, Descriptor lock) {
  if (!IsAt(lock, LockFor(socket))) return;
  unlink(socket.c_str());
  unlink(LockFor(socket).c_str());
}

pid_t DaemonProcess(const fs::path& socket, const Descriptor& connection) {
  pid_t written = 0;
  std::ifstream(LockFor(socket)) >> written;
  const std::optional<SocketPeer> peer = PeerOf(connection.get());
  return peer && peer->process == written ? written : 0;
}

}  // namespace caret
