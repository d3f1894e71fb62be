// Cuts a diff into parts that a model can attend to, and finds each the code that it bears on.
#pragma once

#include <memory>
#include <span>
#include <stop_token>
#include <string>
#include <vector>

#include "agent/review/reviewed_files.h"
#include "context/pack.h"
#include "index/index.h"

namespace caret {

// Some changed lines, with the function around them if that is short.
struct ReviewHunk {
  const ReviewedChange* change = nullptr;
  LineRange lines;                 // Of the newer version.
  std::string text;                // With a heading, and numbers on the lines of the newer version.
  std::vector<std::string> names;  // Of the definitions that it changes or removes.
};

using ReviewPart = std::vector<ReviewHunk>;

// Every changed line is in one hunk, of at most `most_tokens` unless one line has more. Lines over
// 1,000 bytes are cut. Linear in the files.
std::vector<ReviewHunk> CutIntoHunks(std::span<const ReviewedChange> changes, int most_tokens,
                                     const TokenCounter& count);

// In their order, with at most `most_tokens` in a part.
std::vector<ReviewPart> PackIntoParts(std::vector<ReviewHunk> hunks, int most_tokens,
                                      const TokenCounter& count);

// The hunks in the order of that pass: as they are, backwards, and then shuffled.
std::string ShowPart(const ReviewPart& part, int pass);

struct PartSources {
  const std::filesystem::path& root;
  const ReviewSubject& subject;
  ReviewedFiles& files;
  std::shared_ptr<Index> index;  // May be null.
};

// The callers of what the part changes, and the definitions of what it uses.
std::string ContextOfPart(const ReviewPart& part, const PartSources& sources, int most_tokens,
                          const TokenCounter& count, const std::stop_token& stop);

}  // namespace caret
