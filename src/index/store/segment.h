// One immutable, memory-mapped file of an index. It covers some files' contents, by key and not by
// path, so branches and worktrees share it.
//
// Layout, little-endian: the sections, each at a multiple of 64 bytes; the contents' keys and
// sizes; a checksum for each block of all that; the sections' places; a trailer with the format's
// name and version. A block is checked when it is first read, so opening costs little and damage is
// never taken for an answer.
#pragma once

#include <atomic>
#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/digest.h"
#include "base/error.h"
#include "base/file.h"

namespace caret {

struct SegmentFormat {
  std::string_view name;  // At most 8 bytes.
  uint32_t version = 0;   // Raise it when the same files would give other sections.
};

struct SegmentContent {
  Digest key;
  uint64_t size_bytes = 0;
};

// Whoever asked the question drops that file, and asks again.
class DamagedSegment : public Error {
 public:
  explicit DamagedSegment(std::filesystem::path path)
      : Error(Code::kIo, "the index file {} is damaged", path.native()), path_(std::move(path)) {}

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

// Any thread may call any method.
class Segment {
 public:
  // Throws DamagedSegment, also for another format.
  Segment(std::filesystem::path path, const SegmentFormat& format);

  const std::filesystem::path& path() const { return path_; }
  uint64_t file_bytes() const { return file_.bytes().size(); }
  // A content's place in this list is its ordinal.
  std::span<const SegmentContent> contents() const { return contents_; }

  // These throw DamagedSegment for a bad block, and for a section or range that is not there.
  uint64_t SectionBytes(size_t section) const;
  std::string_view Bytes(size_t section, uint64_t offset, uint64_t length) const;
  template <class Item>
  std::span<const Item> Items(size_t section, uint64_t first, uint64_t count) const {
    if (first > file_bytes() || count > file_bytes()) throw DamagedSegment(path_);
    const std::string_view bytes = Bytes(section, first * sizeof(Item), count * sizeof(Item));
    return {reinterpret_cast<const Item*>(bytes.data()), count};
  }
  template <class Item>
  std::span<const Item> Items(size_t section) const {
    return Items<Item>(section, 0, SectionBytes(section) / sizeof(Item));
  }

  // Checks every block.
  void Verify() const;

 private:
  friend class SegmentWriter;
  struct Place {
    uint64_t offset = 0;
    uint64_t length = 0;
  };

  std::string_view Checked(uint64_t offset, uint64_t length) const;

  std::filesystem::path path_;
  MappedFile file_;
  std::string_view body_;
  std::span<const uint64_t> checksums_;
  std::span<const Place> places_;
  std::span<const SegmentContent> contents_;
  mutable std::vector<std::atomic<bool>> checked_;
};

// Streams to the disk. The file appears whole, on Commit(), or not at all.
class SegmentWriter {
 public:
  SegmentWriter(std::filesystem::path path, const SegmentFormat& format);
  SegmentWriter(const SegmentWriter&) = delete;
  SegmentWriter& operator=(const SegmentWriter&) = delete;
  ~SegmentWriter();

  // Sections are numbered from 0, in the order that they are begun.
  void BeginSection();
  void Write(std::string_view bytes);
  // A whole section. `Item` must have no padding.
  template <class Item>
  void WriteSection(std::span<const Item> items) {
    BeginSection();
    Write({reinterpret_cast<const char*>(items.data()), items.size_bytes()});
  }

  // Does not wait for the disk: what a power cut spoils, the checksums catch.
  void Commit(std::span<const SegmentContent> contents);

 private:
  void Align();
  void Flush();

  std::filesystem::path path_;
  std::filesystem::path temporary_path_;  // Empty after Commit().
  SegmentFormat format_;
  Descriptor file_;
  std::string pending_;
  uint64_t length_ = 0;
  std::vector<uint64_t> checksums_;
  std::vector<Segment::Place> places_;
};

}  // namespace caret
