#include "context/docs/robots.h"

#include <algorithm>
#include <charconv>
#include <utility>

#include "base/ascii.h"
#include "context/docs/url.h"
#include "edit/words.h"

namespace caret {
namespace {

constexpr size_t kMaxRobotsBytes = size_t{500} << 10;
constexpr double kLongestDelaySeconds = 60;

// '*' is any run, and a final '$' the end.
bool Matches(std::string_view pattern, std::string_view path) {
  const bool to_end = pattern.ends_with('$');
  pattern.remove_suffix(to_end ? 1 : 0);
  size_t star = pattern.find('*');
  if (star == std::string_view::npos) return to_end ? path == pattern : path.starts_with(pattern);
  if (!path.starts_with(pattern.substr(0, star))) return false;
  path.remove_prefix(star);
  for (;;) {
    pattern.remove_prefix(star + 1);
    star = pattern.find('*');
    const std::string_view part = pattern.substr(0, star);
    const size_t at = path.find(part);
    if (at == std::string_view::npos) return false;
    if (star == std::string_view::npos) return !to_end || path.ends_with(part);
    path.remove_prefix(at + part.size());
  }
}

}  // namespace

RobotRules::RobotRules(std::string_view text) {
  text = Strip(text.substr(0, kMaxRobotsBytes), "\xEF\xBB\xBF", "");
  RuleGroup for_all;
  bool names_us = false;
  bool in_names = false;
  std::vector<RuleGroup*> current;
  while (!text.empty()) {
    std::string_view line = text.substr(0, text.find_first_of("\r\n"));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    line = line.substr(0, line.find('#'));
    const size_t colon = line.find(':');
    if (colon == std::string_view::npos) continue;
    const std::string key = AsciiLower(TrimAscii(line.substr(0, colon)));
    const std::string_view value = TrimAscii(line.substr(colon + 1));
    if (key == "user-agent") {
      if (!std::exchange(in_names, true)) current.clear();
      const bool is_us = AsciiLower(value.substr(0, value.find_first_of("/ "))) == "caret";
      RuleGroup* const group = is_us ? &group_ : value == "*" ? &for_all : nullptr;
      if (group != nullptr && std::ranges::count(current, group) == 0) current.push_back(group);
      names_us |= is_us;
    } else if (IsAmong(key, "allow disallow crawl-delay")) {
      in_names = false;
      for (RuleGroup* const group : current) {
        if (double seconds = 0; key == "crawl-delay") {
          std::from_chars(value.begin(), value.end(), seconds);
          seconds = seconds > 0 ? std::min(seconds, kLongestDelaySeconds) : 0;
          group->delay = std::chrono::milliseconds(static_cast<int>(seconds * 1000));
        } else if (!value.empty()) {
          group->rules.push_back({NormalEscapes(value), key == "allow"});
        }
      }
    }
  }
  if (!names_us) group_ = std::move(for_all);
}

bool RobotRules::Allows(std::string_view path) const {
  std::pair<size_t, bool> best = {0, true};  // The longest rule decides, and of two, Allow.
  for (const PathRule& rule : group_.rules) {
    if (Matches(rule.pattern, path)) best = std::max(best, {rule.pattern.size(), rule.allows});
  }
  return best.second;
}

}  // namespace caret
