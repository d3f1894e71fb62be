// Brings what is known of one folder's entries up to date, short of reading its files.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "index/tree/live_folder.h"

namespace caret {

// The folders that the user wants indexed.
class FolderChoice {
 public:
  // `root` ends with a slash, and `folders` start from it. None stands for all.
  FolderChoice(const std::string& root, const std::vector<std::string>& folders);

  // Both take an absolute path with a slash at its end.
  bool Covers(std::string_view folder) const;
  bool LeadsOn(std::string_view folder) const;  // It is covered, or holds a folder that is.

  const std::vector<std::string>& folders() const { return folders_; }

 private:
  std::vector<std::string> folders_;
};

struct RefreshResult {
  std::vector<FileNode*> to_read;  // In the folder's `new_files`, where they are kUnread till then.
  bool new_hard_link = false;
};

// Does what the folder needs, and passes on to its children what they need in turn.
RefreshResult RefreshFolder(LiveFolder& folder, const FolderRules& outer_rules,
                            const FolderChoice& choice);

}  // namespace caret
