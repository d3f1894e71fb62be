// Where tasks come from. A source only proposes: make.h decides what is kept.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "gym/gym.h"
#include "models/model.h"
#include "syntax/syntax.h"

namespace caret {

// Whether a file of that name is source code that was written here, be it a test or not.
bool IsOwnSourcePath(const std::string& path);
bool IsInNestedRepository(const std::filesystem::path& root, const std::string& path);
// Null for a file that is generated, very long or in no language that we know.
const Language* LanguageOfOwnSource(const std::string& path, std::string_view bytes);

// The first sentence of a function's documentation. Empty if it says too little, or too much.
std::string QuestionFromDoc(std::string_view doc);

// The source code of a snapshot in which a task may lie: no test, and nothing generated.
class Quarry {
 public:
  // `blank` has the snapshot and the test command. It and `gym` must outlive this.
  Quarry(Gym& gym, const GymTask& blank, uint64_t seed);

  struct File {
    std::string text;
    const Language* language = nullptr;
  };

  const std::filesystem::path& root() const { return gym_.root(); }
  uint64_t seed() const { return seed_; }
  // In an order that the seed decides. Read() may still refuse one.
  const std::vector<std::string>& paths() const { return paths_; }
  std::optional<File> Read(const std::string& path) const;

  // Whether a task may have these files: they differ from the snapshot's, in no test; they parse no
  // worse; they are all of one split; and their diff is UTF-8.
  bool Admits(const FileTexts& files) const;

 private:
  Gym& gym_;
  const GymTask& blank_;
  uint64_t seed_;
  std::vector<std::string> paths_;
};

// The functions and methods that have a body, at any depth.
std::vector<Definition> FunctionsIn(const Quarry::File& file);

struct TaskProposal {
  FileTexts files;
  std::string question = {};  // Of a search.
};

class TaskProposer {
 public:
  virtual ~TaskProposer() = default;

  // None when it has no more.
  virtual std::optional<TaskProposal> Next() = 0;
  // The last proposal became a task.
  virtual void NoteKept() {}
};

// Their arguments must outlive them.
std::unique_ptr<TaskProposer> ProposeMutations(const Quarry& quarry);
// Throws kBadInput outside a git repository.
std::unique_ptr<TaskProposer> ProposeRevertedFixes(const Quarry& quarry,
                                                   const std::stop_token& stop);
std::unique_ptr<TaskProposer> ProposeModelBugs(const Quarry& quarry, Model& model,
                                               const std::stop_token& stop);
std::unique_ptr<TaskProposer> ProposeSearches(const Quarry& quarry);

}  // namespace caret
