// What the n-gram index is asked on behalf of a regex.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "index/grep/gram_segment.h"
#include "index/grep/pattern/needs.h"

namespace caret {

// Invariant: a content that the regex matches is never ruled out.
class GramQuery {
 public:
  explicit GramQuery(const RegexNode& regex);

  // Whether it rules nothing out.
  bool IsOpen() const { return root_.IsOpen(); }

  // Throws DamagedSegment.
  OrdinalBits Run(const Segment& segment) const;

 private:
  struct Term {
    bool is_choice = false;        // One of `terms` will do; else all are needed, and all `hashes`.
    std::vector<uint32_t> hashes;  // The most telling first.
    std::vector<Term> terms;

    bool IsOpen() const { return !is_choice && hashes.empty() && terms.empty(); }
    void Add(Term term);
  };

  Term OfString(std::string_view folded);
  Term OfStrings(const std::vector<std::string>& folded);
  Term OfRun(const CharRun& run);
  static void Narrow(const Term& term, const Segment& segment, OrdinalBits& contents);

  size_t strings_left_ = 20'000;  // Past that many, to scan is faster than to ask.
  Term root_;
};

}  // namespace caret
