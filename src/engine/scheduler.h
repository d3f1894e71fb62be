// Decides what each forward pass holds, and hands the results back to the sequences.
//
// Each pass belongs to one tenant, by FairShare, though others' answers get a token in it too.
// Only that tenant's highest priority that has work runs. Within it, every sequence that is
// answering gets a token first, so a long prompt never stalls a stream. One prompt is promised half
// of the pass, so a short question waits neither for a long one nor for drafts. What is left goes
// to prompts and drafts, oldest first. When the KV budget runs out, the newest and least urgent
// sequence gives up its pages, and later takes back what is left of them and computes the rest
// again.
//
// Engine thread only.
#pragma once

#include <functional>
#include <list>
#include <memory>
#include <vector>

#include "engine/engine.h"
#include "engine/fair_share.h"
#include "engine/forward_pass.h"
#include "engine/kv_cache.h"
#include "engine/sequence.h"
#include "engine/step_cost.h"

namespace caret {

class Scheduler {
 public:
  // The cache must hold a whole context, so that the first sequence in line can always go on.
  Scheduler(ForwardPass& pass, KvCache& cache, int batch_tokens, const ExpertLoad& experts = {})
      : pass_(pass),
        cache_(cache),
        batch_tokens_(batch_tokens),
        budget_(batch_tokens),
        cost_(experts) {}

  void Add(std::unique_ptr<Sequence> sequence);
  bool idle() const { return entries_.empty(); }
  // Of the next pass, against other engines. Not while idle(), nor is the next.
  Priority priority() const;
  // Whether such a request would run before that pass.
  bool WouldYieldTo(const GenerationOptions& options) const;

  // Runs one pass. It is dropped between two layers if `overtaken` says that work above the given
  // priority has arrived, or if all that it serves has been cancelled.
  void Step(const std::function<bool(Priority)>& overtaken);

  // Takes out the sequences that have ended, failed or been cancelled. Their callers hear of it
  // only after `publish` has had the new counts.
  void Retire(const std::function<void(int running, int waiting)>& publish);

  uint64_t computed_tokens() const { return computed_tokens_; }

 private:
  struct Entry {
    std::unique_ptr<Sequence> sequence;
    KvCache::Lease lease;
    uint64_t arrival = 0;
    bool started = false;
    std::exception_ptr error;

    int unread() const { return static_cast<int>(sequence->tokens().size()) - lease.length(); }
    bool answering() const { return lease.holds_pages() && unread() == 1; }
    Priority priority() const { return sequence->options().priority; }
    uint64_t tenant() const { return sequence->options().tenant; }
    bool IsLike(const Entry& other) const {
      return tenant() == other.tenant() && priority() == other.priority();
    }
  };

  // One entry's part in the pass: tokens that it has not read, and then a draft.
  struct Share {
    Entry* entry;
    std::vector<Token> tokens;
    int drafted = 0;
    int scored = 0;  // Of the prompt.
    bool samples = false;
    int wanted_logits = 0;  // Of its last tokens.
  };

  void Order();
  const Entry* FavouredPrompt() const;
  std::vector<Entry*> OthersAnswers(int most);
  Share ShareOf(Entry& entry, int allowed, int others);
  int PassTokens() const;
  std::vector<Share> Plan();
  uint64_t PassOverFirstTenant();
  void Resume(Entry& entry);
  std::vector<Entry*> WhoYieldsPagesTo(const Entry& entry);
  bool MakeRoom(Entry& entry, int tokens);
  void Deliver(const Share& share, int first_logits);

  ForwardPass& pass_;
  KvCache& cache_;
  int batch_tokens_;
  int budget_;  // Falls while passes are being overtaken, so that some still reach their end.
  StepCost cost_;
  uint64_t computed_tokens_ = 0;
  uint64_t arrivals_ = 0;
  FairShare fair_share_;
  std::list<Entry> entries_;  // By tenant, in their turns; the most urgent first, then the oldest.
};

}  // namespace caret
