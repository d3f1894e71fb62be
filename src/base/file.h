// Reading, mapping and replacing files. Every failure throws an Error that names the path.
//
// Users' files are written only through workspace/.
#pragma once

#include <cstddef>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <utility>

namespace caret {

// Owns a file descriptor, or none.
class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor();

  int get() const { return number_; }
  explicit operator bool() const { return number_ >= 0; }

 private:
  int number_;
};

// open(2), always with O_CLOEXEC.
Descriptor OpenFile(const std::filesystem::path& path, int flags, int mode = 0666);

// `path` serves only to name the file in errors.
void WriteAll(const Descriptor& file, std::string_view bytes, const std::filesystem::path& path);

// Refuses a file longer than `max_bytes` with kBadInput.
std::string ReadFile(const std::filesystem::path& path, size_t max_bytes = size_t{1} << 30);

void CreateFolders(const std::filesystem::path& path);
// If the last folder is made here, only the user may enter it.
void CreatePrivateFolder(const std::filesystem::path& path);

// Waits for an exclusive flock on `path`, which is made if missing. Closing releases it.
// Throws kInterrupted on Ctrl-C.
Descriptor LockFile(const std::filesystem::path& path);

// A whole regular file, mapped read-only. The bytes stay put when the object moves.
class MappedFile {
 public:
  MappedFile() = default;
  explicit MappedFile(const std::filesystem::path& path);
  MappedFile(MappedFile&& other) noexcept : bytes_(std::exchange(other.bytes_, {})) {}
  MappedFile& operator=(MappedFile&& other) noexcept {
    std::swap(bytes_, other.bytes_);
    return *this;
  }
  ~MappedFile();

  std::span<const std::byte> bytes() const { return bytes_; }
  std::string_view text() const {
    return {reinterpret_cast<const char*>(bytes_.data()), bytes_.size()};
  }

 private:
  std::span<const std::byte> bytes_;
};

// Writes beside `path` and takes its place on Commit(), so readers see all of it or none.
// Without a Commit(), nothing is left behind.
class AtomicFile {
 public:
  explicit AtomicFile(std::filesystem::path path, int mode = 0666);
  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;
  ~AtomicFile();

  const Descriptor& descriptor() const { return file_; }
  void Write(std::string_view bytes);
  // Returns once the bytes and the new name are on disk.
  void Commit();

 private:
  std::filesystem::path path_;
  std::filesystem::path temporary_path_;  // Empty after Commit().
  Descriptor file_;
};

}  // namespace caret
