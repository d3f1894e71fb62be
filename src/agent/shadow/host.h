// The process in which a shadow's workbench runs, and what its owner tells it first.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "agent/shadow/shadow.h"

namespace caret {

// The only argument of that process. It is not for users.
inline constexpr std::string_view kShadowHostArgument = "--shadow-host";

// Its descriptors, after the standard ones.
inline constexpr int kShadowSocketNumber = 3;
inline constexpr int kShadowLockNumber = 4;
inline constexpr int kShadowProgramNumber = 5;

struct ShadowOpening {
  std::string root;
  std::string store;
  std::string index_folder;  // The repository's, which is only read.
  ShadowKind first_choice = ShadowKind::kOverlay;
  EmbedderChoice embedder;
  bool no_sandbox = false;
  bool check_edits = true;
  uint64_t max_result_bytes = 0;
  uint64_t max_run_bytes = 0;
};

// Serves the owner until that leaves, and gives the exit status.
int HostShadow();

}  // namespace caret
