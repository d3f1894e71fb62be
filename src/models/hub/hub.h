// models/hub/: gets models from a Hugging Face hub, through the cache that other tools share.
//
// Invariant: a model that is in the cache starts with no network request. Only PullModel looks for
// a newer one. Held by test_a_cached_model_starts_without_a_request in tests/e2e/.
#pragma once

#include <optional>

#include "base/progress.h"
#include "models/hub/cached_repository.h"
#include "models/hub/hub_settings.h"

namespace caret {

// An embedding model that another program fetched without its pooling or its length is not found.
std::optional<CachedModel> FindCachedModel(const HubSettings& settings, const HubModel& model,
                                           ModelKind kind = ModelKind::kAny);

// Brings the cache up to the head of main, and repairs damaged files. The kind, the architecture
// and the free space are checked before any weights are fetched. Offline, a cached model is
// returned as it is. Throws HubRefusal, kUnsupported, kBadModel, kNetwork, kIo or kInterrupted.
CachedModel PullModel(const HubSettings& settings, const HubModel& model, Progress& progress,
                      ModelKind kind = ModelKind::kAny);

}  // namespace caret
