#include "index/team/team_wire.h"

#include "base/crypto.h"
#include "base/error.h"
#include "index/vectors/vector_rows.h"

namespace caret {
namespace {

constexpr size_t kMaxNamesInPath = 4096;

void Require(bool sound, std::string_view fault) {
  if (!sound) throw Error(Code::kBadInput, "a message of the team index {}", fault);
}

}  // namespace

TeamToken TokenOfHash(std::string_view hash) { return TeamReader(hash).Get<TeamToken>(); }

TeamToken FolderToken(std::span<const SealedEntry> entries) {
  return TokenOfHash(Sha256(TeamWriter().Put("caret team 1 folder").PutList(entries).bytes()));
}

TeamWriter& TeamWriter::Put(const SealedHit& hit) {
  return Put(hit.proof).PutList(hit.names).Put(hit.chunk).Put(hit.cosine);
}

TeamWriter& TeamWriter::Put(const TeamStanding& standing) {
  Put(standing.user).Put(standing.repository);
  Put(standing.secret_is_set).Put(standing.secret_matches);
  return Put(standing.trees).Put(standing.used_bytes).Put(standing.quota_bytes);
}

std::string_view TeamReader::Take(size_t count) {
  Require(count <= rest_.size(), "is cut short");
  const std::string_view taken = rest_.substr(0, count);
  rest_.remove_prefix(count);
  return taken;
}

uint32_t TeamReader::Count(size_t most) {
  const auto count = Get<uint32_t>();
  if (count > most)
    Require(false, fmt::format("has a list of {}, over the limit of {}", count, most));
  return count;
}

void TeamReader::Fill(ItemKind& kind) {
  kind = static_cast<ItemKind>(Get<uint8_t>());
  Require(kind <= ItemKind::kFolder, "has an item of an unknown kind");
}

void TeamReader::Fill(Proof& proof) {
  Fill(proof.kind);
  Fill(proof.token);
}

void TeamReader::Fill(VectorSpace& space) {
  Fill(space.tag);
  Fill(space.dimensions);
  Require(space.dimensions >= 1 && space.dimensions <= kMaxVectorDimensions,
          "has vectors with too many dimensions, or with none");
}

void TeamReader::Fill(SealedEntry& entry) {
  Fill(entry.proof);
  Fill(entry.name);
  Require(entry.proof.kind != ItemKind::kChunk, "has a chunk in a folder");
  Require(entry.name.size() <= kMaxSealedNameBytes, "has a name that is too long");
}

void TeamReader::Fill(SealedHit& hit) {
  hit = {Get<uint32_t>(), GetList<std::string>(kMaxNamesInPath), Get<uint32_t>(), Get<float>()};
  Require(hit.cosine > -2 && hit.cosine < 2, "has a score that is no cosine");
}

void TeamReader::Fill(TeamStanding& standing) {
  standing = {Get<std::string>(), Get<std::string>(), Get<bool>(),    Get<bool>(),
              Get<uint64_t>(),    Get<uint64_t>(),    Get<uint64_t>()};
}

}  // namespace caret
