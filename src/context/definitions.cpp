#include "context/definitions.h"

#include <algorithm>
#include <set>

#include "base/error.h"
#include "context/imports.h"

namespace caret {
namespace {

constexpr int kMostIndexHits = 8;
// Reading a file costs about this much less than parsing it.
constexpr size_t kReadBytesPerParsedByte = 8;

std::vector<std::string> IndexedPlaces(const DefinitionSearch& search,
                                       const std::stop_token& stop) {
  std::vector<std::string> paths;
  if (search.index == nullptr || search.names.empty()) return paths;
  try {
    Progress silent;
    for (SymbolHit& hit : search.index->Definitions(
             {.names = search.names, .limit = kMostIndexHits, .near = search.near}, silent, stop)) {
      paths.push_back(std::move(hit.path));
    }
  } catch (const Error&) {
    return {};
  }
  return paths;
}

}  // namespace

std::vector<std::vector<FoundDefinition>> FindDefinitions(ContextFiles& files,
                                                          DefinitionSearch search,
                                                          const std::stop_token& stop) {
  std::vector<std::string> indexed = IndexedPlaces(search, stop);
  const auto distance = [&](const std::string& path) { return FolderDistance(path, search.near); };
  std::ranges::stable_sort(indexed, {}, distance);
  std::ranges::stable_sort(search.others, {}, distance);

  std::vector<std::vector<FoundDefinition>> found(search.names.size());
  std::set<std::string_view> seen;
  size_t read_bytes = 0;
  size_t parsed_bytes = 0;
  for (const std::vector<std::string>* paths : {&search.first, &indexed, &search.others}) {
    for (const std::string& path : *paths) {
      if (parsed_bytes + read_bytes / kReadBytesPerParsedByte > search.most_parsed_bytes) break;
      const std::string_view family = FamilyOf(LanguageFor(path, ""));
      if (family.empty() || (!search.family.empty() && family != search.family)) continue;
      const SharedText file = seen.insert(path).second ? ReadIfSuitable(files, path) : nullptr;
      if (!file) continue;
      read_bytes += file->text().size();
      bool parsed = false;
      for (size_t i = 0; i < found.size(); ++i) {
        const std::string& name = search.names[i];
        if (file->text().find(name.substr(name.find_last_of(".:") + 1)) == std::string::npos) {
          continue;
        }
        parsed = true;
        for (const Definition* definition : DefinitionsNamed(*file, name)) {
          found[i].push_back({file, definition});
        }
      }
      if (parsed) parsed_bytes += file->text().size();
    }
  }
  return found;
}

}  // namespace caret
