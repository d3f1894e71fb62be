// caret grep. The regex runs here; a daemon, if one is up, only says which files to read.
#include "index/grep/grep.h"

#include <unistd.h>

#include "base/error.h"
#include "base/interrupt.h"
#include "cli/commands.h"
#include "cli/grep_output.h"
#include "cli/open_index.h"
#include "cli/open_workspace.h"
#include "workspace/ignore/file_types.h"

namespace caret {
namespace {

namespace fs = std::filesystem;

// From the root if it lies beneath it, else absolute.
std::string FromRoot(const fs::path& root, const fs::path& absolute) {
  const fs::path relative = absolute.lexically_relative(root);
  if (relative.empty() || *relative.begin() == "..") return absolute;
  return relative == "." ? "" : relative;
}

// Links to folders are followed. A file keeps its own name, which may be what makes it private, and
// so does a link within the workspace if there are globs, which go by the path as it was typed.
std::string StartFor(const Workspace& workspace, const FilterOptions& filter,
                     const std::string& typed) {
  if (typed == "-") return std::string(kStandardInputPath);
  if (typed.empty()) throw Error(Code::kBadInput, "a path is empty; write . for this folder");
  const fs::path path = workspace.folder() / typed;
  std::error_code failure;
  const fs::path real = fs::is_directory(path, failure)
                            ? fs::canonical(path, failure)
                            : fs::canonical(path.parent_path(), failure) / path.filename();
  if (failure) return FromRoot(workspace.root(), path);
  if (!filter.globs.empty() || !filter.caseless_globs.empty()) {
    const fs::path plain = (path / "").lexically_normal().parent_path();
    const std::string spelled = FromRoot(workspace.root(), plain);
    if (!spelled.starts_with('/') && fs::equivalent(plain, real, failure)) return spelled;
  }
  return FromRoot(workspace.root(), real);
}

class GrepCommand {
 public:
  explicit GrepCommand(GrepFlags flags) : flags_(std::move(flags)) {
    const Workspace workspace = OpenWorkspace();
    GrepRequest& request = flags_.request;
    request.root = workspace.root();
    request.filter.folder = FromRoot(workspace.root(), workspace.folder());
    request.stop = InterruptToken();
    request.output = STDOUT_FILENO;
    for (const std::string& path : flags_.paths) {
      request.paths.push_back(StartFor(workspace, request.filter, path));
    }
    if (request.paths.empty()) request.paths = {request.filter.folder};
    std::error_code ignored;
    flags_.with_path = flags_.with_path.value_or(flags_.paths.size() != 1 ||
                                                 fs::is_directory(flags_.paths.front(), ignored));
    flags_.heading = flags_.heading.value_or(IsTerminal(STDOUT_FILENO));
    flags_.color = flags_.color.value_or(UseColor(STDOUT_FILENO));
  }

  int Run() {
    const auto start = std::chrono::steady_clock::now();
    GrepOutput output(flags_, Separator());
    std::vector<std::unique_ptr<GrepPrinter>> printers;
    const auto new_printer = [&]() -> GrepSink& {
      const auto make = flags_.mode == GrepMode::kJson ? MakeJsonPrinter : MakeTextPrinter;
      return *printers.emplace_back(make(output));
    };
    const GrepReport report = flags_.mode == GrepMode::kFiles
                                  ? ListFilesTo(new_printer)
                                  : Grep(flags_.request, Opener(), new_printer);
    GrepTotals totals;
    for (const auto& printer : printers) {
      printer->Flush();
      totals.Add(printer->totals());
    }
    if (flags_.mode == GrepMode::kJson) {
      output.Finish(JsonSummary(totals, std::chrono::steady_clock::now() - start));
    } else {
      output.Finish("");
    }
    ThrowIfInterrupted();
    const bool has_failed = TellOfProblems(report);
    if (totals.matching_files > 0 && (flags_.quiet || !has_failed)) return kExitDone;
    return has_failed ? kExitFailed : kExitRefused;
  }

 private:
  std::string_view Separator() const {
    const GrepOptions& options = flags_.request.options;
    if (flags_.mode != GrepMode::kLines) return "";
    if (*flags_.heading) return "\n";
    return options.lines_before + options.lines_after > 0 ? "--\n" : "";
  }

  IndexOpener Opener() const {
    if (flags_.no_index || flags_.mode == GrepMode::kFilesWithout) return {};
    return [&] { return OpenRunningIndex(flags_.request.root); };
  }

  WalkRequest Walk() const {
    const GrepRequest& request = flags_.request;
    return {.root = request.root,
            .starts = request.paths,
            .filter = FileFilter(request.filter),
            .threads = request.threads,
            .stop = request.stop};
  }

  // Each file is told to a printer as though it had matched.
  GrepReport ListFilesTo(const std::function<GrepSink&()>& new_printer) const {
    const WalkRequest walk = Walk();
    std::vector<GrepSink*> sinks(WalkThreads(walk));
    for (GrepSink*& sink : sinks) sink = &new_printer();
    return {.problems = WalkFiles(walk, [&](const WalkedFile& file) {
              sinks[file.thread]->End({file.path, file.start, file.below}, {.selected_lines = 1});
            })};
  }

  // An index that offers no file does not say whether there were any to choose from.
  bool HasNoFiles(const GrepReport& report) const {
    if (report.searched_files > 0 || !flags_.paths.empty() || flags_.mode == GrepMode::kFiles) {
      return false;
    }
    if (!report.used_index) return true;
    std::stop_source found;
    WalkRequest walk = Walk();
    walk.stop = found.get_token();
    WalkFiles(walk, [&](const WalkedFile& /*file*/) { found.request_stop(); });
    return !found.stop_requested();
  }

  // Whether any of them is a failure.
  bool TellOfProblems(GrepReport report) const {
    if (report.problems.empty() && HasNoFiles(report)) {
      report.problems.push_back(
          {WalkProblem::Kind::kUnreadable,
           "no files were searched: this folder has none, or globs, types or ignore files leave "
           "them all out"});
    }
    bool has_failed = false;
    for (const WalkProblem& problem : report.problems) {
      has_failed |= problem.kind != WalkProblem::Kind::kBadRule;
      if (flags_.no_messages) continue;
      WriteToStandardError(StripControls("caret: " + problem.message + '\n'));
    }
    return has_failed;
  }

  GrepFlags flags_;
};

void PrintTypes() {
  for (const NamedFileType& type : FileTypes()) {
    std::string globs;
    for (const char c : type.globs) c == ' ' ? globs += ", " : globs += c;
    fmt::print("{}: {}\n", type.name, globs);
  }
}

int RunGrep(std::span<char* const> words) {
  GrepFlags flags = ReadGrepFlags(words);
  if (flags.mode == GrepMode::kHelp) {
    fmt::print("{}", GrepHelp());
  } else if (flags.mode == GrepMode::kTypes) {
    PrintTypes();
  } else {
    return GrepCommand(std::move(flags)).Run();
  }
  return kExitDone;
}

}  // namespace

void DeclareGrep(Command command) { command.OnRunWithWords(RunGrep); }

}  // namespace caret
