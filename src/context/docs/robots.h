// What a site's robots.txt allows us (RFC 9309), under the name "caret".
#pragma once

#include <chrono>
#include <string>
#include <string_view>
#include <vector>

namespace caret {

class RobotRules {
 public:
  // Reads the first 500 KiB. Empty text allows everything.
  explicit RobotRules(std::string_view text = {});

  // `path` has its query, and is spelt as a WebAddress has it.
  bool Allows(std::string_view path) const;
  // From Crawl-delay, up to a minute.
  std::chrono::milliseconds delay() const { return group_.delay; }

 private:
  struct PathRule {
    std::string pattern;
    bool allows = false;
  };
  struct RuleGroup {
    std::vector<PathRule> rules;
    std::chrono::milliseconds delay{0};
  };

  RuleGroup group_;
};

}  // namespace caret
