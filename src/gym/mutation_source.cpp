// Bugs by syntax-aware mutation.
#include "gym/file_rounds.h"
#include "syntax/mutations.h"

namespace caret {
namespace {

class MutationProposer : public FileRounds<Mutation> {
 public:
  using FileRounds::FileRounds;

 private:
  std::vector<Mutation> PlacesIn(const Quarry::File& file) override {
    return MutationsOf(*file.language, file.text);
  }

  TaskProposal Propose(const std::string& path, const Quarry::File& file,
                       const Mutation& mutation) override {
    return {{{path, mutation.AppliedTo(file.text)}}};
  }
};

}  // namespace

std::unique_ptr<TaskProposer> ProposeMutations(const Quarry& quarry) {
  return std::make_unique<MutationProposer>(quarry);
}

}  // namespace caret
