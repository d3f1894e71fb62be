// The requests of the team index. One thread at a time.
//
// Nothing that the server says is trusted to be well formed. A refusal throws an Error with its
// words.
#pragma once

#include <cstdint>
#include <span>
#include <stop_token>
#include <string>
#include <vector>

#include "base/http_client.h"
#include "index/team/membership.h"
#include "index/team/team_wire.h"

namespace caret {

// Another member's sync took away an item that the server had said it has. Start again.
class ItemVanished : public Error {
 public:
  using Error::Error;
};

class TeamClient {
 public:
  // Sends nothing yet.
  TeamClient(Membership membership, std::stop_token stop);

  const Membership& membership() const { return membership_; }
  const std::stop_token& stop() const { return stop_; }
  // Of the bodies of all requests so far.
  uint64_t sent_bytes() const { return sent_bytes_; }
  uint64_t received_bytes() const { return received_bytes_; }

  // Gives up soon on a server that does not answer. The secret may be empty.
  TeamStanding Hello();
  // Makes ours the repository's secret, unless it has one.
  TeamStanding Claim();
  // Hello(), which also throws unless the server knows the repository by our secret.
  TeamStanding Greet();

  // These two take any number, and answer for each. A missing vector has no author.
  std::vector<bool> Known(const VectorSpace& space, std::span<const Proof> proofs);
  std::vector<AuthoredCodes> Vectors(const VectorSpace& space, std::span<const TeamToken> chunks);

  void Put(const VectorSpace& space, const TeamToken& tree, std::string_view items);
  // These two return how many items the server could drop.
  uint64_t Commit(const VectorSpace& space, const TeamToken& tree, const TeamToken& root);
  uint64_t Leave(const TeamToken& tree);

  std::vector<SealedHit> Search(const VectorSpace& space, std::string_view query_codes,
                                uint32_t limit, std::span<const Proof> proofs);

 private:
  TeamStanding AskStanding(std::string_view route);
  std::string Post(std::string_view route, const TeamWriter& message,
                   std::chrono::seconds patience);

  const Membership membership_;
  const std::stop_token stop_;
  HttpClient http_;
  uint64_t sent_bytes_ = 0;
  uint64_t received_bytes_ = 0;
};

}  // namespace caret
