// The n-gram index. It only narrows the files: the regex decides.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "index/index.h"
#include "index/store/coverage.h"
#include "index/store/segment_kind.h"

namespace caret {

const SegmentKind& GramSegmentKind();

// As Index::Candidates(), for the worktree at `root`. Files that `coverage` lacks are candidates.
// Throws DamagedSegment.
std::optional<std::vector<std::string>> FindCandidates(const std::filesystem::path& root,
                                                       const Coverage& coverage,
                                                       const RegexQuery& query,
                                                       const FileScope& scope);

}  // namespace caret
