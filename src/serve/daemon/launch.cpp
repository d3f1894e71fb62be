#include "serve/daemon/launch.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "base/ascii.h"
#include "base/environment.h"
#include "base/error.h"
#include "base/hash.h"
#include "base/os/process.h"
#include "kernels/cuda/driver.h"
#include "serve/daemon/log.h"

namespace caret {
namespace {

namespace fs = std::filesystem;

constexpr int kLockNumber = 3;
constexpr int kListenerNumber = 4;

// A daemon gets no other variables, so it keeps no command's keys.
constexpr std::array kKeptVariables = {"HOME",
                                       "PATH",
                                       "TMPDIR",
                                       "XDG_CONFIG_HOME",
                                       "XDG_CACHE_HOME",
                                       "XDG_STATE_HOME",
                                       "GIT_CONFIG_GLOBAL",
                                       "GIT_CONFIG_SYSTEM",
                                       "CARET_DAEMON_IDLE",
                                       "LD_LIBRARY_PATH",
                                       "ASAN_OPTIONS",
                                       "TSAN_OPTIONS",
                                       "UBSAN_OPTIONS"};
constexpr std::array kProxyVariables = {"http_proxy", "https_proxy", "HTTPS_PROXY", "all_proxy",
                                        "ALL_PROXY",  "no_proxy",    "NO_PROXY"};
constexpr std::array kCertificateVariables = {"SSL_CERT_FILE", "SSL_CERT_DIR", "CURL_CA_BUNDLE"};

std::vector<std::string> DaemonEnvironment() {
  std::vector<std::string> variables;
  const auto add = [&](const char* name, const std::string& value) {
    variables.push_back(fmt::format("{}={}", name, value));
  };
  if (const auto home = GetEnv("CARET_HOME")) add("CARET_HOME", fs::absolute(*home));
  for (const char* name : kKeptVariables) {
    if (const auto value = GetEnv(name)) add(name, *value);
  }
  for (std::string& variable : cuda::GpuVariables()) variables.push_back(std::move(variable));
  for (const char* name : kProxyVariables) {
    const auto url = GetEnv(name);
    if (url && url->find('@') == std::string::npos) add(name, *url);
  }
  for (const char* name : kCertificateVariables) {
    if (const auto path = GetEnv(name)) add(name, fs::absolute(*path));
  }
  return variables;
}

BuildStamp StampOf(const fs::path& executable) {
  struct stat status{};
  if (stat(executable.c_str(), &status) != 0) return {};
  return {status.st_mtim.tv_sec * 1'000'000'000 + status.st_mtim.tv_nsec, status.st_size,
          status.st_ino, status.st_dev};
}

const fs::path& InstalledPath() {
  static const fs::path kPath = [] {
    std::error_code unknown;
    return fs::read_symlink(kOwnExecutable, unknown);
  }();
  return kPath;
}

}  // namespace

std::optional<std::chrono::milliseconds> AskedIdleTime() {
  constexpr double kYearSeconds = 365 * 24 * 3600;
  const std::optional<std::string> given = GetEnv("CARET_DAEMON_IDLE");
  if (!given) return std::nullopt;
  const std::string_view text = TrimAscii(*given);
  double seconds = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), seconds);
  if (error != std::errc() || end != text.data() + text.size() || !(seconds >= 0)) {
    throw Error(Code::kBadInput, "CARET_DAEMON_IDLE takes a number of seconds, not '{}'", text);
  }
  return std::chrono::milliseconds(std::llround(std::ceil(std::min(seconds, kYearSeconds) * 1000)));
}

bool DaemonsWanted() {
  const std::string given = AsciiLower(TrimAscii(GetEnv("CARET_DAEMON").value_or("on")));
  if (given == "off" || given == "0" || given == "false" || given == "no") return false;
  if (given != "on" && given != "1" && given != "true" && given != "yes") {
    throw Error(Code::kBadInput, "CARET_DAEMON takes on or off, not '{}'", given);
  }
  return AskedIdleTime() != std::chrono::milliseconds(0);
}

BuildStamp OwnBuild() {
  static const BuildStamp kStamp = StampOf(kOwnExecutable);
  return kStamp;
}

bool OwnBuildIsInstalled() {
  return OwnBuild() != BuildStamp() && StampOf(InstalledPath()) == OwnBuild();
}

bool LaunchDaemon(const fs::path& socket, std::span<const std::string> arguments) {
  if (!OwnBuildIsInstalled()) throw Error(Code::kNotFound, "this executable has been replaced");
  const std::optional<DaemonClaim> claim = ClaimDaemonSocket(socket);
  if (!claim) return false;
  std::vector<std::string> words = {InstalledPath(), "daemon", "run", socket};
  words.insert(words.end(), arguments.begin(), arguments.end());

  const Descriptor nothing = OpenFile("/dev/null", O_RDWR);
  const Descriptor log = OpenDaemonLog(socket.parent_path());
  std::array<int, 5> descriptors = {nothing.get(), nothing.get(), log ? log.get() : nothing.get()};
  descriptors[kLockNumber] = claim->lock.get();
  descriptors[kListenerNumber] = claim->listener.get();
  StartDetached(std::move(words), DaemonEnvironment(), descriptors);
  return true;
}

DaemonClaim InheritedClaim() { return {Descriptor(kLockNumber), Descriptor(kListenerNumber)}; }

std::string NetworkSettingsHash() {
  std::string settings;
  for (const char* name : kProxyVariables) settings += GetEnv(name).value_or("") + '\0';
  for (const char* name : kCertificateVariables) settings += GetEnv(name).value_or("") + '\0';
  return ContentHash(settings);
}

}  // namespace caret
