#include "index/grep/gram_segment.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <deque>
#include <numeric>

#include "index/grep/grams.h"
#include "index/grep/text_decoder.h"

namespace caret {
namespace {

constexpr size_t kListSection = 0;
constexpr size_t kOffsetSection = 1;
constexpr int kMinBucketBits = 12;
constexpr int kGroupBits = 4;  // Of a bucket's number; those lists share an offset.
constexpr int kRiceParameterBits = 5;

class BitWriter {
 public:
  explicit BitWriter(std::string& bytes) : bytes_(bytes) {}

  // `count` is at most 32.
  void Put(uint64_t value, uint32_t count) {
    pending_ |= value << pending_bits_;
    for (pending_bits_ += count; pending_bits_ >= 8; pending_bits_ -= 8, pending_ >>= 8) {
      bytes_ += static_cast<char>(pending_);
    }
  }
  void PutUnary(uint32_t zeros) {
    for (; zeros >= 32; zeros -= 32) Put(0, 32);
    Put(uint64_t{1} << zeros, zeros + 1);
  }
  void Finish() { Put(0, 7); }

 private:
  std::string& bytes_;
  uint64_t pending_ = 0;
  uint32_t pending_bits_ = 0;
};

// The 57 or more bits from `bit` on, with zeros past the end.
uint64_t BitsAt(std::string_view bytes, size_t bit) {
  uint64_t bits = 0;
  if (bit / 8 + 8 <= bytes.size()) {
    std::memcpy(&bits, &bytes[bit / 8], 8);
  } else if (bit / 8 < bytes.size()) {
    std::memcpy(&bits, &bytes[bit / 8], bytes.size() - bit / 8);
  }
  return bits >> bit % 8;
}

// `ordinals` rise, and may repeat.
void EncodeList(std::span<const uint32_t> ordinals, std::string& list) {
  list.clear();
  if (ordinals.empty()) return;
  const uint32_t k = std::bit_width(ordinals.back() / ordinals.size() * 3 / 8);
  BitWriter bits(list);
  bits.Put(k, kRiceParameterBits);
  uint32_t next = 0;
  for (const uint32_t ordinal : ordinals) {
    if (ordinal < next) continue;
    bits.PutUnary((ordinal - next) >> k);
    bits.Put((ordinal - next) & ((1U << k) - 1), k);
    next = ordinal + 1;
  }
  bits.Finish();
}

class GramBuilder final : public SegmentBuilder {
 public:
  void Add(std::string_view /*file_name*/, std::string_view bytes) override {
    folded_.clear();
    AppendFolded(SearchedText(bytes, decoded_), folded_);
    size_t count = 0;
    ForEachGram(folded_, [&](uint32_t hash, int /*bytes*/) {
      fresh_[count] = hash;
      count += ~seen_[hash / 64] >> hash % 64 & 1;
      seen_[hash / 64] |= uint64_t{1} << hash % 64;
    });
    for (size_t i = 0; i < count; ++i) seen_[fresh_[i] / 64] = 0;
    hashes_.emplace_back(fresh_.data(), fresh_.data() + count);
    postings_ += count;
    source_bytes_ += bytes.size();
  }

  void Finish(SegmentWriter& writer) override {
    // A false hit costs the reading of a file, so large files want sparse buckets most of all.
    const size_t buckets_wanted = std::max(postings_ / 8, source_bytes_ / 4);
    const int bits = std::clamp<int>(std::bit_width(buckets_wanted), kMinBucketBits, kGramHashBits);
    const int shift = kGramHashBits - bits;
    std::vector<uint32_t> ends(size_t{1} << bits);
    for (const auto& hashes : hashes_) {
      for (const uint32_t hash : hashes) ++ends[hash >> shift];
    }
    std::exclusive_scan(ends.begin(), ends.end(), ends.begin(), 0U);
    std::vector<uint32_t> ordinals(postings_);
    for (uint32_t ordinal = 0; !hashes_.empty(); ++ordinal, hashes_.pop_front()) {
      for (const uint32_t hash : hashes_.front()) ordinals[ends[hash >> shift]++] = ordinal;
    }
    WriteLists(ordinals, ends, writer);
  }

 private:
  static void WriteLists(std::span<const uint32_t> ordinals, std::span<const uint32_t> ends,
                         SegmentWriter& writer) {
    std::string lists;
    std::string list;
    std::vector<uint32_t> offsets;
    for (uint32_t bucket = 0, start = 0; bucket < ends.size(); start = ends[bucket++]) {
      if (bucket % (1U << kGroupBits) == 0) offsets.push_back(lists.size());
      EncodeList(ordinals.subspan(start, ends[bucket] - start), list);
      size_t length = list.size();
      for (; length >= 0x80; length >>= 7) lists += static_cast<char>(length | 0x80);
      lists += static_cast<char>(length);
      lists += list;
    }
    offsets.push_back(lists.size());
    writer.WriteSection<char>(lists);
    writer.WriteSection<uint32_t>(offsets);
  }

  static constexpr size_t kHashes = size_t{1} << kGramHashBits;

  std::deque<std::vector<uint32_t>> hashes_;  // By ordinal, each once.
  size_t postings_ = 0;
  size_t source_bytes_ = 0;
  std::string decoded_;
  std::string folded_;
  std::vector<uint64_t> seen_ = std::vector<uint64_t>(kHashes / 64);
  std::unique_ptr<uint32_t[]> fresh_storage_ =
      std::make_unique_for_overwrite<uint32_t[]>(kHashes + 1);
  std::span<uint32_t> fresh_{fresh_storage_.get(), kHashes + 1};
};

std::string_view FindList(const Segment& segment, uint32_t hash) {
  const uint64_t groups = segment.SectionBytes(kOffsetSection) / sizeof(uint32_t) - 1;
  const uint64_t bucket = hash * (groups << kGroupBits) >> kGramHashBits;
  const auto offsets = segment.Items<uint32_t>(kOffsetSection, bucket >> kGroupBits, 2);
  std::string_view lists = segment.Bytes(kListSection, offsets[0], offsets[1] - offsets[0]);
  for (uint64_t skip = bucket % (1U << kGroupBits);; --skip) {
    uint64_t length = 0;
    for (int shift = 0, more = 1; more != 0; shift += 7, lists.remove_prefix(1)) {
      if (lists.empty() || shift > 28) throw DamagedSegment(segment.path());
      length |= static_cast<uint64_t>(lists.front() & 0x7F) << shift;
      more = lists.front() & 0x80;
    }
    if (length > lists.size()) throw DamagedSegment(segment.path());
    if (skip == 0) return lists.substr(0, length);
    lists.remove_prefix(length);
  }
}

}  // namespace

std::unique_ptr<SegmentBuilder> MakeGramBuilder() { return std::make_unique<GramBuilder>(); }

void MarkHolders(const Segment& segment, uint32_t hash, OrdinalBits& holders) {
  const std::string_view list = FindList(segment, hash);
  const uint32_t k = BitsAt(list, 0) % (1U << kRiceParameterBits);
  uint64_t next = 0;
  for (size_t bit = kRiceParameterBits; bit < list.size() * 8;) {
    const int zeros = std::countr_zero(BitsAt(list, bit) | uint64_t{1} << 56);
    next += static_cast<uint64_t>(zeros) << k;
    bit += zeros;
    if (zeros == 56) continue;
    next += BitsAt(list, bit + 1) & ((uint64_t{1} << k) - 1);
    bit += k + 1;
    if (next >= segment.contents().size()) throw DamagedSegment(segment.path());
    holders[next / 64] |= uint64_t{1} << next % 64;
    ++next;
  }
}

}  // namespace caret
