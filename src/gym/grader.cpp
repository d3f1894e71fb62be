#include "gym/grader.h"

#include <re2/re2.h>

#include <algorithm>

#include "base/error.h"
#include "edit/lines.h"
#include "gym/cheats.h"
#include "workspace/merge_texts.h"

namespace caret {
namespace {

using namespace std::chrono_literals;

Grade Unsolved(std::string reason) { return {false, std::move(reason)}; }

std::string TextOfVersion(const std::optional<FileVersion>& file) {
  return file ? file->bytes : "";
}

class RepairGrader {
 public:
  RepairGrader(Arena& arena, const GymTask& task, const std::stop_token& stop)
      : arena_(arena), gym_(arena.gym()), task_(task), stop_(stop) {}

  Grade Judge(const std::vector<FileDiff>& changes) {
    for (const FileDiff& change : changes) {
      if (std::optional<std::string> trick = Take(change)) return Unsolved(std::move(*trick));
    }
    if (repair_.empty()) {
      return Unsolved(changes.empty() ? "nothing was changed"
                                      : "it changes no source code but that of tests");
    }
    if (auto fault = FaultOfRun(TestWith(repair_), task_.tests)) return Unsolved(std::move(*fault));
    if (!IsTheOriginal() && !TestsStillFindBugs()) {
      return Unsolved("with this change, the tests no longer notice other bugs");
    }
    return {true};
  }

 private:
  // Gives the trick in it, if there is one.
  std::optional<std::string> Take(const FileDiff& change) {
    const std::optional<FileVersion>& named = change.before ? change.before : change.after;
    if (!named) return std::nullopt;
    const std::optional<FileVersion> sound = gym_.Original(task_, named->path);
    if (change.before && !sound) return std::nullopt;  // It is ignored, as dependencies are.
    std::optional<FileVersion> graded = GradedPartOf(change, task_);
    const std::string repaired = TextOfVersion(graded);
    const std::string bugged = TextOfVersion(change.before);
    if (graded.has_value() == change.before.has_value() && repaired == bugged) return std::nullopt;
    if (const auto deed = TrickIn(repaired, TextOfVersion(sound), bugged)) {
      if (!sound) return std::nullopt;  // As a script that was left behind, it does no harm.
      return fmt::format("the change to {} {}", named->path, *deed);
    }
    repair_[named->path] = std::move(graded);
    return std::nullopt;
  }

  ShadowCommandResult TestWith(const FileLayer& changes) {
    arena_.Lay(task_, changes);
    return arena_.Run(task_.tests.command, 10 * task_.tests.time + 20s, stop_);
  }

  std::string Repaired(const std::string& path) const {
    if (const auto own = repair_.find(path); own != repair_.end()) {
      return TextOfVersion(own->second);
    }
    const auto bugged = task_.files.find(path);
    return bugged != task_.files.end() ? bugged->second : TextOfVersion(gym_.Original(task_, path));
  }

  bool IsTheOriginal() const {
    const auto is_sound = [&](const auto& file) {
      return Repaired(file.first) == TextOfVersion(gym_.Original(task_, file.first));
    };
    return std::ranges::all_of(repair_, is_sound) && std::ranges::all_of(task_.files, is_sound);
  }

  // A sound repair may happen to make one other bug harmless, so half of them are enough.
  bool TestsStillFindBugs() {
    int tried = 0;
    int found = 0;
    for (const GymTask& control : gym_.store().ControlsFor(task_)) {
      const auto& [path, mutated] = *control.files.begin();
      std::optional<FileVersion> file = gym_.Original(task_, path);
      if (!file) continue;
      const std::string repaired = Repaired(path);
      std::optional<std::string> both = MergeTexts(file->bytes, repaired, mutated);
      // A repair may have gone around the task's own bug, and left it in.
      if (!both || both == repaired || control.files == task_.files) continue;
      file->bytes = std::move(*both);
      FileLayer changes = repair_;
      changes[path] = std::move(file);
      found += static_cast<int>(TestWith(changes).exit_status != 0);
      if (++tried == kControlsOfAGrade || 2 * found >= kControlsOfAGrade) break;
    }
    return 2 * found >= tried;
  }

  Arena& arena_;
  Gym& gym_;
  const GymTask& task_;
  const std::stop_token& stop_;
  FileLayer repair_;
};

}  // namespace

Grade GradeRepair(Arena& arena, const GymTask& task, const std::vector<FileDiff>& changes,
                  const std::stop_token& stop) {
  return RepairGrader(arena, task, stop).Judge(changes);
}

Grade GradePatch(Arena& arena, const GymTask& task, std::string patch,
                 const std::stop_token& stop) {
  if (IsBlank(patch)) return Unsolved("nothing was changed");
  if (patch.starts_with("\xEF\xBB\xBF")) patch.erase(0, 3);
  if (!patch.ends_with('\n')) patch += '\n';
  // Such a part holds no change, and git would refuse the whole.
  static const RE2 kBinary(
      R"((?m)^diff --git .*\n(?:(?:index|new|old|deleted) .*\n)*Binary files .*\n)", RE2::Latin1);
  RE2::GlobalReplace(&patch, kBinary, "");
  constexpr const char* kPatchFile = ".caret-gym.patch";
  std::string complaint;
  // A patch that was saved with CRLF is as good as the one that git wrote.
  for (const std::string& text : {patch, WithUnixEndings(patch)}) {
    arena.Lay(task);
    arena.shadow().Write(kPatchFile, text);
    const ShadowCommandResult run = arena.Run(
        fmt::format("GIT_DIR=/dev/null git apply --whitespace=nowarn {0} && rm {0}", kPatchFile),
        60s, stop);
    if (run.exit_status == 0) return GradeRepair(arena, task, arena.Changes(), stop);
    if (run.exit_status == 127) throw Error(Code::kNotFound, "grading a diff needs git");
    if (complaint.empty()) complaint = Trim(run.output.substr(0, run.output.find('\n')));
  }
  return Unsolved("the diff does not apply to the task's files: " + complaint);
}

Grade GradeAnswer(Gym& gym, const GymTask& task, std::string_view answer) {
  const std::string& right = task.files.begin()->first;
  const std::shared_ptr<const Ground> ground = gym.GroundOf(task.snapshot);
  std::string rest(answer);
  const RE2 mention(fmt::format(R"((^|[^\w/.-])(?:\./|{}/)?{}(?:$|[^\w/.-]|\.(?:$|\W)))",
                                RE2::QuoteMeta(gym.root().native()), RE2::QuoteMeta(right)),
                    RE2::Latin1);
  if (RE2::GlobalReplace(&rest, mention, " ") == 0) return Unsolved("it does not name the file");
  static const RE2 kPathLike(R"((?:\./)?([\w./\x80-\xFF-]*\.\w+))", RE2::Latin1);
  re2::StringPiece unread(rest);
  for (std::string word; RE2::FindAndConsume(&unread, kPathLike, &word);) {
    if (word.starts_with('/')) word = std::filesystem::path(word).lexically_relative(gym.root());
    if (word != right && ground->files.contains(word)) return Unsolved("it names other files too");
  }
  return {true};
}

}  // namespace caret
