// What a FileTree knows of one folder between snapshots, and what it has yet to do there.
//
// All work is written down here before it is done, so a pass may stop at any folder and another go
// on from it. During a pass, a folder belongs to the one task that was given it.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "index/tree/snapshot.h"
#include "workspace/ignore/folder_rules.h"

namespace caret {

class FolderLedger;

struct LiveFolder {
  enum class Need : uint8_t {
    kTouched,  // Only the entries in `touched` may have changed.
    kRules,    // So may the rules, so each entry is judged again.
    kAll,      // Nothing here or beneath is known to be as it was.
  };
  enum class Access : uint8_t { kListed, kRefused, kGone };
  enum class Skip : uint8_t { kByRules, kNotChosen };

  LiveFolder(FolderLedger& its_ledger, LiveFolder* its_parent, std::string its_name,
             std::string its_path);
  LiveFolder(const LiveFolder&) = delete;
  LiveFolder& operator=(const LiveFolder&) = delete;
  ~LiveFolder();

  // Has the next pass come here. Not during a pass.
  void Require(Need at_least);
  void Touch(std::string entry);

  // The files as far as they are known.
  const std::vector<FileNode>& files() const;

  FolderLedger& ledger;
  LiveFolder* const parent;
  const std::string name;
  const std::string path;  // Absolute, with a slash at its end.

  // As last sealed. Before that, any older node, whose stamps may save reading some files.
  Snapshot node;
  std::optional<std::vector<FileNode>> new_files;  // By name. Not yet sealed.
  std::map<std::string, std::unique_ptr<LiveFolder>> children;
  std::map<std::string, Skip> skipped;
  Access access = Access::kListed;

  SharedRules rules;
  Digest outer_rules;  // The fingerprint of those that `rules` were built on.
  RuleLog log;

  int watch = -1;
  uint64_t device = 0;
  uint64_t inode = 0;
  std::set<std::string> hard_links;  // Files that can be written with no event in this folder.

  bool stale = true;  // This or a folder beneath it needs something, or is not sealed.
  Need need = Need::kAll;
  std::set<std::string> touched;
  std::map<std::string, Snapshot> moved_in;  // Nodes of folders from before they were renamed.
};

}  // namespace caret
