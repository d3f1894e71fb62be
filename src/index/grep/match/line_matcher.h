// Finds the lines that a regex matches, by the cheapest means that is exact for each.
//
// A prefilter skips what it can, for as long as that pays, and a LineSieve sorts the rest. RE2
// decides the lines that it leaves open, and says where in a line the matches lie. Where RE2 lacks
// an assertion, a PikeVm has the last word. Every way finds the lines in time linear in the text.
// Held by MatchProperty.EveryPathAgreesWithThePlainOne.
#pragma once

#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "index/grep/match/line_sieve.h"
#include "index/grep/match/pike_vm.h"
#include "index/grep/match/prefilter.h"
#include "index/grep/match/re2_spelling.h"
#include "index/grep/match/run_pattern.h"

namespace caret {

// What the matchers of all threads share.
struct PreparedRegex {
  PreparedRegex(RegexNode parsed, const ByteScanKernels& scan);
  PreparedRegex(const PreparedRegex&) = delete;

  RegexNode regex;
  RegexProgram program;
  const ByteScanKernels& kernels;
  std::optional<Prefilter> prefilter;
  std::optional<RunPattern> run_pattern;
};

struct MatcherLimits {
  size_t sieve_bytes = size_t{64} << 20;
  // Unicode's classes take RE2 many milliseconds to compile, so the PikeVm takes the first lines
  // that need them.
  size_t uncompiled_bytes = 32 << 10;
};

// For one thread, since threads that shared an RE2 would share its locks.
class LineMatcher {
 public:
  // `prepared` must outlive it.
  explicit LineMatcher(const PreparedRegex& prepared, const MatcherLimits& limits = {});
  ~LineMatcher();

  // `lines` are whole, though the last may lack its newline. They must outlive the calls to Next().
  void Start(std::string_view lines) { rest_ = lines; }
  // The next line that matches, without its newline.
  std::optional<std::string_view> Next();

  // The matches in one line, as ripgrep lists them. The result lasts until the next call.
  const std::vector<MatchSpan>& Spans(std::string_view line);

 private:
  struct Engine;

  const Engine& EngineFor(SpellingRange range, SpellingGoal goal);
  const Engine& EngineFor(std::string_view line, SpellingGoal goal);
  std::string_view TakeLineAt(size_t offset);
  std::optional<std::string_view> TryPrefilter();
  std::optional<std::string_view> TrySieve();
  bool Confirms(std::string_view line, SieveVerdict verdict);
  std::optional<MatchSpan> FindSpan(std::string_view line, size_t from, const Engine*& engine);

  const PreparedRegex& prepared_;
  std::unique_ptr<Engine> engines_[2][2];
  LineSieve sieve_;
  PikeVm vm_;
  size_t uncompiled_bytes_left_;
  std::string_view rest_;
  int64_t credit_;  // The prefilter rests while this is below 0.
  int anchor_luck_ = 0;
  std::vector<MatchSpan> spans_;
};

}  // namespace caret
