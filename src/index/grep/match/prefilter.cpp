#include "index/grep/match/prefilter.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <unordered_map>

#include "index/grep/byte_rarity.h"
#include "index/grep/pattern/needs.h"
#include "index/grep/pattern/unicode.h"

namespace caret {
namespace {

using ByteSet = std::bitset<256>;

constexpr size_t kMaxNeedles = 400;
constexpr size_t kMaxNeedleChars = 64;
// In the bytes that a regex reads in the same time.
constexpr double kProbeCost = 8;
constexpr double kLineCost = 100;

double ShareOf(const ByteSet& set) {
  double share = 0;
  for (size_t byte = 0; byte < set.size(); ++byte) {
    if (set[byte]) share += 1.0 / (1 << ByteRarityBits(byte));
  }
  return std::min(share, 1.0);
}

// A class of characters as classes of bytes, which fit only its shortest members. The others, such
// as the Kelvin sign among the cases of k, are caught by their first bytes, wherever they stand.
struct CharBytes {
  std::vector<ByteSet> bytes;
  std::vector<double> shares;
  ByteSet stray_leads;
  bool is_exact = false;
};

CharBytes BytesOf(const CharSet& set) {
  if (set.empty()) return {.bytes = {{}}, .shares = {0}, .is_exact = true};
  const size_t length = EncodeChar(set.ranges().front().first).size();
  CharBytes result{.bytes = std::vector<ByteSet>(length)};
  size_t members = 0;
  for (const CharRange& range : set.ranges()) {
    for (char32_t code = range.first; code <= range.last; ++code) {
      const std::string text = EncodeChar(code);
      if (text.size() > length) {
        result.stray_leads.set(static_cast<uint8_t>(text[0]));
        code |= (1U << 6 * (text.size() - 1)) - 1;  // The last with that first byte.
        continue;
      }
      for (size_t i = 0; i < length; ++i) result.bytes[i].set(static_cast<uint8_t>(text[i]));
      ++members;
    }
  }
  size_t spellings = 1;
  for (const ByteSet& bytes : result.bytes) {
    spellings *= bytes.count();
    result.shares.push_back(ShareOf(bytes));
  }
  result.is_exact = spellings == members;
  return result;
}

struct Choice {
  std::vector<ByteNeedle> needles;
  ByteSet stray_leads;
  double cost = INFINITY;  // For each byte of text, and without the strays.

  double Total() const { return cost + ShareOf(stray_leads) * kLineCost / 16; }
};

class Chooser {
 public:
  Choice Best(const RegexNeeds& needs) {
    Choice best;
    for (const RegexNeed& need : needs.all) {
      if (need.size() > kMaxNeedles) continue;
      Choice all{.cost = 0};
      for (const RegexWay& way : need) {
        Choice one = needs.is_exact ? OfStretch(way.front(), true) : OfWay(way);
        std::ranges::move(one.needles, std::back_inserter(all.needles));
        all.stray_leads |= one.stray_leads;
        all.cost += one.cost;
      }
      KeepCheaper(best, std::move(all));
    }
    return best;
  }

 private:
  static void KeepCheaper(Choice& best, Choice other) {
    if (other.Total() < best.Total()) best = std::move(other);
  }

  const CharBytes& Known(const CharSet* set) {
    const auto [place, is_new] = known_.try_emplace(set);
    if (is_new) place->second = BytesOf(*set);
    return place->second;
  }

  // Tries each run whole, and its stretches between the classes that have strays.
  Choice OfWay(const RegexWay& way) {
    Choice best;
    for (const CharRun& run : way) {
      KeepCheaper(best, OfStretch(run, false));
      const auto has_strays = [&](const CharSet* set) { return Known(set).stray_leads.any(); };
      for (auto start = run.begin(); start != run.end();) {
        const auto end = std::find_if(start, run.end(), has_strays);
        KeepCheaper(best, OfStretch({start, end}, false));
        start = std::find_if_not(end, run.end(), has_strays);
      }
    }
    return best;
  }

  Choice OfStretch(std::span<const CharSet* const> chars, bool is_match) {
    if (chars.empty()) return {};
    Choice choice;
    ByteNeedle needle{.is_match = is_match && chars.size() <= kMaxNeedleChars};
    std::vector<double> shares;
    for (const CharSet* set : chars.first(std::min(chars.size(), kMaxNeedleChars))) {
      const CharBytes& known = Known(set);
      needle.bytes.insert(needle.bytes.end(), known.bytes.begin(), known.bytes.end());
      shares.insert(shares.end(), known.shares.begin(), known.shares.end());
      needle.is_match &= known.is_exact;
      choice.stray_leads |= known.stray_leads;
    }
    const auto share_of = [&](size_t first, size_t count) {
      double share = 1;
      for (size_t i = first; i < std::min(first + count, shares.size()); ++i) share *= shares[i];
      return share;
    };
    for (size_t at = 1; at + kProbeBytes <= shares.size(); ++at) {
      if (share_of(at, kProbeBytes) < share_of(needle.probe_offset, kProbeBytes)) {
        needle.probe_offset = at;
      }
    }
    // Neighbours in text are far from independent; the roots allow for that.
    choice.cost = std::pow(share_of(needle.probe_offset, kProbeBytes), 0.7) * kProbeCost +
                  std::pow(share_of(0, shares.size()), 0.6) * kLineCost;
    choice.needles.push_back(std::move(needle));
    return choice;
  }

  std::unordered_map<const CharSet*, CharBytes> known_;
};

// Needles with like probes should share a bucket, whose probe fits any mix of theirs.
std::string ProbeKey(const ByteNeedle& needle) {
  std::string key;
  const size_t end = std::min(needle.probe_offset + kProbeBytes, needle.bytes.size());
  for (size_t i = needle.probe_offset; i < end; ++i) {
    size_t byte = 0;
    while (byte < 255 && !needle.bytes[i][byte]) ++byte;
    key += static_cast<char>(byte);
  }
  return static_cast<char>(key.size()) + key;
}

bool Fits(const ByteNeedle& needle, std::string_view text, size_t probe_at) {
  if (probe_at < needle.probe_offset) return false;
  text.remove_prefix(probe_at - needle.probe_offset);
  if (text.size() < needle.bytes.size()) return false;
  for (size_t i = 0; i < needle.bytes.size(); ++i) {
    if (!needle.bytes[i][static_cast<uint8_t>(text[i])]) return false;
  }
  return true;
}

}  // namespace

std::optional<Prefilter> Prefilter::For(const RegexNode& regex, const ByteScanKernels& kernels) {
  Choice choice = Chooser().Best(NeedsOf(regex));
  if (std::isinf(choice.cost)) return std::nullopt;
  Prefilter filter;
  filter.kernels_ = &kernels;
  filter.finds_spans_ = choice.needles.size() == 1 && choice.stray_leads.none();
  size_t buckets = filter.buckets_.size();
  if (choice.stray_leads.any()) filter.Place({.bytes = {choice.stray_leads}}, --buckets);
  std::vector<std::pair<std::string, size_t>> order;
  for (const ByteNeedle& needle : choice.needles)
    order.emplace_back(ProbeKey(needle), order.size());
  std::ranges::sort(order);
  for (size_t i = 0; i < order.size(); ++i) {
    filter.Place(std::move(choice.needles[order[i].second]), i * buckets / order.size());
  }
  return filter;
}

void Prefilter::Place(ByteNeedle needle, size_t bucket) {
  for (size_t place = 0; place < kProbeBytes; ++place) {
    const size_t i = needle.probe_offset + place;
    for (size_t byte = 0; byte < 256; ++byte) {
      if (i < needle.bytes.size() && !needle.bytes[i][byte]) continue;
      probes_.low[place][byte & 15] |= 1 << bucket;
      probes_.high[place][byte >> 4] |= 1 << bucket;
    }
  }
  buckets_[bucket].push_back(std::move(needle));
}

Prefilter::Hit Prefilter::Find(std::string_view text, int64_t& credit) const {
  for (size_t at = 0; at < text.size(); ++at) {
    const size_t skipped = kernels_->find_probe(probes_, text.data() + at, text.size() - at);
    at += skipped;
    credit += static_cast<int64_t>(skipped);
    if (at == text.size()) break;
    for (unsigned fitting = ProbesAt(probes_, text.data() + at, text.size() - at); fitting != 0;
         fitting &= fitting - 1) {
      for (const ByteNeedle& needle : buckets_[std::countr_zero(fitting)]) {
        if (Fits(needle, text, at)) return {at - needle.probe_offset, &needle};
        --credit;
      }
    }
    credit -= static_cast<int64_t>(kProbeCost);
    if (credit < 0) return {at};
  }
  return {text.size()};
}

}  // namespace caret
