// A workspace on disk, and the parts of context/ put together as a feature would.
#pragma once

#include <gmock/gmock.h>

#include "context/gather.h"
#include "context/mentions.h"
#include "context/pack.h"
#include "support/support.h"

namespace caret {

using testing::HasSubstr;
using testing::Not;

inline int CountBytes(std::string_view text) { return static_cast<int>(text.size()); }

inline std::string Packed(const std::vector<ContextPiece>& pieces, int tokens = 100'000) {
  return PackContext(pieces, {tokens, tokens}, {}, CountBytes).text;
}

class SampleProject {
 public:
  // `=== name` starts a file.
  explicit SampleProject(std::string_view files) {
    std::map<std::string, std::string> texts;
    std::string name;
    for (const std::string_view line : SplitLines(files)) {
      if (line.starts_with("=== ")) {
        texts[name = Trim(line.substr(4))];
      } else if (!name.empty()) {
        texts[name] += line;
      }
    }
    for (const auto& [path, text] : texts) folder_.Write(path, text);
  }

  const TempFolder& folder() const { return folder_; }
  const Workspace& workspace() const { return workspace_; }

 private:
  TempFolder home_;
  ScopedEnv caret_home_{"CARET_HOME", home_.path().c_str()};
  TempFolder folder_;
  Workspace workspace_{folder_.path()};
};

}  // namespace caret
