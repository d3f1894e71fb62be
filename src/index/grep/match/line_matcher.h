// Finds the lines that a regex matches, by the cheapest means that is exact for each.
//
// A prefilter skips what it can, for as long as that pays. RE2 decides, with a small spelling of
// the regex for ASCII lines, and a full one that is compiled if another line needs it. Where RE2
// lacks an assertion, a PikeVm has the last word. Every way takes time linear in the text.
// Held by MatchProperty.EveryPathAgreesWithThePlainOne.
#pragma once

#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "index/grep/match/pike_vm.h"
#include "index/grep/match/prefilter.h"
#include "index/grep/match/re2_spelling.h"

namespace caret {

// What the matchers of all threads share.
struct PreparedRegex {
  PreparedRegex(RegexNode parsed, const ByteScanKernels& scan);

  RegexNode regex;
  const ByteScanKernels& kernels;
  std::optional<Prefilter> prefilter;
};

// For one thread, since threads that shared an RE2 would share its locks.
class LineMatcher {
 public:
  // `prepared` must outlive it.
  explicit LineMatcher(const PreparedRegex& prepared);
  ~LineMatcher();

  // `lines` are whole, though the last may lack its newline. They must outlive the calls to Next().
  void Start(std::string_view lines);
  // The next line that matches, without its newline.
  std::optional<std::string_view> Next();

  // The matches in one line, as ripgrep lists them. The result lasts until the next call.
  const std::vector<MatchSpan>& Spans(std::string_view line);

 private:
  struct Engine;

  Engine& EngineFor(LineRange range, SpellingGoal goal);
  Engine& EngineFor(std::string_view line, SpellingGoal goal);
  PikeVm& Vm();
  std::string_view TakeLineAt(size_t offset);
  std::optional<std::string_view> TryPrefilter();
  std::optional<std::string_view> TryRegex();
  bool Matches(std::string_view line);
  std::optional<MatchSpan> FindSpan(std::string_view line, size_t from, Engine*& engine);

  const PreparedRegex& prepared_;
  std::unique_ptr<Engine> engines_[2][2];
  std::optional<PikeVm> vm_;
  std::string_view rest_;
  const char* ascii_end_ = nullptr;  // If it is past the start of rest_, all before it is ASCII.
  int64_t credit_ = 0;               // The prefilter rests while this is below 0.
  std::vector<MatchSpan> spans_;
};

}  // namespace caret
