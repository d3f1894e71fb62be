#include "tab/policy/keeper.h"

#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/file.h"
#include "tab/policy/state_folder.h"

namespace caret {
namespace {

constexpr int kVersion = 1;
constexpr size_t kMaxBytes = 256'000;

std::filesystem::path LessonsPath(const std::filesystem::path& folder) {
  return folder / "policy.json";
}

Lessons ParseLessons(const std::string& text, const std::filesystem::path& path) {
  try {
    const auto json = nlohmann::json::parse(text);
    if (const auto version = json.at("version").get<double>(); version != kVersion) {
      throw Error(Code::kUnsupported,
                  "{} has version {}, and this Caret reads only version {}. It is left as it is, "
                  "and what Tab learns is not kept. Upgrade Caret, or run 'caret stats "
                  "--erase-learned'",
                  path.native(), version, kVersion);
    }
    Lessons lessons{.unix_seconds = json.at("time").get<double>(), .sources = {}};
    for (const auto& [source, shifts] :
         json.at("shifts").get_ref<const nlohmann::json::object_t&>()) {
      for (const auto& [name, shift] : shifts.get_ref<const nlohmann::json::object_t&>()) {
        lessons.sources[source][name] = shift.get<double>();
      }
    }
    lessons.Bound();
    return lessons;
  } catch (const nlohmann::json::exception&) {
    throw Error(Code::kBadInput,
                "{} is damaged. It is left as it is, and what Tab learns is not kept. Run 'caret "
                "stats --erase-learned' to start afresh",
                path.native());
  }
}

void WriteLessons(const Lessons& lessons, const std::filesystem::path& folder) {
  const nlohmann::json json = {
      {"version", kVersion}, {"time", lessons.unix_seconds}, {"shifts", lessons.sources}};
  AtomicFile file(LessonsPath(folder), 0600);
  file.Write(json.dump(2) + "\n");
  file.Commit();
}

}  // namespace

PolicyKeeper::PolicyKeeper(TabPolicy& policy, std::filesystem::path folder,
                           OnStateProblem on_problem)
    : policy_(policy),
      folder_(std::move(folder)),
      saver_([this] { Save(); }, std::move(on_problem)) {
  saver_.Attempt([this] {
    Save();
    policy_.SetSilence(TrainedSilence::Read(folder_));
  });
  policy_.OnLearning([this] { saver_.Request(); });
}

PolicyKeeper::~PolicyKeeper() { policy_.OnLearning(nullptr); }

void PolicyKeeper::Save() {
  policy_.Exchange([this](const Lessons& unsaved) {
    if (unsaved.sources.empty()) return ReadLessons(folder_);
    const Descriptor lock = LockTabState(folder_);
    Lessons sum = ReadLessons(folder_);
    sum.Add(unsaved);
    sum.Bound();
    WriteLessons(sum, folder_);
    return sum;
  });
}

Lessons ReadLessons(const std::filesystem::path& folder) {
  const std::filesystem::path path = LessonsPath(folder);
  try {
    return ParseLessons(ReadFile(path, kMaxBytes), path);
  } catch (const Error& error) {
    if (error.code() != Code::kNotFound) throw;
    return {};
  }
}

void EraseLessons(const std::filesystem::path& folder) {
  EraseTabState({LessonsPath(folder), TrainedSilence::PathIn(folder)});
}

}  // namespace caret
