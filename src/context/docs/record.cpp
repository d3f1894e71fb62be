#include "context/docs/record.h"

#include <algorithm>
#include <cctype>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/file.h"

namespace caret {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;

constexpr int kVersion = 1;
constexpr size_t kMaxNameBytes = 64;

DocsRecord ReadRecord(const fs::path& file) {
  const std::string name = file.stem();
  const auto unusable = [&](std::string_view why) {
    return DocsRecord{{.name = name, .problem = fmt::format("{} {}", file.native(), why)}};
  };
  try {
    const Json json = Json::parse(ReadFile(file));
    if (json.at("version").get<int>() > kVersion) return unusable("is from a later Caret; upgrade");
    DocsRecord record{.set = {.name = name,
                              .source = json.at("source"),
                              .bytes = json.at("bytes"),
                              .unix_seconds = json.at("unix_seconds")},
                      .folder = json.at("folder"),
                      .origins = json.at("origins")};
    record.set.pages = record.origins.size();
    if (record.folder.starts_with(name + '+') && record.folder.find('/') == std::string::npos) {
      return record;
    }
  } catch (const Json::exception&) {
    return unusable("is damaged; add the docs again");
  } catch (const Error& error) {
    return unusable(fmt::format("is unreadable ({})", error.what()));
  }
  return unusable("names a folder that is not its own; add the docs again");
}

}  // namespace

bool IsDocsName(std::string_view name) {
  const auto is_plain = [](unsigned char byte) { return byte < 0x80 && std::isalnum(byte) != 0; };
  return !name.empty() && name.size() <= kMaxNameBytes && is_plain(name[0]) &&
         std::ranges::all_of(name, [&](char byte) {
           return is_plain(byte) || byte == '.' || byte == '_' || byte == '-';
         });
}

std::vector<DocsRecord> ReadDocsRecords(const fs::path& folder) {
  std::vector<DocsRecord> records;
  std::error_code missing;
  for (const fs::path& file : fs::directory_iterator(folder, missing)) {
    if (file.extension() == ".json" && IsDocsName(file.stem().native())) {
      records.push_back(ReadRecord(file));
    }
  }
  std::ranges::sort(records, {}, [](const DocsRecord& record) { return record.set.name; });
  return records;
}

void WriteDocsRecord(const fs::path& folder, const DocsRecord& record) {
  const Json json = {{"version", kVersion},       {"source", record.set.source},
                     {"bytes", record.set.bytes}, {"unix_seconds", record.set.unix_seconds},
                     {"folder", record.folder},   {"origins", record.origins}};
  AtomicFile file(folder / (record.set.name + ".json"));
  file.Write(json.dump(1, ' ', false, Json::error_handler_t::replace));
  file.Commit();
}

}  // namespace caret
