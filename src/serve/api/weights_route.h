// `POST /v1/weights`: other weights for the default model, while the server runs.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "serve/api/backend.h"
#include "serve/api/field.h"

namespace caret {

struct WeightsOrder {
  std::string model;    // A path on this machine. Empty for the model that the server began with.
  std::string adapter;  // Likewise. Empty for none.
  std::string version;
};

// Gives a backend of the same name, and of that version.
using WeightsLoader = std::function<std::unique_ptr<Backend>(const WeightsOrder&)>;

// Throws a 400 for a bad order, and for files that cannot be loaded.
std::unique_ptr<Backend> LoadOrderedWeights(const Field& body, const WeightsLoader& load);

}  // namespace caret
