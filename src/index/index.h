// index/: knows what is in a workspace, and finds it by meaning, by name or by pattern.
//
// Invariant: an answer reflects every save that finished before the question was asked, and holds
// nothing of a secret or ignored file. What is stored only makes answers faster: it may be deleted
// or damaged at any time.
//
// Paths are from the workspace's root, as bytes. Lines count from 1, and include both ends.
#pragma once

#include <cstdint>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "base/progress.h"
#include "models/embedder_choice.h"
#include "syntax/syntax.h"

namespace caret {

struct SearchQuery {
  std::string text;
  int limit = 10;
  std::vector<std::string> under;  // Only these files and folders; empty for all.
  std::string near;                // The user's file or folder. What lies close to it is lifted.
  EmbedderChoice embedder;
};

struct SearchHit {
  std::string path;
  int start_line = 0;
  int end_line = 0;
  double score = 0;  // Higher is better. It compares only with others of the same answer.
  std::string name;  // Of the enclosing definition, as "Cart.total". May be empty.
};

struct SearchResult {
  std::vector<SearchHit> hits;  // Best first.
  uint64_t chunks = 0;
  uint64_t embedded_chunks = 0;   // While it is below `chunks`, the hits are by words alone.
  uint64_t unread_files = 0;      // Still to be indexed, and so not searched.
  std::string embedding_problem;  // For people: why the model could not be used.
};

enum class NameMatch : uint8_t {
  kExact,  // "total", or with enclosing names: "Cart.total", "Cart::total".
  kLoose,  // Also in another case, and as a part of the name.
};

struct SymbolQuery {
  std::vector<std::string> names;
  NameMatch match = NameMatch::kExact;
  int limit = 20;  // For each name.
  std::string near;
};

struct SymbolHit {
  std::string path;
  int start_line = 0;  // With its comments and decorators.
  int end_line = 0;
  int name_line = 0;  // Where the code itself starts.
  DefinitionKind kind = DefinitionKind::kFunction;
  std::string name;
  std::string scope;
  bool has_body = false;
};

struct RegexQuery {
  std::vector<std::string> patterns;  // In ripgrep's syntax. Any one may match.
  bool ignore_case = false;
  bool fixed_strings = false;
  bool whole_words = false;
};

// Which files a grep covers, in the sense of ripgrep's flags.
struct FileScope {
  std::string folder;              // The user's, where `globs` are anchored. Empty for the root.
  std::vector<std::string> under;  // Only these files and folders; empty for all.
  std::vector<std::string> globs;
  std::vector<std::string> types;
  std::vector<std::string> unwanted_types;
  bool hidden = false;
};

struct UpdateRequest {
  EmbedderChoice embedder;
  std::string near;  // Files close to this come first.
};

struct IndexStatus {
  uint64_t files = 0;
  uint64_t source_bytes = 0;
  uint64_t files_without_grams = 0;
  uint64_t files_without_words = 0;
  uint64_t chunks = 0;
  uint64_t embedded_chunks = 0;
  uint64_t embedded_here = 0;  // Chunks that this process has given to a model.
  std::string embedder;
  bool paused_on_battery = false;
  bool watching = false;    // Otherwise each question first looks at every file.
  uint64_t gram_bytes = 0;  // On disk, as are the next two.
  uint64_t word_bytes = 0;
  uint64_t vector_bytes = 0;
  std::vector<std::string> problems;  // For people.
};

// Any thread may call any method. Each throws kInterrupted once `stop` is set.
class Index {
 public:
  virtual ~Index() = default;

  // Returns when all is indexed and embedded.
  virtual IndexStatus Update(const UpdateRequest& request, Progress& progress,
                             const std::stop_token& stop) = 0;
  // It counts the vectors of `embedder`, and makes none.
  virtual IndexStatus Status(const EmbedderChoice& embedder, const std::stop_token& stop) = 0;

  // These two first read the files that have changed, if that takes no longer than some seconds.
  virtual SearchResult Search(const SearchQuery& query, Progress& progress,
                              const std::stop_token& stop) = 0;
  // For each name in turn, best first.
  virtual std::vector<SymbolHit> Definitions(const SymbolQuery& query, Progress& progress,
                                             const std::stop_token& stop) = 0;

  // The files in `scope`, less some or all of those that cannot match. Nullopt if the index cannot
  // tell sooner than a walk would. Throws kBadInput for a bad pattern.
  virtual std::optional<std::vector<std::string>> Candidates(const RegexQuery& query,
                                                             const FileScope& scope,
                                                             const std::stop_token& stop) = 0;
};

}  // namespace caret
