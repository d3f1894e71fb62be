#include "context/docs/library.h"

#include <fcntl.h>
#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <map>

#include "base/environment.h"
#include "base/error.h"
#include "base/file.h"
#include "base/http_client.h"
#include "context/docs/crawl.h"
#include "context/docs/folder_pages.h"
#include "context/docs/record.h"
#include "edit/words.h"
#include "index/local_index.h"
#include "workspace/ignore/privacy.h"

namespace caret {
namespace {

namespace fs = std::filesystem;

constexpr int kDefaultFolderPages = 20'000;
constexpr size_t kMaxStoredNameBytes = 150;
constexpr size_t kMadeNameBytes = 50;

bool IsAddress(std::string_view source) { return source.find("://") < source.size(); }

// Each run of bytes that are not letters, digits or among `kept` becomes a '-'.
std::string Plain(std::string_view text, std::string_view kept) {
  std::string plain;
  for (const char byte : text) {
    if ((IsWordByte(byte) && static_cast<uint8_t>(byte) < 0x80) || kept.find(byte) < kept.size()) {
      plain += byte;
    } else if (!plain.ends_with('-')) {
      plain += '-';
    }
  }
  return std::string(Strip(plain, "-._", "-._"));
}

// One that no set with another source has.
std::string NameFor(const std::string& source, const std::vector<DocsRecord>& records) {
  for (const DocsRecord& record : records) {
    if (record.set.source == source) return record.set.name;
  }
  const fs::path path = source;
  const std::string host = IsAddress(source) ? UrlHost(source) : "";
  const bool says_little = IsAmong(path.filename().native(), "doc docs html");
  std::string stem = Plain(!host.empty() ? host.substr(0, host.find(':'))
                           : says_little ? path.parent_path().filename().native()
                                         : path.stem().native(),
                           ".")
                         .substr(0, kMadeNameBytes);
  if (stem.empty()) stem = "docs";
  std::string name = stem;
  const auto has_it = [&](const DocsRecord& record) { return record.set.name == name; };
  for (int number = 2; std::ranges::any_of(records, has_it); ++number) {
    name = fmt::format("{}-{}", stem, number);
  }
  return name;
}

// It keeps the path's words, which count in a search, and is neither hidden nor like a secret's.
std::string StoredName(const DocsPage& page, size_t number) {
  const bool is_code = !IsAddress(page.origin) && LanguageFor(page.path, "") != nullptr;
  const fs::path path = page.path;
  return fmt::format(
      "{}-{}{}", number,
      Plain(fs::path(path).replace_extension().native(), "").substr(0, kMaxStoredNameBytes),
      is_code ? path.extension().native() : ".md");
}

// Where the set lies on this machine is nothing that a model needs to know.
std::string TitleOf(const DocsSet& set, const fs::path& origin) {
  const fs::path place = IsAddress(set.source)  ? origin
                         : origin == set.source ? origin.filename()
                                                : origin.lexically_relative(set.source);
  return fmt::format("Docs of {}, {}", set.name, place.native());
}

[[noreturn]] void ThrowNoSuchDocs(const std::string& name, const std::vector<DocsRecord>& records) {
  if (records.empty()) {
    throw Error(Code::kNotFound, "no docs have been added; run: caret docs add DIR|URL");
  }
  std::vector<std::string_view> names;
  for (const DocsRecord& record : records) names.push_back(record.set.name);
  throw Error(Code::kNotFound, "no docs are named '{}'; there are: {}", name,
              fmt::join(names, ", "));
}

// Deletes the folders of pages that no record names.
void Sweep(const fs::path& folder) {
  const std::vector<DocsRecord> records = ReadDocsRecords(folder / "sets");
  std::error_code ignored;
  for (const fs::path& pages : fs::directory_iterator(folder / "pages", ignored)) {
    const std::string name = pages.filename();
    const auto may_own = [&](const DocsRecord& record) {
      return record.folder.empty() ? name.starts_with(record.set.name + '+')
                                   : name == record.folder;
    };
    if (name != ".git" && std::ranges::none_of(records, may_own)) fs::remove_all(pages, ignored);
  }
}

Descriptor LockForWriting(const fs::path& folder) {
  CreateFolders(folder / "sets");
  // The ignore rules of a repository around the state folder end here.
  CreateFolders(folder / "pages/.git");
  return LockFile(folder / "lock");
}

class PagesIndex {
 public:
  PagesIndex(const fs::path& folder, Progress& progress, const std::stop_token& stop)
      : repository_(folder / "index", RepositoryIndex::Lifetime::kOneCommand),
        index_(*repository_.Worktree(fs::canonical(folder / "pages"))) {
    index_.Update({}, progress, stop);
  }

  Index& index() { return index_; }

 private:
  RepositoryIndex repository_;
  Index& index_;
};

// Pages whose originals have become private since they were copied.
class PrivateOrigins {
 public:
  bool Contains(const DocsSet& set, const std::string& origin) {
    if (IsAddress(set.source)) return false;
    if (!by_source_.contains(set.source)) by_source_.emplace(set.source, RootAround(set.source));
    return by_source_.at(set.source).Contains(origin);
  }

 private:
  std::map<std::string, PrivateFiles> by_source_;
};

}  // namespace

DocsSet DocsLibrary::Add(const DocsAddition& addition, Progress& progress,
                         const std::stop_token& stop) const {
  if (!addition.name.empty() && !IsDocsName(addition.name)) {
    throw Error(Code::kBadInput,
                "'{}' cannot name docs: use up to 64 letters, digits, dots, dashes and "
                "underscores, from a letter or digit",
                addition.name);
  }
  std::string source = addition.source;
  if (!IsAddress(source)) {
    std::error_code error;
    source = fs::canonical(source, error);
    if (error) throw Error(Code::kNotFound, "cannot open {}: {}", addition.source, error.message());
  }
  const Descriptor lock = LockForWriting(folder_);
  const auto now = std::chrono::system_clock::now();
  DocsRecord record{{.name = addition.name.empty()
                                 ? NameFor(source, ReadDocsRecords(folder_ / "sets"))
                                 : addition.name,
                     .source = source,
                     .unix_seconds = std::chrono::system_clock::to_time_t(now)}};
  record.folder = fmt::format("{}+{}", record.set.name, now.time_since_epoch().count());
  const fs::path pages = folder_ / "pages" / record.folder;
  const auto store = [&](const DocsPage& page) {
    const std::string name = StoredName(page, ++record.set.pages);
    WriteAll(OpenFile(pages / name, O_WRONLY | O_CREAT | O_EXCL, 0600), page.text, pages / name);
    record.origins[name] = page.origin;
    record.set.bytes += page.text.size();
  };
  const auto limit = [&](int usual) { return addition.max_pages > 0 ? addition.max_pages : usual; };
  try {
    CreateFolders(pages);
    if (IsAddress(source)) {
      CrawlSite(source, limit(kDefaultDocsPages), store, progress, stop);
    } else {
      ReadFolderPages(source, limit(kDefaultFolderPages), store, progress, stop);
    }
    if (record.origins.empty()) {
      throw Error(Code::kBadInput, "{} has no text to add. {}", source,
                  IsAddress(source) ? "If scripts draw its pages, try its llms.txt"
                                    : "Hidden, ignored, private and binary files do not count");
    }
    WriteDocsRecord(folder_ / "sets", record);
  } catch (...) {
    Sweep(folder_);
    throw;
  }
  Sweep(folder_);
  const PagesIndex updated(folder_, progress, stop);
  return record.set;
}

void DocsLibrary::Remove(const std::string& name) const {
  const Descriptor lock = LockForWriting(folder_);
  if (!IsDocsName(name) || !fs::remove(folder_ / "sets" / (name + ".json"))) {
    ThrowNoSuchDocs(name, ReadDocsRecords(folder_ / "sets"));
  }
  Sweep(folder_);
}

std::vector<DocsSet> DocsLibrary::List() const {
  std::vector<DocsSet> sets;
  for (DocsRecord& record : ReadDocsRecords(folder_ / "sets"))
    sets.push_back(std::move(record.set));
  return sets;
}

std::vector<DocsHit> DocsLibrary::Search(const std::string& query, const std::string& name,
                                         int limit, Progress& progress,
                                         const std::stop_token& stop) const {
  const std::vector<DocsRecord> records = ReadDocsRecords(folder_ / "sets");
  SearchQuery search{.text = query, .limit = limit};
  std::string problem;
  for (const DocsRecord& record : records) {
    if (!name.empty() && record.set.name != name) continue;
    if (record.set.problem.empty()) {
      search.under.push_back(record.folder);
    } else {
      if (!problem.empty()) progress.Note(problem);
      problem = record.set.problem;
    }
  }
  if (search.under.empty() && problem.empty()) ThrowNoSuchDocs(name, records);
  if (search.under.empty()) throw Error(Code::kBadInput, "{}", problem);
  if (!problem.empty()) progress.Note(problem);
  if (Words(query).empty()) return {};

  PagesIndex index(folder_, progress, stop);
  PrivateOrigins private_origins;
  std::vector<DocsHit> hits;
  std::map<std::string, SharedText> pages;
  // Private pages must not take the places of others.
  for (bool has_more = true; has_more && std::ssize(hits) < limit; search.limit *= 4) {
    const std::vector<SearchHit> found = index.index().Search(search, progress, stop).hits;
    has_more = !found.empty() && std::ssize(found) == search.limit;
    hits.clear();
    for (const SearchHit& hit : found) {
      if (std::ssize(hits) == limit) break;
      const fs::path path = hit.path;
      const auto record =
          std::ranges::find(records, path.parent_path().native(), &DocsRecord::folder);
      if (record == records.end() || !record->origins.contains(path.filename())) continue;
      const std::string& origin = record->origins.at(path.filename());
      if (private_origins.Contains(record->set, origin)) continue;
      SharedText& page = pages[hit.path];
      if (!page) {
        page = std::make_shared<ContextText>(TitleOf(record->set, origin),
                                             ReadFile(folder_ / "pages" / path), "");
      }
      const size_t end = std::min<size_t>(hit.end_line, page->lines().size());
      hits.push_back({record->set.name,
                      origin,
                      page,
                      {std::min<size_t>(hit.start_line - 1, end), end},
                      hit.score});
    }
  }
  return hits;
}

DocsLibrary UserDocs() { return DocsLibrary(StateFolder() / "docs"); }

}  // namespace caret
