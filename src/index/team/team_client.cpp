#include "index/team/team_client.h"

#include <algorithm>

#include "base/ascii.h"
#include "index/team/team_keys.h"
#include "models/remote/complaint.h"

namespace caret {
namespace {

constexpr std::chrono::seconds kHelloPatience(10);
constexpr std::chrono::seconds kWorkPatience(300);
constexpr size_t kMaxReplyBytes = size_t{32} << 20;

template <class Item, class Ask>
void InBatches(std::span<const Item> items, size_t most, const Ask& ask) {
  for (size_t at = 0; at < items.size(); at += most) {
    ask(items.subspan(at, std::min(most, items.size() - at)));
  }
}

}  // namespace

TeamClient::TeamClient(Membership membership, std::stop_token stop)
    : membership_(std::move(membership)), stop_(std::move(stop)) {
  CheckTeamAddress(membership_);
}

std::string TeamClient::Post(std::string_view route, const TeamWriter& message,
                             std::chrono::seconds patience) {
  const std::string& url = membership_.url;
  ClientRequest request{.url = fmt::format("{}{}{}", url.substr(0, url.find_last_not_of('/') + 1),
                                           kTeamRoutes, route),
                        .headers = {"Content-Type: application/octet-stream"},
                        .bearer_token = membership_.key,
                        .authorities_file = membership_.authorities_file,
                        .authorities_advice = "join with --ca-file",
                        .stall_limit = patience};
  std::string reply;
  const auto take = [&](std::string_view piece) {
    if (reply.append(piece).size() <= kMaxReplyBytes) return true;
    throw Error(Code::kNetwork, "the reply of {} has no end", UrlHost(url));
  };
  const ClientResponse response = http_.Post(request, message.bytes(), take, stop_);
  sent_bytes_ += message.bytes().size();
  received_bytes_ += reply.size();
  if (response.status == 404 ||
      (response.ok() && response.header("content-type") != "application/octet-stream")) {
    throw Error(Code::kNetwork,
                "{} is no team index of this version; start one with 'caret serve --index'",
                UrlHost(url));
  }
  if (response.ok()) return reply;
  const std::string refusal = fmt::format("{} refused ({}): {}", UrlHost(url), response.status,
                                          TrimAscii(ComplaintOf(response).message));
  if (response.status == 409) throw ItemVanished(Code::kBusy, "{}", refusal);
  throw Error(Code::kNetwork, "{}", refusal);
}

TeamStanding TeamClient::AskStanding(std::string_view route) {
  const TeamToken check =
      membership_.secret.empty() ? TeamToken() : SecretCheck(membership_.secret);
  return TeamReader(Post(route, TeamWriter().Put(check), kHelloPatience)).Get<TeamStanding>();
}

TeamStanding TeamClient::Hello() { return AskStanding("hello"); }

TeamStanding TeamClient::Claim() { return AskStanding("claim"); }

TeamStanding TeamClient::Greet() {
  TeamStanding standing = Hello();
  // The server's index has been deleted, and its keys kept.
  if (!standing.secret_is_set) standing = Claim();
  if (!standing.secret_matches) {
    throw Error(Code::kBadInput,
                "the other members of {} use another secret; get it from one of them with 'caret "
                "team secret', and join with that",
                standing.repository);
  }
  return standing;
}

std::vector<bool> TeamClient::Known(const VectorSpace& space, std::span<const Proof> proofs) {
  std::vector<bool> known;
  InBatches(proofs, kMaxProofsAsked, [&](std::span<const Proof> batch) {
    const std::string reply = Post("known", TeamWriter().Put(space).PutList(batch), kWorkPatience);
    for (const char answer : TeamReader(reply).Take(batch.size())) known.push_back(answer != 0);
  });
  return known;
}

std::vector<AuthoredCodes> TeamClient::Vectors(const VectorSpace& space,
                                               std::span<const TeamToken> chunks) {
  std::vector<AuthoredCodes> vectors;
  InBatches(chunks, MaxVectorsAsked(space), [&](std::span<const TeamToken> batch) {
    const std::string reply =
        Post("vectors", TeamWriter().Put(space).PutList(batch), kWorkPatience);
    TeamReader reader(reply);
    for (size_t i = 0; i < batch.size(); ++i) {
      AuthoredCodes& vector = vectors.emplace_back(AuthoredCodes{reader.Get<std::string>()});
      if (!vector.author.empty()) vector.codes = reader.Take(space.dimensions);
    }
  });
  return vectors;
}

void TeamClient::Put(const VectorSpace& space, const TeamToken& tree, std::string_view items) {
  Post("put", TeamWriter().Put(space).Put(tree).Append(items), kWorkPatience);
}

uint64_t TeamClient::Commit(const VectorSpace& space, const TeamToken& tree,
                            const TeamToken& root) {
  return TeamReader(Post("commit", TeamWriter().Put(space).Put(tree).Put(root), kWorkPatience))
      .Get<uint64_t>();
}

uint64_t TeamClient::Leave(const TeamToken& tree) {
  return TeamReader(Post("leave", TeamWriter().Put(tree), kWorkPatience)).Get<uint64_t>();
}

std::vector<SealedHit> TeamClient::Search(const VectorSpace& space, std::string_view query_codes,
                                          uint32_t limit, std::span<const Proof> proofs) {
  const std::string reply =
      Post("search", TeamWriter().Put(space).Put(limit).Append(query_codes).PutList(proofs),
           kWorkPatience);
  return TeamReader(reply).GetList<SealedHit>(limit);
}

}  // namespace caret
