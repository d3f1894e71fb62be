#include "index/store/segment.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstring>

namespace caret {
namespace {

constexpr uint64_t kBlockBytes = 4096;
constexpr uint64_t kAlignment = 64;
constexpr size_t kWriteBytes = size_t{1} << 20;

struct Trailer {
  uint64_t body_bytes = 0;
  uint64_t place_count = 0;  // The last place is that of the contents.
  std::array<char, 8> name{};
  uint64_t version = 0;
  uint64_t checksum = 0;  // Of all that lies between the body and this field.
};

std::array<char, 8> Padded(std::string_view name) {
  std::array<char, 8> padded{};
  name.copy(padded.data(), padded.size());
  return padded;
}

uint64_t BlocksIn(uint64_t bytes) { return (bytes + kBlockBytes - 1) / kBlockBytes; }

// The number is the seed, so that a block in the wrong place fails too.
uint64_t Checksum(std::string_view block, uint64_t number) { return DigestOf(block, number).low; }

template <class Item>
std::string_view BytesOf(const Item* items, size_t count) {
  return {reinterpret_cast<const char*>(items), count * sizeof(Item)};
}

}  // namespace

Segment::Segment(std::filesystem::path path, const SegmentFormat& format)
    : path_(std::move(path)), file_(path_) {
  const std::string_view all = file_.text();
  Trailer trailer;
  if (all.size() < sizeof trailer) throw DamagedSegment(path_);
  std::memcpy(&trailer, all.data() + all.size() - sizeof trailer, sizeof trailer);
  const uint64_t blocks = BlocksIn(trailer.body_bytes);
  if (trailer.name != Padded(format.name) || trailer.version != format.version ||
      trailer.body_bytes > all.size() || trailer.body_bytes % kAlignment != 0 ||
      trailer.place_count == 0 || trailer.place_count > all.size() ||
      all.size() - trailer.body_bytes !=
          blocks * sizeof(uint64_t) + trailer.place_count * sizeof(Place) + sizeof trailer) {
    throw DamagedSegment(path_);
  }
  std::string_view tables = all.substr(trailer.body_bytes);
  tables.remove_suffix(sizeof trailer.checksum);
  if (DigestOf(tables).low != trailer.checksum) throw DamagedSegment(path_);

  body_ = all.substr(0, trailer.body_bytes);
  checksums_ = {reinterpret_cast<const uint64_t*>(tables.data()), blocks};
  places_ = {reinterpret_cast<const Place*>(checksums_.data() + blocks), trailer.place_count};
  checked_ = std::vector<std::atomic<bool>>(blocks);
  for (const Place& place : places_) {
    if (place.offset > body_.size() || place.length > body_.size() - place.offset) {
      throw DamagedSegment(path_);
    }
  }
  contents_ = Items<SegmentContent>(places_.size() - 1);
  places_ = places_.first(places_.size() - 1);
}

uint64_t Segment::SectionBytes(size_t section) const {
  if (section >= places_.size()) throw DamagedSegment(path_);
  return places_[section].length;
}

std::string_view Segment::Bytes(size_t section, uint64_t offset, uint64_t length) const {
  const uint64_t size = SectionBytes(section);
  if (offset > size || length > size - offset) throw DamagedSegment(path_);
  return Checked(places_[section].offset + offset, length);
}

void Segment::Verify() const { Checked(0, body_.size()); }

std::string_view Segment::Checked(uint64_t offset, uint64_t length) const {
  for (uint64_t block = offset / kBlockBytes; block < BlocksIn(offset + length); ++block) {
    if (checked_[block].load(std::memory_order_relaxed)) continue;
    if (Checksum(body_.substr(block * kBlockBytes, kBlockBytes), block) != checksums_[block]) {
      throw DamagedSegment(path_);
    }
    checked_[block].store(true, std::memory_order_relaxed);
  }
  return {body_.data() + offset, length};
}

SegmentWriter::SegmentWriter(std::filesystem::path path, const SegmentFormat& format)
    : path_(std::move(path)),
      temporary_path_(path_.native() + ".tmp"),
      format_(format),
      file_(OpenFile(temporary_path_, O_WRONLY | O_CREAT | O_TRUNC, 0600)) {}

SegmentWriter::~SegmentWriter() {
  if (!temporary_path_.empty()) unlink(temporary_path_.c_str());
}

void SegmentWriter::BeginSection() {
  Align();
  places_.push_back({length_, 0});
}

void SegmentWriter::Write(std::string_view bytes) {
  CHECK(!places_.empty());
  places_.back().length += bytes.size();
  length_ += bytes.size();
  while (!bytes.empty()) {
    const std::string_view part = bytes.substr(0, kWriteBytes - pending_.size());
    pending_ += part;
    bytes.remove_prefix(part.size());
    if (pending_.size() == kWriteBytes) Flush();
  }
}

void SegmentWriter::Align() {
  const uint64_t padding = -length_ % kAlignment;
  pending_.append(padding, '\0');
  length_ += padding;
  if (pending_.size() == kWriteBytes) Flush();
}

void SegmentWriter::Flush() {
  for (size_t start = 0; start < pending_.size(); start += kBlockBytes) {
    checksums_.push_back(
        Checksum(std::string_view(pending_).substr(start, kBlockBytes), checksums_.size()));
  }
  WriteAll(file_, pending_, path_);
  pending_.clear();
}

void SegmentWriter::Commit(std::span<const SegmentContent> contents) {
  WriteSection(contents);
  Align();
  Flush();

  const Trailer trailer{length_, places_.size(), Padded(format_.name), format_.version};
  std::string tables(BytesOf(checksums_.data(), checksums_.size()));
  tables += BytesOf(places_.data(), places_.size());
  tables += BytesOf(&trailer, 1).substr(0, offsetof(Trailer, checksum));
  const uint64_t checksum = DigestOf(tables).low;
  tables += BytesOf(&checksum, 1);
  WriteAll(file_, tables, path_);

  if (rename(temporary_path_.c_str(), path_.c_str()) != 0) {
    throw SystemError("write", path_.native());
  }
  temporary_path_.clear();
}

}  // namespace caret
