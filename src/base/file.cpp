#include "base/file.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <chrono>
#include <random>
#include <thread>

#include "base/error.h"
#include "base/interrupt.h"

namespace caret {

Descriptor::~Descriptor() {
  if (number_ >= 0) close(number_);
}

Descriptor OpenFile(const std::filesystem::path& path, int flags, int mode) {
  Descriptor file(open(path.c_str(), flags | O_CLOEXEC, mode));
  if (!file) throw SystemError("open", path.native());
  return file;
}

void WriteAll(const Descriptor& file, std::string_view bytes, const std::filesystem::path& path) {
  while (!bytes.empty()) {
    const ssize_t written = write(file.get(), bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) throw SystemError("write", path.native());
    if (written > 0) bytes.remove_prefix(written);
  }
}

std::string ReadFile(const std::filesystem::path& path, size_t max_bytes) {
  const Descriptor file = OpenFile(path, O_RDONLY);
  std::string content;
  std::array<char, 1 << 16> buffer;
  while (const ssize_t count = read(file.get(), buffer.data(), buffer.size())) {
    if (count < 0 && errno != EINTR) throw SystemError("read", path.native());
    if (count > 0) content.append(buffer.data(), count);
    if (content.size() > max_bytes) {
      throw Error(Code::kBadInput, "{} is larger than the limit of {} bytes", path.native(),
                  max_bytes);
    }
  }
  return content;
}

void CreateFolders(const std::filesystem::path& path) {
  std::error_code error;
  std::filesystem::create_directories(path, error);
  if (error) throw Error(Code::kIo, "cannot create {}: {}", path.native(), error.message());
}

void CreatePrivateFolder(const std::filesystem::path& path) {
  const std::filesystem::path folder = path.has_filename() ? path : path.parent_path();
  if (folder.has_parent_path()) CreateFolders(folder.parent_path());
  if (mkdir(folder.c_str(), S_IRWXU) != 0 && errno != EEXIST) {
    throw SystemError("create", path.native());
  }
}

Descriptor LockFile(const std::filesystem::path& path) {
  Descriptor file = OpenFile(path, O_RDWR | O_CREAT);
  while (flock(file.get(), LOCK_EX | LOCK_NB) != 0) {
    if (errno != EWOULDBLOCK && errno != EINTR) throw SystemError("lock", path.native());
    ThrowIfInterrupted();
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  return file;
}

MappedFile::MappedFile(const std::filesystem::path& path) {
  const Descriptor file = OpenFile(path, O_RDONLY | O_NONBLOCK);
  struct stat status{};
  if (fstat(file.get(), &status) != 0) throw SystemError("inspect", path.native());
  if (!S_ISREG(status.st_mode)) {
    throw Error(Code::kBadInput, "{} is not a regular file", path.native());
  }
  if (status.st_size == 0) return;
  void* start = mmap(nullptr, status.st_size, PROT_READ, MAP_SHARED, file.get(), 0);
  if (start == MAP_FAILED) throw SystemError("map", path.native());
  bytes_ = {static_cast<const std::byte*>(start), static_cast<size_t>(status.st_size)};
}

MappedFile::~MappedFile() {
  if (!bytes_.empty()) munmap(const_cast<std::byte*>(bytes_.data()), bytes_.size());
}

AtomicFile::AtomicFile(std::filesystem::path path, int mode)
    : path_(std::move(path)),
      temporary_path_(path_.parent_path() /
                      fmt::format(".caret-{:08x}.tmp", std::random_device()())),
      file_(open(temporary_path_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode)) {
  if (!file_) throw SystemError("write", path_.native());
}

AtomicFile::~AtomicFile() {
  if (!temporary_path_.empty()) unlink(temporary_path_.c_str());
}

void AtomicFile::Write(std::string_view bytes) { WriteAll(file_, bytes, path_); }

void AtomicFile::Commit() {
  if (fsync(file_.get()) != 0) throw SystemError("write", path_.native());
  if (rename(temporary_path_.c_str(), path_.c_str()) != 0) {
    throw SystemError("replace", path_.native());
  }
  temporary_path_.clear();
  // The file is in place, so a file system that cannot sync a folder is no reason to fail.
  const Descriptor folder(open((path_.parent_path() / ".").c_str(), O_RDONLY | O_CLOEXEC));
  if (folder) fsync(folder.get());
}

}  // namespace caret
