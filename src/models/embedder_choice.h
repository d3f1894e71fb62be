// An embedding model as a plain value, so that a command can choose it and a daemon can open it.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "models/embedder.h"

namespace caret {

// Complete: opening it reads no setting and no variable, and downloads nothing.
struct EmbedderChoice {
  std::string name;  // For people. Empty for no model.

  std::string path;  // Absolute. Empty for a remote model.
  bool quantized = true;

  std::string url;  // Of the remote route.
  std::string remote_model;
  std::vector<std::string> headers;  // "Name: value". They may hold a key, so never store them.

  bool operator==(const EmbedderChoice&) const = default;
};

// Null for no model.
std::shared_ptr<Embedder> OpenEmbedder(const EmbedderChoice& choice);

}  // namespace caret
