// What is stored about one set of documentation. docs/context.md gives the format.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "context/docs/library.h"

namespace caret {

struct DocsRecord {
  DocsSet set;
  std::string folder;                          // In pages/. Empty if the set has a problem.
  std::map<std::string, std::string> origins;  // By path in that folder.
};

// Letters, digits, '.', '_' and '-', from a letter or digit, and at most 64.
bool IsDocsName(std::string_view name);

// Those in `folder`, by name. One that is damaged or of a later version has only a name and a
// problem.
std::vector<DocsRecord> ReadDocsRecords(const std::filesystem::path& folder);
void WriteDocsRecord(const std::filesystem::path& folder, const DocsRecord& record);

}  // namespace caret
