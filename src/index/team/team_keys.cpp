#include "index/team/team_keys.h"

#include "base/crypto.h"
#include "base/error.h"
#include "index/vectors/vector_rows.h"

namespace caret {
namespace {

constexpr size_t kSecretBytes = 32;
constexpr size_t kNameKeyBytes = 64;
constexpr size_t kNameStepBytes = 32;

std::string SecretBytes(std::string_view secret) {
  const auto bytes = secret.starts_with(kTeamSecretPrefix)
                         ? BytesOfHex(secret.substr(kTeamSecretPrefix.size()))
                         : std::nullopt;
  if (!bytes || bytes->size() != kSecretBytes) {
    throw Error(Code::kBadInput,
                "that is not a repository's secret, which is '{}' and {} hex digits; a teammate "
                "gets it with 'caret team secret'",
                kTeamSecretPrefix, 2 * kSecretBytes);
  }
  return *bytes;
}

std::string SpaceKey(std::string_view secret, std::string_view embedder, uint32_t dimensions) {
  if (dimensions < 1 || dimensions > kMaxVectorDimensions) {
    throw Error(Code::kBadInput,
                "the model's vectors have {} dimensions; a team index takes 1 to {}", dimensions,
                kMaxVectorDimensions);
  }
  return DeriveKey(SecretBytes(secret),
                   TeamWriter().Put("caret team 1 space").Put(embedder).Put(dimensions).bytes());
}

// Never empty.
std::string ContextOf(std::string_view folder) { return std::string(folder) + '/'; }

}  // namespace

std::string NewTeamSecret() {
  return std::string(kTeamSecretPrefix) + HexOf(RandomBytes(kSecretBytes));
}

TeamToken SecretCheck(std::string_view secret) {
  return TokenOfHash(DeriveKey(SecretBytes(secret), "caret team 1 check"));
}

TeamKeys::TeamKeys(std::string_view secret, std::string_view embedder_identity, uint32_t dimensions)
    : TeamKeys(SpaceKey(secret, embedder_identity, dimensions), dimensions) {}

TeamKeys::TeamKeys(const std::string& space_key, uint32_t dimensions)
    : space_{TokenOfHash(DeriveKey(space_key, "tag")), dimensions},
      chunk_key_(DeriveKey(space_key, "chunks")),
      file_key_(DeriveKey(space_key, "files")),
      name_key_(DeriveKey(space_key, "names", kNameKeyBytes)),
      rotation_(DeriveKey(space_key, "rotation"), dimensions) {}

TeamToken TeamKeys::ChunkToken(std::string_view text) const {
  return TokenOfHash(HmacSha256(chunk_key_, text));
}

TeamToken TeamKeys::FileToken(std::string_view chunking, std::string_view bytes) const {
  return TokenOfHash(HmacSha256(file_key_, Sha256(bytes).append(chunking)));
}

std::string TeamKeys::SealName(std::string_view folder, std::string_view name) const {
  std::string padded(name);
  padded.resize((name.size() / kNameStepBytes + 1) * kNameStepBytes);
  return SealText(name_key_, ContextOf(folder), padded);
}

std::optional<std::string> TeamKeys::UnsealName(std::string_view folder,
                                                std::string_view sealed) const {
  std::optional<std::string> name = UnsealText(name_key_, ContextOf(folder), sealed);
  if (name) name = name->substr(0, name->find('\0'));
  return name;
}

std::string TeamKeys::Disguise(std::vector<float> values) const {
  return VectorCodes(rotation_.Apply(std::move(values)));
}

std::vector<float> TeamKeys::Reveal(std::string_view codes) const {
  return rotation_.Undo(VectorValues(codes));
}

}  // namespace caret
