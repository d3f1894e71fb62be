// All that is derived from a repository's secret. Only clients hold it.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "index/team/rotation.h"
#include "index/team/team_wire.h"

namespace caret {

inline constexpr std::string_view kTeamSecretPrefix = "caret-secret-";

// As people pass it on. It is always 256 random bits, so that the server cannot try passwords.
std::string NewTeamSecret();

// Lets the server tell members who hold different secrets, and tells it nothing else.
// Throws kBadInput for text that NewTeamSecret() did not make, as does TeamKeys.
TeamToken SecretCheck(std::string_view secret);

// The keys for one embedder. Any thread may use them.
class TeamKeys {
 public:
  TeamKeys(std::string_view secret, std::string_view embedder_identity, uint32_t dimensions);

  const VectorSpace& space() const { return space_; }

  TeamToken ChunkToken(std::string_view text) const;
  // `chunking` is all else that decides how the bytes are cut into chunks.
  TeamToken FileToken(std::string_view chunking, std::string_view bytes) const;

  // Padded to a multiple of 32 bytes. One name looks different in each `folder`.
  std::string SealName(std::string_view folder, std::string_view name) const;
  std::optional<std::string> UnsealName(std::string_view folder, std::string_view sealed) const;

  // To and from the rotated codes that the server compares.
  std::string Disguise(std::vector<float> values) const;
  std::vector<float> Reveal(std::string_view codes) const;

 private:
  TeamKeys(const std::string& space_key, uint32_t dimensions);

  VectorSpace space_;
  std::string chunk_key_;
  std::string file_key_;
  std::string name_key_;
  SecretRotation rotation_;
};

}  // namespace caret
