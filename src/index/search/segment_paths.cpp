#include "index/search/segment_paths.h"

#include <algorithm>

#include "index/search/word_segment.h"

namespace caret {
namespace {

uint64_t Fingerprint(const CoveredSegment& covered) {
  uint64_t fingerprint = 0;
  for (const std::vector<std::string>& paths : covered.paths) {
    ++fingerprint;
    for (const std::string& path : paths) fingerprint = DigestOf(path, fingerprint).low;
  }
  return fingerprint;
}

void AddTerms(std::string_view path, Lexicon& lexicon, SegmentPaths& result) {
  const uint32_t file = result.files.size() - 1;
  const auto first = std::ssize(result.terms);
  const auto add = [&](std::string_view text, bool in_file_name) {
    for (std::string_view word; !(word = TakeWord(text)).empty();) {
      for (const uint32_t term : lexicon.TermsOf(word).all) {
        const TermKey key = lexicon.keys()[term];
        if (std::ranges::find(result.terms.begin() + first, result.terms.end(), key,
                              &SegmentPaths::Term::key) == result.terms.end()) {
          result.terms.push_back({key, file, in_file_name});
        }
      }
    }
  };
  const size_t name = path.rfind('/') + 1;
  const size_t extension = std::min(path.find('.', name + 1), path.size());
  add(path.substr(name, extension - name), true);
  add(path.substr(extension), false);
  add(path.substr(0, name), false);
}

std::shared_ptr<const SegmentPaths> Make(const CoveredSegment& covered, uint64_t fingerprint,
                                         Lexicon& lexicon) {
  const WordSegment segment(*covered.segment);
  SegmentPaths result = {.segment = covered.segment, .fingerprint = fingerprint};
  result.live.resize(segment.Shapes().size());
  for (uint32_t ordinal = 0; ordinal < covered.paths.size(); ++ordinal) {
    const uint32_t first = segment.contents()[ordinal].first_chunk;
    const uint32_t end = segment.contents()[ordinal + 1].first_chunk;
    if (first > end || end > segment.chunk_count()) segment.Damaged();
    const std::vector<std::string>& paths = covered.paths[ordinal];
    if (paths.empty() || first == end) continue;
    std::fill(result.live.begin() + first, result.live.begin() + end, true);
    result.live_chunks += end - first;
    for (uint32_t copy = 0; copy < paths.size(); ++copy) {
      result.files.push_back({ordinal, copy, SortOfPath(paths[copy])});
      AddTerms(paths[copy], lexicon, result);
    }
  }
  if (result.live_chunks == segment.chunk_count()) result.live.clear();
  std::ranges::sort(result.terms, {}, &SegmentPaths::Term::key);
  return std::make_shared<const SegmentPaths>(std::move(result));
}

}  // namespace

std::span<const SegmentPaths::Term> SegmentPaths::TermsIn(TermRange range) const {
  return {std::ranges::lower_bound(terms, range.first, {}, &Term::key),
          std::ranges::upper_bound(terms, range.last, {}, &Term::key)};
}

std::vector<std::shared_ptr<const SegmentPaths>> SegmentPathCache::For(const Coverage& coverage) {
  const std::scoped_lock lock(mutex_);
  const auto segments = coverage.segments();
  std::vector<uint64_t> live_bytes;
  for (const auto& covered : segments) live_bytes.push_back(covered->live_bytes);
  if (coverage.tree() == tree_ && live_bytes == live_bytes_ &&
      std::ranges::equal(segments, known_, {}, &CoveredSegment::segment, &SegmentPaths::segment)) {
    return known_;
  }
  Lexicon lexicon;
  std::vector<std::shared_ptr<const SegmentPaths>> fresh;
  for (const auto& covered : segments) {
    const uint64_t fingerprint = Fingerprint(*covered);
    const auto known = std::ranges::find(known_, covered->segment, &SegmentPaths::segment);
    const bool same = known != known_.end() && (*known)->fingerprint == fingerprint;
    fresh.push_back(same ? *known : Make(*covered, fingerprint, lexicon));
  }
  tree_ = coverage.tree();
  live_bytes_ = std::move(live_bytes);
  return known_ = std::move(fresh);
}

}  // namespace caret
