#include "rewrite/sketch_reply.h"

#include <algorithm>
#include <unordered_set>

#include "base/error.h"
#include "edit/patch/fence.h"
#include "edit/patch/labels.h"
#include "edit/patch/read_change.h"
#include "edit/words.h"
#include "rewrite/outline.h"

namespace caret {
namespace {

bool IsFence(std::string_view line) { return ReadFence(line).has_value(); }

// Not "Total = 1", "FROM debian" or "Widget make(int size)".
bool MayBeChatter(std::string_view line) {
  line = TrimEnd(line);
  if (line.empty() || line[0] < 'A' || line[0] > 'Z' || line.ends_with(';')) return false;
  const bool has_end = line.find_last_of(".!?:") + 1 == line.size();
  return has_end && (line.find(' ') < line.size() || !line.ends_with(':'));
}

// Whether the last line is more likely the start of an old line than a whole one. The lines above
// it decide between old lines that start alike.
bool StopsWithinOldLine(LineSpan lines, LineSpan file) {
  constexpr size_t kLinesAbove = 4;
  const std::string_view last = Trim(lines.back());
  size_t as_start = 0;
  size_t as_whole = 0;
  for (size_t line = 0; line < file.size(); ++line) {
    if (!Trim(file[line]).starts_with(last)) continue;
    size_t fit = 1;
    while (fit <= std::min({kLinesAbove, line, lines.size() - 1}) &&
           Trim(file[line - fit]) == Trim(lines[lines.size() - 1 - fit])) {
      ++fit;
    }
    size_t& best = Trim(file[line]) == last ? as_whole : as_start;
    best = std::max(best, fit);
  }
  return as_start > as_whole;
}

// Tells the file's new text from talk, where the reply does not say which is which. Each method
// gives an empty text if it finds only talk.
class Unmarked {
 public:
  explicit Unmarked(const Source& file) : file_(file) {
    for (const std::string_view line : file.lines()) {
      if (!Words(line).empty()) known_.insert(Trim(line));
    }
  }

  bool Quotes(LineSpan lines) const {
    return std::ranges::any_of(lines, [&](auto line) { return known_.contains(Trim(line)); });
  }

  // Of a reply with no fence, where nothing marks the start of the code or shows that it is whole.
  std::string BareSketch(LineSpan lines) const {
    const bool is_prose = file_.language().is_prose();
    const auto is_talk = [&](std::string_view line) {
      return IsBlank(line) || (MayBeChatter(line) && !known_.contains(Trim(line)) &&
                               (!is_prose || TrimEnd(line).ends_with(':')));
    };
    while (!lines.empty() && is_talk(lines.front())) lines = lines.subspan(1);
    while (!lines.empty() && is_talk(lines.back())) lines = lines.first(lines.size() - 1);
    if (lines.empty() || !Resembles(lines)) return "";
    if (lines.back().ends_with('\n')) return JoinLines(lines);
    if (StopsWithinOldLine(lines, file_.lines())) {
      throw Error(Code::kBadInput, "the answer stops in the middle of a line");
    }
    return JoinLines(lines) + '\n';
  }

  // Of a reply with one block, which its language or its words made seem an aside.
  std::string LoneBlock(LineSpan lines) const {
    if (std::ranges::count_if(lines, IsFence) != 2) return "";
    const auto open = std::ranges::find_if(lines, IsFence);
    const LineSpan body(open + 1, std::find_if(open + 1, lines.end(), IsFence));
    const bool is_all = body.size() + 2 == lines.size() && ReadFence(*open)->info.empty();
    return is_all || Quotes(body) ? JoinLines(body) : "";
  }

 private:
  bool Resembles(LineSpan lines) const {
    constexpr double kLeastLikeness = 0.3;
    const Source text(JoinLines(lines) + '\n', file_.language());
    if (IsBlank(file_.text()) || Quotes(lines) ||
        Likeness(text.text(), file_.text()) >= kLeastLikeness) {
      return true;
    }
    const auto is_like = [&](std::string_view old) {
      return Likeness(old, lines[0]) >= kLeastLikeness;
    };
    return !file_.language().is_prose() &&
           (std::ranges::any_of(Outline(text), &Block::is_definition) ||
            std::ranges::any_of(known_, is_like));
  }

  const Source& file_;
  std::unordered_set<std::string_view> known_;
};

std::vector<FileChange> AsChanges(std::string sketch) {
  if (sketch.empty()) return {};
  return {{.body = SketchText{std::move(sketch)}}};
}

bool IsBare(const ParsedChange& parsed, std::string_view reply) {
  const SketchText* const sketch =
      parsed.changes.size() == 1 ? std::get_if<SketchText>(&parsed.changes[0].body) : nullptr;
  return sketch != nullptr && sketch->text.size() >= reply.size();
}

bool IsFor(const FileChange& change, std::string_view path) {
  return change.paths.empty() || std::ranges::any_of(change.paths, [&](const std::string& named) {
           return MayBeSameFile(named, path);
         });
}

}  // namespace

std::vector<FileChange> ReadSketchReply(std::string_view reply, std::string_view path,
                                        const Source& file) {
  const std::string text = WithUnixEndings(reply);
  if (IsBlank(text)) return {};
  const Lines lines = SplitLines(text);
  const auto fence = std::ranges::find_if(lines, IsFence);
  const Unmarked unmarked(file);
  ParsedChange parsed = ReadChange(text, {path, file.text()});
  if (IsBare(parsed, text)) {
    const LineSpan opening(lines.begin(), fence);
    const bool owns_fences = std::ranges::any_of(file.lines(), IsFence) ||
                             (IsDocument(path) && unmarked.Quotes(opening));
    if (fence == lines.end() || owns_fences) return AsChanges(unmarked.BareSketch(lines));
    // What came before the fence looked like content, but this text is known to be a reply.
    const std::string fenced = JoinLines({fence, lines.end()});
    parsed = ReadChange(fenced, {path, file.text()});
    if (IsBare(parsed, fenced)) parsed = {};
  }
  if (parsed.changes.empty()) return AsChanges(unmarked.LoneBlock(lines));

  std::vector<FileChange>& changes = parsed.changes;
  // A lone patch proves by its content which file it is for, whatever it calls it.
  const bool is_lone_patch = changes.size() == 1 &&
                             !std::holds_alternative<SketchText>(changes[0].body) &&
                             changes[0].action == FileChange::Action::kUpdate;
  std::erase_if(changes, [&](const FileChange& change) {
    return change.action == FileChange::Action::kDelete || !(is_lone_patch || IsFor(change, path));
  });
  return std::move(changes);
}

}  // namespace caret
