// What the team index's client and server agree on. docs/team-index.md describes each message.
//
// Everything is named by a token: 128 bits that only someone with the repository's secret and the
// content can work out. To show a token is the proof of having the content, so the server never
// stores one and never sends one.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "base/digest.h"

namespace caret {

inline constexpr std::string_view kTeamRoutes = "/team/v1/";

inline constexpr size_t kMaxProofsAsked = 16384;  // In one `known` or `vectors`.
inline constexpr size_t kMaxFolderEntries = 32;   // Wider folders are split into parts.
inline constexpr size_t kMaxSealedNameBytes = 1100;
inline constexpr uint32_t kMaxTeamHits = 1000;

using TeamToken = Digest;

enum class ItemKind : uint8_t { kChunk, kFile, kFolder };

struct Proof {
  ItemKind kind = ItemKind::kChunk;
  TeamToken token;
};

// One embedder's part of a repository. Nothing is shared between two spaces.
struct VectorSpace {
  TeamToken tag;
  uint32_t dimensions = 0;
};

inline size_t MaxVectorsAsked(const VectorSpace& space) {
  return std::min(kMaxProofsAsked, (size_t{8} << 20) / space.dimensions);
}

struct AuthoredCodes {
  std::string author;  // The member who sent it. Empty if there is no such vector.
  std::string codes;
};

struct SealedEntry {
  Proof proof;
  std::string name;  // Encrypted. Empty for one part of a wide folder.
};

// A chunk that is like the query.
struct SealedHit {
  uint32_t proof = 0;              // Which of the request's proofs it lies under.
  std::vector<std::string> names;  // From there down to its file, encrypted.
  uint32_t chunk = 0;              // Its number in that file.
  float cosine = 0;
};

struct TeamStanding {
  std::string user;
  std::string repository;
  bool secret_is_set = false;
  bool secret_matches = false;
  uint64_t trees = 0;  // Of all members.
  uint64_t used_bytes = 0;
  uint64_t quota_bytes = 0;
};

// The first half of a SHA-256 or an HMAC.
TeamToken TokenOfHash(std::string_view hash);

// The entries' tokens are secret, so this needs no key, and the server can work it out as well.
TeamToken FolderToken(std::span<const SealedEntry> entries);

// Numbers are little-endian. Texts and lists have a count of 32 bits in front.
class TeamWriter {
 public:
  template <class Value>
    requires std::is_arithmetic_v<Value> || std::is_enum_v<Value> || std::is_same_v<Value, Digest>
  TeamWriter& Put(const Value& value) {
    return Append({reinterpret_cast<const char*>(&value), sizeof value});
  }
  TeamWriter& Put(std::string_view text) {
    return Put(static_cast<uint32_t>(text.size())).Append(text);
  }
  TeamWriter& Put(const Proof& proof) { return Put(proof.kind).Put(proof.token); }
  TeamWriter& Put(const VectorSpace& space) { return Put(space.tag).Put(space.dimensions); }
  TeamWriter& Put(const SealedEntry& entry) { return Put(entry.proof).Put(entry.name); }
  TeamWriter& Put(const SealedHit& hit);
  TeamWriter& Put(const TeamStanding& standing);

  template <class List>
  TeamWriter& PutList(const List& list) {
    Put(static_cast<uint32_t>(list.size()));
    for (const auto& value : list) Put(value);
    return *this;
  }

  // Without a count.
  TeamWriter& Append(std::string_view bytes) {
    bytes_ += bytes;
    return *this;
  }

  const std::string& bytes() const { return bytes_; }

 private:
  std::string bytes_;
};

// Throws kBadInput for a message that is cut short or holds a value out of range.
class TeamReader {
 public:
  explicit TeamReader(std::string_view bytes) : rest_(bytes) {}

  template <class Value>
  Value Get() {
    Value value{};
    Fill(value);
    return value;
  }

  template <class Value>
  std::vector<Value> GetList(size_t most) {
    std::vector<Value> list;
    for (uint32_t left = Count(most); left > 0; --left) list.push_back(Get<Value>());
    return list;
  }

  std::string_view Take(size_t count);
  bool done() const { return rest_.empty(); }

 private:
  uint32_t Count(size_t most);

  template <class Value>
    requires std::is_arithmetic_v<Value> || std::is_same_v<Value, Digest>
  void Fill(Value& value) {
    std::memcpy(&value, Take(sizeof value).data(), sizeof value);
  }
  void Fill(bool& value) { value = Get<uint8_t>() != 0; }
  void Fill(std::string& text) { text = Take(Get<uint32_t>()); }
  void Fill(ItemKind& kind);
  void Fill(Proof& proof);
  void Fill(VectorSpace& space);
  void Fill(SealedEntry& entry);
  void Fill(SealedHit& hit);
  void Fill(TeamStanding& standing);

  std::string_view rest_;
};

}  // namespace caret
