#pragma once

#include <filesystem>
#include <stop_token>

#include "base/progress.h"
#include "context/docs/page.h"

namespace caret {

// The workspace whose lists of private files apply to `place`, which need no longer exist.
std::filesystem::path RootAround(std::filesystem::path place);

// The text files that a search of `place` would look at, less private ones, with HTML made text.
// `place` has no links in it, and may be one file. `progress` hears what was left out.
void ReadFolderPages(const std::filesystem::path& place, int max_pages, const OnDocsPage& on_page,
                     Progress& progress, const std::stop_token& stop);

}  // namespace caret
