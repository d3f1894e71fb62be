#include "engine/scheduler.h"

#include <algorithm>
#include <chrono>
#include <tuple>

#include "base/error.h"

namespace caret {

void Scheduler::Add(std::unique_ptr<Sequence> sequence) {
  const uint64_t tenant = sequence->options().tenant;
  fair_share_.Join(tenant);
  entries_.push_back({std::move(sequence), KvCache::Lease(tenant), ++arrivals_});
  Order();
}

void Scheduler::Order() {
  const auto place = [this](const Entry& entry) {
    return std::tuple(fair_share_.Standing(entry.tenant()), entry.tenant(),
                      -static_cast<int>(entry.priority()), entry.arrival);
  };
  entries_.sort([&](const Entry& one, const Entry& other) { return place(one) < place(other); });
}

// A tenant who calls everything a keystroke must not shut the others out of other models.
Priority Scheduler::priority() const {
  const Entry& first = entries_.front();
  const bool is_believed = first.tenant() == 0 || fair_share_.IsFresh(first.tenant());
  return is_believed ? first.priority() : std::min(first.priority(), Priority::kNormal);
}

bool Scheduler::WouldYieldTo(const GenerationOptions& options) const {
  const Entry& first = entries_.front();
  if (options.tenant == first.tenant()) return options.priority > first.priority();
  return fair_share_.Standing(options.tenant) < fair_share_.Standing(first.tenant());
}

void Scheduler::Resume(Entry& entry) {
  Sequence& sequence = *entry.sequence;
  const bool records = sequence.options().record_experts && pass_.choices_per_token() > 0;
  if (!records && (entry.started || sequence.options().cache_prompt)) {
    cache_.Match(entry.lease, sequence.tokens().first(sequence.first_unscored()));
  }
  if (!entry.started) sequence.NoteCached(entry.lease.length());
}

// Its own tenant's later ones. For a tenant's first, then also the others' later ones, and last
// their first ones that are newer. The oldest first one thus yields to none, and always gets on.
std::vector<Scheduler::Entry*> Scheduler::WhoYieldsPagesTo(const Entry& entry) {
  std::vector<Entry*> yielding;
  std::vector<Entry*> later;
  std::vector<Entry*> newer_firsts;
  bool is_past = false;
  for (auto each = entries_.rbegin(); each != entries_.rend(); ++each) {
    const auto before = std::next(each);
    is_past = is_past || &*each == &entry;
    if (each->tenant() == entry.tenant()) {
      if (!is_past) yielding.push_back(&*each);
    } else if (before != entries_.rend() && before->tenant() == each->tenant()) {
      later.push_back(&*each);
    } else if (each->arrival > entry.arrival) {
      newer_firsts.push_back(&*each);
    }
  }
  if (&entry == &entries_.front()) {
    yielding.insert(yielding.end(), later.begin(), later.end());
    yielding.insert(yielding.end(), newer_firsts.begin(), newer_firsts.end());
  }
  return yielding;
}

bool Scheduler::MakeRoom(Entry& entry, int tokens) {
  const auto fits = [&] { return cache_.Reserve(entry.lease, entry.lease.length() + tokens); };
  if (fits()) return true;
  return std::ranges::any_of(WhoYieldsPagesTo(entry), [&](Entry* other) {
    cache_.Release(other->lease, other->sequence->tokens());
    return fits();
  });
}

// The oldest, unless another is much shorter. Prompts of like length often share their start, and
// read one after the other they compute it once.
const Scheduler::Entry* Scheduler::FavouredPrompt() const {
  constexpr int kTimesShorter = 4;
  const Entry* favoured = nullptr;
  for (const Entry& entry : entries_) {
    if (!entry.IsLike(entries_.front()) || entry.answering()) continue;
    if (favoured == nullptr || entry.unread() <= favoured->unread() / kTimesShorter) {
      favoured = &entry;
    }
  }
  return favoured;
}

std::vector<Scheduler::Entry*> Scheduler::OthersAnswers(int most) {
  std::vector<Entry*> answers;
  const Entry* first = &entries_.front();
  for (Entry& entry : entries_) {
    if (entry.tenant() != first->tenant()) first = &entry;
    const bool rides = first != &entries_.front() && entry.IsLike(*first) && entry.answering();
    if (rides && std::ssize(answers) < most) answers.push_back(&entry);
  }
  return answers;
}

// Of at most `allowed` tokens, in a pass that has about so many `others`.
Scheduler::Share Scheduler::ShareOf(Entry& entry, int allowed, int others) {
  // Logits are large, so a prompt that is to be scored goes in short passes.
  const int before_scores = std::max(0, entry.sequence->first_unscored() - entry.lease.length());
  const int count = std::min({entry.unread(), allowed, before_scores + kSharedPassTokens});
  const auto unread = entry.sequence->tokens().subspan(entry.lease.length(), count);
  Share share = {&entry, {unread.begin(), unread.end()}};
  share.samples = count == entry.unread() && entry.sequence->room() > 0;
  if (share.samples) {
    const std::vector<Guess> guesses =
        entry.sequence->Propose(std::min(allowed - count, kSharedPassTokens));
    share.drafted = cost_.WorthVerifying(guesses, others + count);
    for (int i = 0; i < share.drafted; ++i) share.tokens.push_back(guesses[i].token);
  }
  const int end = entry.lease.length() + count;
  const int needed = std::max(0, end - entry.sequence->first_unscored());
  share.scored = needed - (count == entry.unread() ? 1 : 0);
  share.wanted_logits = share.samples || share.scored > 0 ? needed + share.drafted : 0;
  return share;
}

// A long pass is for prompts that hold up no answer, and no other tenant.
int Scheduler::PassTokens() const {
  const Entry& first = entries_.front();
  const int most = first.priority() == Priority::kKeystroke ? batch_tokens_ : budget_;
  const bool is_shared = std::ranges::any_of(entries_, [&](const Entry& entry) {
    return entry.tenant() != first.tenant() || (entry.IsLike(first) && entry.answering());
  });
  return is_shared ? std::min(most, kSharedPassTokens) : most;
}

// Empty if the first tenant can get no pages.
std::vector<Scheduler::Share> Scheduler::Plan() {
  const Entry& first = entries_.front();
  const Entry* const favoured = FavouredPrompt();
  const int whole = PassTokens();
  const bool goes_alone = favoured != nullptr && fair_share_.IsFresh(first.tenant());
  const std::vector<Entry*> riders = OthersAnswers(goes_alone ? 0 : whole / 2);
  const int budget = whole - static_cast<int>(riders.size());
  int promised = static_cast<int>(std::ranges::count_if(
      entries_, [&](const Entry& entry) { return entry.IsLike(first) && entry.answering(); }));
  const int favoured_tokens = favoured != nullptr ? std::min(favoured->unread(), budget / 2) : 0;
  promised += favoured_tokens;
  int used = 0;
  std::vector<Share> shares;
  for (Entry& entry : entries_) {
    if (!entry.IsLike(first) || used == budget) break;
    if (entry.answering()) --promised;
    if (&entry == favoured) promised -= favoured_tokens;
    const int allowed = std::max(budget - used - promised, entry.answering() || used == 0 ? 1 : 0);
    if (allowed == 0) continue;
    if (!entry.lease.holds_pages()) Resume(entry);
    Share share = ShareOf(entry, allowed, used + promised + whole - budget);
    const int tokens = static_cast<int>(share.tokens.size());
    if (!MakeRoom(entry, tokens)) break;
    entry.started = true;
    used += tokens;
    shares.push_back(std::move(share));
  }
  for (Entry* rider : riders) {
    if (used == 0 || !rider->answering()) continue;
    if (!cache_.Reserve(rider->lease, rider->lease.length() + 1)) continue;
    rider->started = true;
    shares.push_back(ShareOf(*rider, 1, used));
  }
  return shares;
}

uint64_t Scheduler::PassOverFirstTenant() {
  const uint64_t tenant = entries_.front().tenant();
  const auto others =
      std::ranges::find_if(entries_, [&](const Entry& entry) { return entry.tenant() != tenant; });
  CHECK(others != entries_.end());
  entries_.splice(entries_.end(), entries_, entries_.begin(), others);
  return tenant;
}

void Scheduler::Deliver(const Share& share, int first_logits) {
  Entry& entry = *share.entry;
  Sequence& sequence = *entry.sequence;
  std::vector<std::span<float>> logits(share.wanted_logits);
  for (int i = 0; i < share.wanted_logits; ++i) logits[i] = pass_.Logits(first_logits + i);
  sequence.Score(std::span(logits).first(share.scored));
  if (!share.samples) {
    const int read = entry.lease.length() + static_cast<int>(share.tokens.size());
    cache_.Commit(entry.lease, sequence.tokens().first(read));
    sequence.NoteRead(read);
    return;
  }
  try {
    sequence.Advance(std::span(logits).subspan(share.scored),
                     std::span(share.tokens).last(share.drafted));
    // The newest token has not been through the model. Rejected ones are simply written over.
    cache_.Commit(entry.lease, sequence.tokens().first(sequence.tokens().size() - 1));
  } catch (const std::exception&) {
    entry.error = std::current_exception();
  }
}

void Scheduler::Step(const std::function<bool(Priority)>& overtaken) {
  try {
    std::vector<uint64_t> passed_over;
    std::vector<Share> shares;
    while ((shares = Plan()).empty()) passed_over.push_back(PassOverFirstTenant());
    std::vector<Chunk> chunks;
    int tokens = 0;
    for (const Share& share : shares) {
      const KvCache::Lease& lease = share.entry->lease;
      chunks.push_back({share.tokens, lease.length(), lease.memory(), share.wanted_logits,
                        share.entry->sequence->ExpertsAt(lease.length(), share.tokens.size(),
                                                         pass_.choices_per_token())});
      tokens += static_cast<int>(share.tokens.size());
    }
    const auto cancelled = [](const Share& share) {
      return share.entry->sequence->mailbox()->cancelled();
    };
    const auto start = std::chrono::steady_clock::now();
    if (!pass_.Forward(chunks, [&] {
          return overtaken(entries_.front().priority()) || std::ranges::all_of(shares, cancelled);
        })) {
      budget_ = std::max(budget_ / 2, std::min(batch_tokens_, 8));
      // Tab cancels at every keystroke, and that time is its user's too.
      if (std::ranges::all_of(shares, cancelled)) {
        const std::chrono::duration<double> lost = std::chrono::steady_clock::now() - start;
        fair_share_.Charge(entries_.front().tenant(), lost.count());
      }
      return;
    }
    const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
    cost_.Record(tokens, time.count(), pass_.experts_read());
    for (const Share& share : shares) {
      fair_share_.Charge(share.entry->tenant(),
                         time.count() * static_cast<double>(share.tokens.size()) / tokens);
    }
    // Or they would come back with a claim to all the time that they waited.
    for (const uint64_t tenant : passed_over) fair_share_.Charge(tenant, time.count());
    computed_tokens_ += tokens;
    if (entries_.front().priority() != Priority::kKeystroke) {
      budget_ = std::min(budget_ * 2, batch_tokens_);
    }

    int first_logits = 0;
    for (size_t i = 0; i < shares.size(); ++i) {
      Deliver(shares[i], first_logits);
      first_logits += chunks[i].wanted_logits;
    }
  } catch (const std::bad_alloc&) {
    entries_.back().error = std::current_exception();
  } catch (const Error&) {  // The GPU has failed.
    for (Entry& entry : entries_) entry.error = std::current_exception();
  }
}

void Scheduler::Retire(const std::function<void(int, int)>& publish) {
  std::list<Entry> retired;
  int running = 0;
  for (auto next = entries_.begin(); next != entries_.end();) {
    const auto entry = next++;
    if (entry->error || entry->sequence->ended() || entry->sequence->mailbox()->cancelled()) {
      cache_.Release(entry->lease, entry->sequence->tokens());
      fair_share_.Leave(entry->tenant());
      retired.splice(retired.end(), entries_, entry);
    } else if (entry->lease.holds_pages()) {
      ++running;
    }
  }
  Order();
  publish(running, static_cast<int>(entries_.size()) - running);
  for (Entry& entry : retired) {
    if (entry.error) {
      entry.sequence->mailbox()->Fail(std::move(entry.error));
    } else {
      entry.sequence->Close();
    }
  }
}

}  // namespace caret
