#include "serve/daemon/log.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <array>
#include <ctime>

namespace caret {

std::filesystem::path DaemonLogPath(const std::filesystem::path& daemon_folder) {
  return daemon_folder / "daemons.log";
}

Descriptor OpenDaemonLog(const std::filesystem::path& daemon_folder) {
  return Descriptor(open(DaemonLogPath(daemon_folder).c_str(),
                         O_WRONLY | O_APPEND | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600));
}

void WriteDaemonLog(const std::filesystem::path& socket, std::string_view message) {
  const Descriptor log = OpenDaemonLog(socket.parent_path());
  if (!log) return;
  const std::time_t now = std::time(nullptr);
  std::tm parts{};
  std::array<char, 32> time{};
  std::strftime(time.data(), time.size(), "%FT%TZ", gmtime_r(&now, &parts));
  const std::string line = fmt::format("{} {} [{}] {}\n", time.data(), socket.stem().native(),
                                       getpid(), message.substr(0, 1000));
  const bool full = lseek(log.get(), 0, SEEK_END) + std::ssize(line) > kMaxDaemonLogBytes;
  if (full && ftruncate(log.get(), 0) != 0) return;
  [[maybe_unused]] const ssize_t written = write(log.get(), line.data(), line.size());
}

}  // namespace caret
