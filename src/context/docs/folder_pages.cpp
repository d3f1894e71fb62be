#include "context/docs/folder_pages.h"

#include "base/ascii.h"
#include "base/error.h"
#include "base/file.h"
#include "base/units.h"
#include "context/docs/charset.h"
#include "context/docs/html.h"
#include "edit/words.h"
#include "workspace/ignore/walk.h"
#include "workspace/text_file.h"

namespace caret {
namespace {

namespace fs = std::filesystem;

// What a generated site carries beside its pages.
bool IsSiteMachinery(const std::string& path) {
  return Says(path, "_static searchindex") || path.ends_with(".min.js") ||
         IsAmong(fs::path(path).extension().native(), ".css .map .svg");
}

std::string TextOfPage(const fs::path& file, Progress& progress) {
  std::string bytes = ReadFile(file, kMaxPageBytes);
  if (IsAmong(AsciiLower(file.extension().native()), ".html .htm .xhtml")) {
    HtmlPage page = ReadHtml(DecodePage(bytes, ""));
    if (page.is_cut) progress.Note(NoteOfCutPage(file.native()));
    return std::move(page.text);
  }
  return TextFile(file, std::move(bytes)).text();
}

}  // namespace

fs::path RootAround(fs::path place) {
  std::error_code missing;
  while (place.has_relative_path() && !fs::is_directory(place, missing))
    place = place.parent_path();
  return Workspace(place).root();
}

void ReadFolderPages(const fs::path& place, int max_pages, const OnDocsPage& on_page,
                     Progress& progress, const std::stop_token& stop) {
  const fs::path folder = fs::is_directory(place) ? place : place.parent_path();
  const fs::path root = RootAround(place);
  const std::string start = place == root ? "" : place.lexically_relative(root);
  int pages = 0;
  size_t bytes = 0;
  size_t left_out = 0;
  for (const std::string& listed : ListFiles({.root = root, .starts = {start}, .stop = stop})) {
    if (stop.stop_requested()) throw Error(Code::kInterrupted, "interrupted");
    DocsPage page{root / listed, (root / listed).lexically_relative(folder)};
    if (IsSiteMachinery(page.path)) continue;
    if (pages == max_pages || bytes > kMaxDocsBytes) {
      progress.Note(
          fmt::format("Stopped at {} files and {}. Add a deeper folder, or raise --max-pages.",
                      pages, FormatBytes(bytes)));
      break;
    }
    try {
      page.text = TextOfPage(page.origin, progress);
    } catch (const Error& error) {
      if (error.code() == Code::kUnsupported) throw;
    }
    if (page.text.empty()) {
      ++left_out;
      continue;
    }
    on_page(page);
    ++pages;
    bytes += page.text.size();
  }
  if (left_out > 0) {
    progress.Note(fmt::format("Left out {} of the files, as empty, binary, unreadable or over {}.",
                              left_out, FormatBytes(kMaxPageBytes)));
  }
}

}  // namespace caret
