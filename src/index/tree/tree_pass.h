// One round of work on the stale folders: list them, read the files that changed, seal the nodes.
#pragma once

#include <atomic>
#include <functional>

#include "base/progress.h"
#include "index/tree/folder_refresh.h"
#include "index/tree/live_folder.h"

namespace caret {

struct PassControl {
  Progress& progress;
  std::function<bool()> should_stop;  // Asked often, and on several threads.
  std::atomic<bool>& is_long;         // Set once the pass turns out to have much to do.
};

// True if `root.node` is now current. Otherwise it was stopped, and another pass can go on.
bool RunPass(LiveFolder& root, const SharedRules& outer_rules, const FolderChoice& choice,
             const PassControl& control);

}  // namespace caret
