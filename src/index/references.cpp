#include "index/references.h"

#include <algorithm>

#include "base/error.h"
#include "base/file.h"
#include "index/effort.h"
#include "index/grep/grep.h"
#include "index/search/clean_text.h"
#include "index/tree/snapshot.h"
#include "syntax/occurrences.h"

namespace caret {
namespace {

std::vector<std::string> FilesInOrder(const std::filesystem::path& root,
                                      const std::shared_ptr<Index>& index,
                                      const ReferenceQuery& query, const std::stop_token& stop) {
  std::vector<std::string> paths = FilesWithWords(root, index, {query.name}, stop);
  std::ranges::sort(paths,
                    [&](auto& one, auto& other) { return IsNearer(one, other, query.near); });
  std::ranges::stable_partition(paths, [](auto& path) { return LanguageFor(path, "") != nullptr; });
  return paths;
}

void AddUses(const std::string& path, std::string_view text, const ReferenceQuery& query,
             std::vector<NameReference>& lines) {
  int line = 1;
  size_t line_end = 0;
  for (const size_t at : UsesOfName(LanguageFor(path, text), text, query.name)) {
    if (at < line_end) continue;
    line += static_cast<int>(std::ranges::count(text.substr(line_end, at - line_end), '\n'));
    const size_t start = text.rfind('\n', at) + 1;
    line_end = std::min(text.find('\n', at), text.size());
    std::string_view shown = text.substr(start, line_end - start);
    if (shown.ends_with('\r')) shown.remove_suffix(1);
    lines.push_back({path, line, std::string(shown)});
    if (lines.size() > query.limit) return;
  }
}

}  // namespace

std::vector<std::string> FilesWithWords(const std::filesystem::path& root,
                                        const std::shared_ptr<Index>& index,
                                        std::vector<std::string> words,
                                        const std::stop_token& stop) {
  const GrepRequest request{
      .root = root,
      .query = {.patterns = std::move(words), .fixed_strings = true, .whole_words = true},
      .options = {.number_lines = false, .max_lines_per_file = 1},
      .stop = stop};
  std::vector<std::string> paths;
  for (FoundLine& line : GrepLines(request, index).lines) paths.push_back(std::move(line.path));
  return paths;
}

NameReferences FindReferences(const std::filesystem::path& root,
                              const std::shared_ptr<Index>& index, const ReferenceQuery& query,
                              const std::stop_token& stop) {
  NameReferences found;
  for (const std::string& path : FilesInOrder(root, index, query, stop)) {
    if (stop.stop_requested()) throw Error(Code::kInterrupted, "interrupted");
    std::string bytes;
    try {
      bytes = ReadFile(root / path, kMaxIndexedFileBytes);
    } catch (const Error&) {
      continue;  // It is gone, or no source file.
    }
    std::string storage;
    AddUses(path, CleanText(bytes, storage), query, found.lines);
    if (found.lines.size() <= query.limit) continue;
    found.lines.resize(query.limit);
    found.is_cut_short = true;
    break;
  }
  return found;
}

}  // namespace caret
