#include "base/folder.h"

#include <algorithm>
#include <fstream>

namespace caret {

namespace fs = std::filesystem;

std::vector<fs::path> ListFolder(const fs::path& folder) {
  std::vector<fs::path> entries;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error); !error && entry != end(entry);
       entry.increment(error)) {
    entries.push_back(entry->path());
  }
  std::ranges::sort(entries);
  return entries;
}

std::string FirstLineOf(const fs::path& file) {
  std::string line;
  std::getline(std::ifstream(file), line);
  return line;
}

bool IsOlderThan(const fs::path& path, std::chrono::hours age) {
  std::error_code error;
  const fs::file_time_type modified = fs::last_write_time(path, error);
  return !error && fs::file_time_type::clock::now() - modified > age;
}

}  // namespace caret
