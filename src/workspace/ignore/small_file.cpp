#include "workspace/ignore/small_file.h"

#include <sys/stat.h>

#include "base/error.h"
#include "base/file.h"

namespace caret {

std::string ReadSmallFile(const std::string& path) {
  if (struct stat status{}; stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return {};
  try {
    return ReadFile(path, kMaxSmallFileBytes);
  } catch (const Error& error) {
    if (error.code() == Code::kNotFound) return {};
    throw;
  }
}

}  // namespace caret
