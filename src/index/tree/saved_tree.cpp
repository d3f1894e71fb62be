#include "index/tree/saved_tree.h"

#include <climits>
#include <cstring>

namespace caret {
namespace {

// Raise the last byte also when the same file would get another standing or digest.
constexpr std::string_view kTreeMagic = "carettree\x01";
constexpr size_t kTreeHeaderBytes = kTreeMagic.size() + sizeof(Digest);
constexpr uint64_t kRacyBit = 4;

std::string_view BytesOf(const Digest& digest) {
  return {reinterpret_cast<const char*>(&digest), sizeof digest};
}

class TreeEncoder {
 public:
  explicit TreeEncoder(std::string& bytes) : bytes_(bytes) {}

  void Folder(const FolderNode& folder) {
    Name(folder.name);
    Number(folder.files.size());
    for (const FileNode& file : folder.files) File(file);
    for (const auto* const names : {&folder.skipped_folders, &folder.unread_folders}) {
      Number(names->size());
      for (const std::string& name : *names) Name(name);
    }
    Number(folder.folders.size());
    for (const Snapshot& child : folder.folders) Folder(*child);
  }

 private:
  void Number(uint64_t number) {
    for (; number >= 0x80; number >>= 7) bytes_ += static_cast<char>(number | 0x80);
    bytes_ += static_cast<char>(number);
  }

  // The sign goes in the lowest bit, so that a small step back is a small number.
  void Step(uint64_t from, uint64_t to) {
    const uint64_t step = to - from;
    Number((step << 1) ^ (0 - (step >> 63)));
  }

  void Name(std::string_view name) {
    Number(name.size());
    bytes_ += name;
  }

  void File(const FileNode& file) {
    Name(file.name);
    Number(static_cast<uint64_t>(file.standing) | (file.racy ? kRacyBit : 0));
    if (file.standing == FileStanding::kSkipped) return;
    Number(file.stamp.size_bytes);
    Step(last_.modified_ns, file.stamp.modified_ns);
    Step(last_.changed_ns, file.stamp.changed_ns);
    Step(last_.inode, file.stamp.inode);
    last_ = file.stamp;
    if (file.standing == FileStanding::kIndexed) bytes_ += BytesOf(file.digest);
  }

  std::string& bytes_;
  FileStamp last_;
};

// Past the first fault it reads zeros, which end every list.
class TreeDecoder {
 public:
  explicit TreeDecoder(std::string_view bytes) : rest_(bytes) {}

  bool ended_well() const { return !damaged_ && rest_.empty(); }

  Snapshot Folder(size_t depth) {
    if (depth > PATH_MAX / 2) Fail();
    FolderNode folder{.name = Name()};
    folder.files.resize(Count());
    for (FileNode& file : folder.files) File(file);
    for (auto* const names : {&folder.skipped_folders, &folder.unread_folders}) {
      names->resize(Count());
      for (std::string& name : *names) name = Name();
    }
    for (size_t left = Count(); left > 0 && !damaged_; --left) {
      folder.folders.push_back(Folder(depth + 1));
    }
    return SealFolder(std::move(folder));
  }

 private:
  uint64_t Fail() {
    damaged_ = true;
    rest_ = {};
    return 0;
  }

  uint64_t Number() {
    uint64_t number = 0;
    for (int shift = 0; shift < 64 && !rest_.empty(); shift += 7) {
      const uint8_t byte = rest_[0];
      rest_.remove_prefix(1);
      number |= uint64_t{byte & 0x7Fu} << shift;
      if (byte < 0x80) return number;
    }
    return Fail();
  }

  // Of things that take at least a byte each.
  size_t Count() {
    const uint64_t count = Number();
    return count <= rest_.size() ? count : Fail();
  }

  uint64_t Step(uint64_t from) {
    const uint64_t number = Number();
    return from + ((number >> 1) ^ (0 - (number & 1)));
  }

  std::string Name() {
    const size_t size = Count();
    std::string name(rest_.substr(0, size));
    rest_.remove_prefix(size);
    return name;
  }

  void File(FileNode& file) {
    file.name = Name();
    const uint64_t flags = Number();
    file.standing = static_cast<FileStanding>(flags % kRacyBit);
    file.racy = (flags & kRacyBit) != 0;
    if (file.standing == FileStanding::kSkipped) return;
    last_.size_bytes = Number();
    last_.modified_ns = static_cast<int64_t>(Step(last_.modified_ns));
    last_.changed_ns = static_cast<int64_t>(Step(last_.changed_ns));
    last_.inode = Step(last_.inode);
    file.stamp = last_;
    if (file.standing != FileStanding::kIndexed) return;
    if (rest_.size() < sizeof file.digest) {
      Fail();
      return;
    }
    std::memcpy(&file.digest, rest_.data(), sizeof file.digest);
    rest_.remove_prefix(sizeof file.digest);
  }

  std::string_view rest_;
  FileStamp last_;
  bool damaged_ = false;
};

}  // namespace

std::string EncodeTree(const FolderNode& root) {
  std::string bytes(kTreeMagic);
  bytes.resize(kTreeHeaderBytes);
  TreeEncoder(bytes).Folder(root);
  const Digest checksum = DigestOf(std::string_view(bytes).substr(kTreeHeaderBytes));
  bytes.replace(kTreeMagic.size(), sizeof checksum, BytesOf(checksum));
  return bytes;
}

Snapshot DecodeTree(std::string_view bytes) {
  if (bytes.size() < kTreeHeaderBytes || !bytes.starts_with(kTreeMagic)) return nullptr;
  const std::string_view body = bytes.substr(kTreeHeaderBytes);
  if (bytes.substr(kTreeMagic.size(), sizeof(Digest)) != BytesOf(DigestOf(body))) return nullptr;
  TreeDecoder decoder(body);
  const Snapshot root = decoder.Folder(0);
  return decoder.ended_well() ? root : nullptr;
}

}  // namespace caret
