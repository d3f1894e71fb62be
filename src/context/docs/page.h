// One page of outside documentation, as the text that is kept of it.
#pragma once

#include <cstddef>
#include <functional>
#include <string>

namespace caret {

inline constexpr size_t kMaxPageBytes = 10'000'000;
inline constexpr size_t kMaxDocsBytes = 200'000'000;  // Of one site or folder, as it is read.

struct DocsPage {
  std::string origin;  // Its address, or its path.
  std::string path;    // From the top of its site or folder.
  std::string text;    // UTF-8.
};

using OnDocsPage = std::function<void(const DocsPage& page)>;

}  // namespace caret
