// The name of a model on a Hugging Face hub.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/error.h"

namespace caret {

// What a model is wanted for.
enum class ModelKind : uint8_t { kAny, kLanguage, kEmbedding };

// Both parts have been checked, and are safe to use in a path.
struct HubModel {
  std::string repository;  // "ORG/NAME".
  std::string file;        // A GGUF file in it. Empty leaves the choice of files to us.

  // Reads "ORG/NAME[/FILE]". Throws kBadInput.
  static HubModel Parse(std::string_view text);

  // "ORG/NAME[/FILE]".
  std::string name() const { return file.empty() ? repository : repository + "/" + file; }
  // As --model takes it.
  std::string spec() const { return "hf:" + name(); }

  bool operator==(const HubModel&) const = default;
};

// The hub answered, and will not give us the model: it is missing, private, gated or blocked.
class HubRefusal : public Error {
 public:
  using Error::Error;
};

bool IsGguf(std::string_view name);

// Whether `name`, joined to a folder, names something inside that folder.
bool StaysInFolder(std::string_view name);

}  // namespace caret
