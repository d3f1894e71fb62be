// Frequencies are counted over the chunks that are in the worktree, and a chunk's score is summed
// in the order of the query, so neither depends on how segments divide the files.
#include "index/search/retrieval.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/task_pile.h"
#include "index/search/weights.h"

namespace caret {
namespace {

constexpr size_t kMinKept = 200;
constexpr int kMaxThreads = 4;

float Rarity(uint64_t count, uint64_t total) {
  const double found = static_cast<double>(std::min(count, total));
  return static_cast<float>(std::log1p((static_cast<double>(total) - found + 0.5) / (found + 0.5)));
}

// One form of one term.
struct Probe {
  uint32_t term = 0;
  TermRange keys;
  float gain = 0;  // What a chunk that is full of it scores.
  float path_gain = 0;
  std::vector<std::string_view> postings;  // By segment.
};

uint64_t CountLive(const SearchedSegment& segment, const Probe& probe, std::string_view postings) {
  if (postings.empty()) return 0;
  const std::vector<bool>& live = segment.paths->live;
  if (live.empty() && probe.keys.first == probe.keys.last) {
    return segment.words.PostingCount(postings);
  }
  uint64_t count = 0;
  segment.words.ForEachPosting(
      postings, [&](uint32_t chunk, uint8_t) { count += live.empty() || live[chunk]; });
  return count;
}

std::vector<Probe> MakeProbes(std::span<const SearchedSegment> segments, const WordQuery& query,
                              std::vector<float>& rarities) {
  uint64_t chunks = 0;
  uint64_t files = 0;
  for (const SearchedSegment& segment : segments) {
    chunks += segment.paths->live_chunks;
    files += segment.paths->files.size();
  }
  std::vector<Probe> probes;
  for (uint32_t number = 0; number < query.terms.size(); ++number) {
    const QueryTerm& term = query.terms[number];
    for (const TermForm& form : term.forms) {
      Probe probe = {number, form.keys};
      uint64_t in_chunks = 0;
      uint64_t in_paths = 0;
      for (const SearchedSegment& segment : segments) {
        probe.postings.push_back(segment.words.Postings(form.keys));
        in_chunks += CountLive(segment, probe, probe.postings.back());
        in_paths += segment.paths->TermsIn(form.keys).size();
      }
      // A rare spelling of a common word tells no more than the word.
      const float rarity = Rarity(in_chunks, chunks);
      if (rarities.size() == number) rarities.push_back(rarity);
      probe.gain = term.weight * form.weight * std::min(rarity, rarities[number]);
      probe.path_gain = probe.gain * Rarity(in_paths, files) / Rarity(std::min(files, 1UL), files);
      if (in_chunks + in_paths > 0) probes.push_back(std::move(probe));
    }
  }
  return probes;
}

// A sum over terms of the best of each term's forms. Terms must come in order.
struct Tally {
  float total = 0;
  float best = 0;
  uint32_t term = 0;

  void Add(uint32_t to_term, float score) {
    const float before = best * static_cast<float>(term == to_term);  // A branch is unforeseeable.
    best = std::max(before, score);
    total += best - before;
    term = to_term;
  }
};

// Keeps the chunks that are best by `measure`, and at most `per_file` of each file.
class BestChunks {
 public:
  BestChunks(size_t count, size_t per_file) : count_(count), per_file_(per_file) {}

  float bar() const { return bar_; }
  void Offer(float measure, const FoundChunk& chunk) { kept_.push_back({measure, chunk}); }

  void EndFile() {
    if (kept_.size() > file_begin_ + per_file_) Keep(file_begin_, per_file_);
    if (kept_.size() > 2 * count_) Trim();
    file_begin_ = kept_.size();
  }

  // Between files, and `other` has seen none of the same.
  void Absorb(const BestChunks& other) {
    kept_.insert(kept_.end(), other.kept_.begin(), other.kept_.end());
    file_begin_ = kept_.size();
  }

  void MoveTo(std::vector<FoundChunk>& chunks) {
    if (kept_.size() > count_) Trim();
    for (const Entry& entry : kept_) chunks.push_back(entry.chunk);
  }

 private:
  struct Entry {
    float measure = 0;
    FoundChunk chunk;
  };

  void Keep(size_t begin, size_t count) {
    const std::span<Entry> entries = std::span(kept_).subspan(begin);
    std::ranges::nth_element(entries, entries.begin() + static_cast<ptrdiff_t>(count - 1),
                             [](const Entry& a, const Entry& b) {
                               return a.measure != b.measure ? a.measure > b.measure
                                                             : ComesFirst(a.chunk, b.chunk);
                             });
    kept_.resize(begin + count);
  }

  void Trim() {
    Keep(0, count_);
    bar_ = kept_.back().measure;
  }

  size_t count_;
  size_t per_file_;
  size_t file_begin_ = 0;
  float bar_ = 1e-9F;
  std::vector<Entry> kept_;
};

// Some models' cosines all lie within a tenth of each other, so the prior counts for little.
float CosineMeasure(float cosine, float prior) { return cosine * (0.9F + 0.1F * prior); }

struct CosineSum {
  double total = 0;
  double count = 0;
};

// For one thread.
class Retriever {
 public:
  Retriever(const WordQuery& words, const SearchQuery& query, std::span<const Probe> probes)
      : words_(words),
        query_(query),
        probes_(probes),
        by_words_(std::max<size_t>(kMinKept, 3 * size_t(query.limit)), std::max(query.limit, 20)),
        by_cosine_(by_words_) {
    for (size_t byte = 0; byte < 256; ++byte) {
      const float root = (static_cast<float>(byte) + 0.5F) / 4;
      shrink_[byte] =
          1 / (1 - rank::kLengthEffect + rank::kLengthEffect * root * root / rank::kPivotParts);
      const auto field = [&](uint8_t flag, float weight) { return byte & flag ? weight : 0; };
      fields_[byte] =
          field(Posting::kInName, rank::kInName) + field(Posting::kInScope, rank::kInScope) +
          field(Posting::kDeclared, rank::kDeclared) + field(Posting::kInHead, rank::kInHead);
    }
    role_priors_ = {1,
                    rank::kType,
                    rank::kContinuation,
                    rank::kDeclarations,
                    rank::kImports,
                    PathPrior(PathSort::kTest),
                    words.wants_prose ? 1 : rank::kProse,
                    rank::kOther,
                    rank::kBulk};
    // A little over, for rounding.
    greatest_lift_ =
        std::ranges::max(role_priors_) * (query.near.empty() ? 1 : 1 + rank::kNear) * 1.001F;
  }

  CosineSum Scan(const SearchedSegment& segment, size_t number) {
    cosines_ = {};
    if (segment.paths->files.empty()) return {};
    const std::span<const ChunkShape> shapes = segment.words.Shapes();
    chunk_tallies_.assign(shapes.size(), {});
    path_tallies_.assign(segment.paths->files.size(), {});
    for (const Probe& probe : probes_) {
      const TermUse use = words_.terms[probe.term].use;
      AddPostings(segment.words, shapes, probe, probe.postings[number]);
      if (use == TermUse::kStopWord) continue;
      for (const SegmentPaths::Term& term : segment.paths->TermsIn(probe.keys)) {
        const float weight = term.in_file_name ? rank::kInFileName : rank::kInFolder;
        path_tallies_[term.file].Add(probe.term, probe.path_gain * weight);
      }
    }
    for (size_t file = 0; file < path_tallies_.size(); ++file) ScanFile(segment, shapes, file);
    return cosines_;
  }

  void Absorb(const Retriever& other) {
    by_words_.Absorb(other.by_words_);
    by_cosine_.Absorb(other.by_cosine_);
  }

  void Finish(Retrieval& result) {
    by_words_.MoveTo(result.chunks);
    by_cosine_.MoveTo(result.chunks);
    std::ranges::sort(result.chunks, ComesFirst);
    const auto twins = std::ranges::unique(
        result.chunks, {}, [](const FoundChunk& each) { return std::pair(each.path, each.chunk); });
    result.chunks.erase(twins.begin(), twins.end());
  }

 private:
  void AddPostings(const WordSegment& words, std::span<const ChunkShape> shapes, const Probe& probe,
                   std::string_view postings) {
    const std::span<Tally> tallies = chunk_tallies_;
    const uint32_t term = probe.term;
    const float gain = probe.gain;
    const TermUse use = words_.terms[term].use;
    if (use == TermUse::kDefinition) {
      return words.ForEachPosting(postings, [&](uint32_t chunk, uint8_t posting) {
        if (posting & (Posting::kInName | Posting::kDeclared)) tallies[chunk].Add(term, gain);
      });
    }
    // A stop word counts only for a chunk that has another.
    const float least_total = use == TermUse::kStopWord ? 0 : -1;
    words.ForEachPosting(postings, [&](uint32_t chunk, uint8_t posting) {
      Tally& tally = tallies[chunk];
      const float count = static_cast<float>(posting & Posting::kCount);
      const float frequency = count * shrink_[shapes[chunk].root_length] + fields_[posting];
      const float score = gain * frequency / (frequency + rank::kSaturation);
      tally.Add(term, score * static_cast<float>(tally.total > least_total));
    });
  }

  float PathPrior(PathSort sort) const {
    if (sort == PathSort::kTest) return words_.wants_tests ? 1 : rank::kTest;
    if (sort == PathSort::kExample) return words_.wants_examples ? 1 : rank::kExample;
    return sort == PathSort::kForeign ? rank::kForeign : 1;
  }

  // Whether any of a file's chunks may be among the best, as few are. It sums their cosines too.
  bool MayPlace(const SearchedSegment& segment, uint32_t first, uint32_t end, float path_score,
                float file_prior) {
    float words = 0;
    for (uint32_t chunk = first; chunk < end; ++chunk) {
      words = std::max(words, chunk_tallies_[chunk].total);
    }
    float cosine = 0;
    float sum = 0;
    for (uint32_t chunk = first; chunk < end && !segment.cosines.empty(); ++chunk) {
      cosine = std::max(cosine, segment.cosines[chunk]);
      sum += segment.cosines[chunk];
    }
    cosines_.total += sum;
    cosines_.count += end - first;
    const float prior = file_prior * greatest_lift_;
    return (words + path_score) * prior >= by_words_.bar() ||
           CosineMeasure(cosine, prior) >= by_cosine_.bar();
  }

  void ScanFile(const SearchedSegment& segment, std::span<const ChunkShape> shapes, size_t number) {
    const SegmentPaths::File& file = segment.paths->files[number];
    const auto path_of = [&]() -> auto& { return segment.covered->paths[file.ordinal][file.copy]; };
    if (!query_.under.empty() && !LiesUnder(path_of(), query_.under)) return;
    const ContentRecord& content = segment.words.contents()[file.ordinal];
    const uint32_t end = segment.words.contents()[file.ordinal + 1].first_chunk;
    float file_prior = PathPrior(file.sort) * (content.generated ? rank::kGenerated : 1);
    const float path_score = path_tallies_[number].total;
    if (!MayPlace(segment, content.first_chunk, end, path_score, file_prior)) return;
    const std::string& path = path_of();
    if (!query_.near.empty()) file_prior *= 1 + rank::kNear * Nearness(path, query_.near);

    for (uint32_t chunk = content.first_chunk; chunk < end; ++chunk) {
      const float prior = file_prior * role_priors_[static_cast<size_t>(shapes[chunk].role)];
      const float own = chunk_tallies_[chunk].total;
      // A file that matches only by its path is shown by its start.
      const float words = own + (own > 0 || chunk == content.first_chunk ? path_score : 0);
      const float cosine = segment.cosines.empty() ? 0 : segment.cosines[chunk];
      const auto offer = [&](float measure, BestChunks& best) {
        if (!(measure >= best.bar())) return;
        best.Offer(measure, {&segment.words, &path, file.ordinal, chunk, words, cosine, prior});
      };
      offer(words * prior, by_words_);
      offer(CosineMeasure(cosine, prior), by_cosine_);
    }
    by_words_.EndFile();
    by_cosine_.EndFile();
  }

  const WordQuery& words_;
  const SearchQuery& query_;
  std::span<const Probe> probes_;
  std::array<float, 256> shrink_{};  // By ChunkShape::root_length.
  std::array<float, 256> fields_{};  // By posting.
  std::array<float, 256> role_priors_{};
  float greatest_lift_ = 1;  // That a chunk's role and its file's nearness can give.
  std::vector<Tally> chunk_tallies_;
  std::vector<Tally> path_tallies_;
  BestChunks by_words_;
  BestChunks by_cosine_;
  CosineSum cosines_;  // Of the segment in hand.
};

}  // namespace

bool ComesFirst(const FoundChunk& a, const FoundChunk& b) {
  return a.path == b.path ? a.chunk < b.chunk : *a.path < *b.path;
}

Retrieval Retrieve(std::span<const SearchedSegment> segments, const WordQuery& words,
                   const SearchQuery& query) {
  Retrieval result;
  const std::vector<Probe> probes = MakeProbes(segments, words, result.rarities);
  TaskPile pile(std::min(TaskPile::DefaultThreads(), kMaxThreads));
  std::vector<Retriever> retrievers(pile.max_threads(), Retriever(words, query, probes));
  std::vector<CosineSum> sums(segments.size());
  for (size_t i = 0; i < segments.size(); ++i) {
    pile.Add([&, i](int thread) { sums[i] = retrievers[thread].Scan(segments[i], i); });
  }
  pile.Run();
  for (size_t i = 1; i < retrievers.size(); ++i) retrievers[0].Absorb(retrievers[i]);
  retrievers[0].Finish(result);
  CosineSum all;
  for (const CosineSum& sum : sums) all = {all.total + sum.total, all.count + sum.count};
  if (all.count > 0) result.mean_cosine = static_cast<float>(all.total / all.count);
  return result;
}

}  // namespace caret
