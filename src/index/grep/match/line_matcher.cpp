#include "index/grep/match/line_matcher.h"

#include <re2/re2.h>

#include <algorithm>
#include <cstring>

namespace caret {
namespace {

constexpr int64_t kRe2MemoryBytes = int64_t{192} << 20;  // Mostly a cache, which seldom fills.
// These are in bytes of text, as Prefilter::Find() counts.
constexpr int64_t kMaxCredit = 64 << 10;
constexpr int64_t kFreshCredit = 8 << 10;
constexpr int64_t kRestBytes = 1 << 20;
constexpr int64_t kCallCost = 32;

bool IsAscii(std::string_view text) {
  uint8_t bits = 0;
  for (const char byte : text) bits |= byte;
  return bits < 0x80;
}

// Of the line that `offset` lies in, or ends.
size_t LineStart(std::string_view text, size_t offset) {
  const void* newline = memrchr(text.data(), '\n', offset);
  return newline == nullptr ? 0 : static_cast<const char*>(newline) + 1 - text.data();
}

}  // namespace

struct LineMatcher::Engine {
  explicit Engine(const Re2Spelling& spelling)
      : is_loose(spelling.is_loose), suits_any_line(spelling.suits_any_line) {
    RE2::Options options(RE2::Latin1);
    options.set_log_errors(false);
    options.set_max_mem(kRe2MemoryBytes);
    if (!spelling.pattern.empty()) re2.emplace(spelling.pattern, options);
    if (re2 && re2->ok()) return;
    re2.reset();
    is_loose = true;
  }

  std::optional<MatchSpan> Find(std::string_view text, size_t from, RE2::Anchor anchor) const {
    if (!re2) return MatchSpan{from, from};
    re2::StringPiece match;
    if (!re2->Match({text.data(), text.size()}, from, text.size(), anchor, &match, 1)) return {};
    const size_t start = match.data() - text.data();
    return MatchSpan{start, start + match.size()};
  }

  std::optional<RE2> re2;  // None if the regex is too large for it; then everything may match.
  bool is_loose;
  bool suits_any_line;
};

PreparedRegex::PreparedRegex(RegexNode parsed, const ByteScanKernels& scan)
    : regex(std::move(parsed)),
      program(regex),
      kernels(scan),
      prefilter(Prefilter::For(regex, scan)),
      run_pattern(RunPattern::For(regex)) {}

LineMatcher::LineMatcher(const PreparedRegex& prepared, const MatcherLimits& limits)
    : prepared_(prepared),
      sieve_(prepared.program, limits.sieve_bytes),
      vm_(prepared.program),
      uncompiled_bytes_left_(limits.uncompiled_bytes),
      credit_(kFreshCredit) {}

LineMatcher::~LineMatcher() = default;

const LineMatcher::Engine& LineMatcher::EngineFor(SpellingRange range, SpellingGoal goal) {
  std::unique_ptr<Engine>& engine = engines_[static_cast<int>(range)][static_cast<int>(goal)];
  if (!engine) engine = std::make_unique<Engine>(SpellForRe2(prepared_.regex, range, goal));
  return *engine;
}

const LineMatcher::Engine& LineMatcher::EngineFor(std::string_view line, SpellingGoal goal) {
  const Engine& small = EngineFor(SpellingRange::kAscii, goal);
  if (small.suits_any_line || IsAscii(line)) return small;
  uncompiled_bytes_left_ -= std::min(uncompiled_bytes_left_, line.size());
  if (uncompiled_bytes_left_ == 0) return EngineFor(SpellingRange::kAny, goal);
  static const Engine kNone{Re2Spelling{}};
  return kNone;
}

std::optional<std::string_view> LineMatcher::Next() {
  while (!rest_.empty()) {
    const bool uses_prefilter = prepared_.prefilter && credit_ >= 0;
    const size_t size_before = rest_.size();
    const std::optional<std::string_view> line = uses_prefilter ? TryPrefilter() : TrySieve();
    if (uses_prefilter) {
      credit_ = credit_ < 0 ? -kRestBytes : std::min(credit_, kMaxCredit);
    } else if ((credit_ += static_cast<int64_t>(size_before - rest_.size())) >= 0) {
      credit_ = kFreshCredit;
    }
    if (line) return line;
  }
  return std::nullopt;
}

std::string_view LineMatcher::TakeLineAt(size_t offset) {
  const size_t start = LineStart(rest_, offset);
  const size_t end = std::min(rest_.find('\n', offset), rest_.size());
  const std::string_view line = rest_.substr(start, end - start);
  rest_.remove_prefix(std::min(end + 1, rest_.size()));
  return line;
}

std::optional<std::string_view> LineMatcher::TryPrefilter() {
  const Prefilter::Hit hit = prepared_.prefilter->Find(rest_, credit_);
  if (hit.needle == nullptr) {
    rest_.remove_prefix(hit.offset == rest_.size() ? hit.offset : LineStart(rest_, hit.offset));
    return std::nullopt;
  }
  const std::string_view line = TakeLineAt(hit.offset);
  if (hit.needle->is_match) {
    credit_ += kCallCost;
    return line;
  }
  if (Confirms(line, sieve_.Sift(line).verdict)) return line;
  credit_ -= kCallCost + static_cast<int64_t>(line.size()) / 2;
  return std::nullopt;
}

std::optional<std::string_view> LineMatcher::TrySieve() {
  // After a last newline there is no line for an empty match to lie in.
  const LineSieve::Stop stop =
      sieve_.Sift(rest_.substr(0, rest_.size() - (rest_.back() == '\n' ? 1 : 0)));
  const std::string_view line = TakeLineAt(stop.offset);
  return Confirms(line, stop.verdict) ? std::optional(line) : std::nullopt;
}

bool LineMatcher::Confirms(std::string_view line, SieveVerdict verdict) {
  if (verdict != SieveVerdict::kOpen) return verdict == SieveVerdict::kMatch;
  const Engine& engine = EngineFor(line, SpellingGoal::kLines);
  return engine.Find(line, 0, RE2::ANCHOR_START) && (!engine.is_loose || vm_.Find(line, 0));
}

std::optional<MatchSpan> LineMatcher::FindSpan(std::string_view line, size_t from,
                                               const Engine*& engine) {
  if (engine == nullptr && prepared_.prefilter && prepared_.prefilter->finds_spans()) {
    int64_t credit = INT32_MAX;
    const Prefilter::Hit hit = prepared_.prefilter->Find(line.substr(from), credit);
    if (from + hit.offset == line.size()) return std::nullopt;
    if (hit.needle != nullptr && hit.needle->is_match) {
      return MatchSpan{from + hit.offset, from + hit.offset + hit.needle->bytes.size()};
    }
  }
  if (engine == nullptr) engine = &EngineFor(line, SpellingGoal::kSpans);
  const std::bitset<256>& first_bytes = prepared_.program.first_bytes();
  while (from < line.size() && !first_bytes[static_cast<uint8_t>(line[from])]) ++from;
  if (from == line.size() && !first_bytes.all()) return std::nullopt;
  // A match at a known start saves RE2 its pass backwards. It is tried while it tends to be there.
  std::optional<MatchSpan> match;
  if (anchor_luck_ >= 0) match = engine->Find(line, from, RE2::ANCHOR_START);
  if (!match) match = engine->Find(line, from, RE2::UNANCHORED);
  anchor_luck_ = std::clamp(anchor_luck_ + (match && match->start == from ? 1 : -1), -8, 8);
  return match && engine->is_loose ? vm_.Find(line, match->start) : match;
}

const std::vector<MatchSpan>& LineMatcher::Spans(std::string_view line) {
  spans_.clear();
  const Engine* engine = nullptr;
  const bool is_run = prepared_.run_pattern &&
                      !(prepared_.prefilter && prepared_.prefilter->finds_spans()) && IsAscii(line);
  for (size_t from = 0; from <= line.size();) {
    const std::optional<MatchSpan> span =
        is_run ? prepared_.run_pattern->Find(line, from) : FindSpan(line, from, engine);
    if (!span) break;
    const bool is_empty = span->start == span->end;
    from = span->end + (is_empty ? 1 : 0);
    if (!is_empty || spans_.empty() || spans_.back().end != span->end) spans_.push_back(*span);
  }
  return spans_;
}

}  // namespace caret
