// caret grep's lines, counts and lists of files. In a pipe they are ripgrep's, byte for byte.
#include <algorithm>

#include "cli/grep_output.h"
#include "cli/terminal.h"

namespace caret {
namespace {

constexpr std::string_view kPathColor = "\x1b[35m";
constexpr std::string_view kNumberColor = "\x1b[32m";
constexpr std::string_view kMatchColor = "\x1b[1;31m";
constexpr std::string_view kNoColor = "\x1b[0m";

class TextPrinter final : public GrepPrinter {
 public:
  explicit TextPrinter(GrepOutput& output)
      : GrepPrinter(output),
        has_color_(*flags().color),
        has_heading_(*flags().heading && *flags().with_path),
        path_on_lines_(!*flags().heading && *flags().with_path),
        has_context_(flags().request.options.lines_before + flags().request.options.lines_after >
                     0),
        needs_spans_(has_color_ || flags().only_matching || flags().columns) {}

 private:
  bool PrintLine(const GrepFile& file, const GrepLine& line) override {
    if (flags().mode == GrepMode::kCountMatches) {
      matches_ += std::max<size_t>(line.Spans().size(), 1);
    }
    if (flags().quiet) return false;
    if (flags().mode != GrepMode::kLines) return flags().mode <= GrepMode::kCountMatches;
    if (line.in_binary) return !line.is_selected;
    if (Begin(file)) {
      SetShownPath();
      if (has_heading_) PutPath('\n');
    }
    if (line.follows_gap && has_context_) Put("--\n");
    const bool has_match = line.is_selected != flags().request.options.invert;
    const auto spans = needs_spans_ && has_match ? line.Spans() : std::span<const MatchSpan>();
    if (spans.empty() || !(flags().only_matching || flags().each_match)) {
      PutLine(line, {0, line.text.size()}, spans);
      return true;
    }
    for (const MatchSpan& span : spans) {
      PutLine(line, flags().only_matching ? span : MatchSpan{0, line.text.size()}, {&span, 1});
    }
    return true;
  }

  void PrintEnd(const GrepFile& file, const GrepFileEnd& end, GrepTotals& totals) override {
    const GrepMode mode = flags().mode;
    const uint64_t matches = std::exchange(matches_, 0);
    const bool was_cut_off = end.binary_offset && !file.below.empty();
    if (was_cut_off && mode != GrepMode::kLines) return;
    if ((end.selected_lines > 0) == (mode == GrepMode::kFilesWithout)) return;
    totals.matching_files = 1;
    if (mode == GrepMode::kLines && !end.binary_offset) return;
    if (Begin(file)) SetShownPath();
    if (mode == GrepMode::kLines) {
      if (*flags().with_path) Put(shown_path_ + ": ");
      Put(was_cut_off ? "WARNING: stopped searching binary file after match"
                      : "binary file matches");
      Put(fmt::format(" (found \"\\0\" byte around offset {})\n", *end.binary_offset));
    } else if (mode <= GrepMode::kCountMatches) {
      if (*flags().with_path) PutPath(':');
      PutNumber(mode == GrepMode::kCountLines ? end.selected_lines : matches);
      Put('\n');
    } else {
      PutPath('\n');
    }
  }

  void SetShownPath() {
    shown_path_ = path();
    if (is_terminal()) {
      std::ranges::replace(shown_path_, '\n', '?');
      shown_path_ = StripControls(shown_path_);
    }
    if (has_color_) shown_path_ = fmt::format("{}{}{}", kPathColor, shown_path_, kNoColor);
  }

  void PutPath(char after) {
    Put(shown_path_);
    Put(flags().null_after_path ? '\0' : after);
  }

  void PutText(std::string_view text) { is_terminal() ? Put(StripControls(text)) : Put(text); }

  // `spans` lie within `part`.
  void PutLine(const GrepLine& line, MatchSpan part, std::span<const MatchSpan> spans) {
    const char separator = line.is_selected ? ':' : '-';
    if (path_on_lines_) PutPath(separator);
    if (line.number != 0) {
      if (has_color_) Put(kNumberColor);
      PutNumber(line.number);
      if (has_color_) Put(kNoColor);
      Put(separator);
    }
    if (flags().columns && !spans.empty()) {
      PutNumber(spans.front().start + 1);
      Put(separator);
    }
    for (const MatchSpan& span : has_color_ ? spans : spans.first(0)) {
      if (span.start == span.end) continue;
      PutText(line.text.substr(part.start, span.start - part.start));
      Put(kMatchColor);
      PutText(line.text.substr(span.start, span.end - span.start));
      Put(kNoColor);
      part.start = span.end;
    }
    PutText(line.text.substr(part.start, part.end - part.start));
    Put('\n');
  }

  bool has_color_;
  bool has_heading_;
  bool path_on_lines_;
  bool has_context_;
  bool needs_spans_;
  std::string shown_path_;
  uint64_t matches_ = 0;
};

}  // namespace

std::unique_ptr<GrepPrinter> MakeTextPrinter(GrepOutput& output) {
  return std::make_unique<TextPrinter>(output);
}

}  // namespace caret
