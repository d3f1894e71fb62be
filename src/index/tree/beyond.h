// The part of a search that a snapshot cannot answer.
#pragma once

#include <string>
#include <vector>

#include "index/tree/snapshot.h"
#include "workspace/ignore/walk.h"

namespace caret {

// The files that WalkFiles(request) visits, but that `tree` lacks or holds as kSkipped: those that
// the filter brings in, and those in starts or folders that the tree did not enter. Sorted. With
// the tree's other files that pass FileFilter::AdmitsListed(), they are all that the walk visits.
// Goes to the disk only for those parts. The starts are from the root, without "." or "..".
std::vector<std::string> FilesBeyond(const Snapshot& tree, const WalkRequest& request);

}  // namespace caret
