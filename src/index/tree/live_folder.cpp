#include "index/tree/live_folder.h"

#include <algorithm>

#include "index/tree/folder_ledger.h"

namespace caret {

LiveFolder::LiveFolder(FolderLedger& its_ledger, LiveFolder* its_parent, std::string its_name,
                       std::string its_path)
    : ledger(its_ledger),
      parent(its_parent),
      name(std::move(its_name)),
      path(std::move(its_path)) {}

LiveFolder::~LiveFolder() { ledger.Forget(*this); }

void LiveFolder::Require(Need at_least) {
  need = std::max(need, at_least);
  for (LiveFolder* folder = this; folder != nullptr && !folder->stale; folder = folder->parent) {
    folder->stale = true;
  }
}

void LiveFolder::Touch(std::string entry) {
  Require(FolderRules::IsRuleName(entry) ? Need::kRules : Need::kTouched);
  touched.insert(std::move(entry));
}

const std::vector<FileNode>& LiveFolder::files() const {
  static const std::vector<FileNode> kNone;
  if (new_files) return *new_files;
  return node ? node->files : kNone;
}

}  // namespace caret
