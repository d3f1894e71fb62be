#include "serve/daemon/log.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <array>
#include <ctime>

namespace caret {
namespace {

constexpr int kMaxMessageBytes = 1000;

}  // namespace

std::filesystem::path DaemonLogPath(const std::filesystem::path& daemon_folder) {
  return daemon_folder / "daemons.log";
}

Descriptor OpenDaemonLog(const std::filesystem::path& daemon_folder) {
  Descriptor log(open(DaemonLogPath(daemon_folder).c_str(),
                      O_WRONLY | O_APPEND | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600));
  const bool full = lseek(log.get(), 0, SEEK_END) > kMaxDaemonLogBytes - 2 * kMaxMessageBytes;
  return !full || ftruncate(log.get(), 0) == 0 ? std::move(log) : Descriptor();
}

void WriteDaemonLog(const std::filesystem::path& socket, std::string_view message) {
  const Descriptor log = OpenDaemonLog(socket.parent_path());
  if (!log) return;
  const std::time_t now = std::time(nullptr);
  std::tm parts{};
  std::array<char, 32> time{};
  std::strftime(time.data(), time.size(), "%FT%TZ", gmtime_r(&now, &parts));
  const std::string line = fmt::format("{} {} [{}] {}\n", time.data(), socket.stem().native(),
                                       getpid(), message.substr(0, kMaxMessageBytes));
  [[maybe_unused]] const ssize_t written = write(log.get(), line.data(), line.size());
}

}  // namespace caret
