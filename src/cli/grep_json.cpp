// caret grep --json: ripgrep's messages, with its order of keys. They are written directly, since
// there may be millions.
#include "base/base64.h"
#include "base/utf8.h"
#include "cli/grep_output.h"

namespace caret {
namespace {

using Clock = std::chrono::steady_clock;

struct Seconds {
  explicit Seconds(std::chrono::nanoseconds time)
      : whole(time.count() / 1'000'000'000),
        nanos(time.count() % 1'000'000'000),
        human(fmt::format("{}.{:06}s", whole, nanos / 1000)) {}

  std::string InSummary() const {
    return fmt::format(R"({{"human":"{}","nanos":{},"secs":{}}})", human, nanos, whole);
  }

  int64_t whole;
  int64_t nanos;
  std::string human;
};

// {"text": ...} if `bytes` are UTF-8, else {"bytes": ...}.
void AppendData(std::string_view bytes, bool adds_newline, std::string& json) {
  if (!IsValidUtf8(bytes)) {
    json += R"({"bytes":")" + EncodeBase64(std::string(bytes) + (adds_newline ? "\n" : "")) + "\"}";
    return;
  }
  json += R"({"text":")";
  size_t plain = 0;
  for (size_t at = 0; at < bytes.size(); ++at) {
    const char c = bytes[at];
    if (static_cast<uint8_t>(c) >= ' ' && c != '"' && c != '\\') continue;
    json.append(bytes, plain, at - plain);
    plain = at + 1;
    json += '\\';
    const size_t short_form = std::string_view("\t\"\\\r\n\b\f").find(c);
    if (short_form == std::string_view::npos) {
      json += fmt::format("u{:04x}", static_cast<int>(c));
    } else {
      json += "t\"\\rnbf"[short_form];
    }
  }
  json.append(bytes, plain).append(adds_newline ? "\\n\"}" : "\"}");
}

class JsonPrinter final : public GrepPrinter {
 public:
  using GrepPrinter::GrepPrinter;

 private:
  bool PrintLine(const GrepFile& file, const GrepLine& line) override {
    const size_t bytes_before = pending_bytes();
    if (Begin(file)) {
      path_data_.clear();
      AppendData(path(), false, path_data_);
      Put(R"({"type":"begin","data":{"path":)" + path_data_ + "}}\n");
    }
    Put(line.is_selected ? R"({"type":"match","data":{"path":)"
                         : R"({"type":"context","data":{"path":)");
    Put(path_data_);
    Put(R"(,"lines":)");
    PutData(line.text, line.has_newline);
    Put(R"(,"line_number":)");
    line.number == 0 ? Put("null") : PutNumber(line.number);
    Put(R"(,"absolute_offset":)");
    PutNumber(line.byte_offset);
    Put(R"(,"submatches":[)");
    if (line.is_selected != flags().request.options.invert) PutSubmatches(line);
    Put("]}}\n");
    printed_bytes_ += pending_bytes() - bytes_before;
    return true;
  }

  void PutSubmatches(const GrepLine& line) {
    const std::span<const MatchSpan> spans = line.Spans();
    for (const MatchSpan& span : spans) {
      Put(&span == spans.data() ? R"({"match":)" : R"(,{"match":)");
      PutData(line.text.substr(span.start, span.end - span.start), false);
      Put(R"(,"start":)");
      PutNumber(span.start);
      Put(R"(,"end":)");
      PutNumber(span.end);
      Put('}');
    }
    if (line.is_selected) matches_ += spans.size();
  }

  void PutData(std::string_view bytes, bool adds_newline) {
    data_.clear();
    AppendData(bytes, adds_newline, data_);
    Put(data_);
  }

  void PrintEnd(const GrepFile& /*file*/, const GrepFileEnd& end, GrepTotals& totals) override {
    const Clock::time_point now = Clock::now();
    totals.elapsed = now - std::exchange(file_start_, now);
    totals.matching_files = end.selected_lines > 0 ? 1 : 0;
    totals.matches = std::exchange(matches_, 0);
    totals.printed_bytes = flags().quiet ? 0 : printed_bytes_;
    printed_bytes_ = 0;
    if (!is_begun()) return;
    const Seconds time(totals.elapsed);
    Put(fmt::format(
        R"({{"type":"end","data":{{"path":{},"binary_offset":{},"stats":{{"elapsed":)"
        R"({{"secs":{},"nanos":{},"human":"{}"}},"searches":1,"searches_with_match":{},)"
        R"("bytes_searched":{},"bytes_printed":{},"matched_lines":{},"matches":{}}}}}}})"
        "\n",
        path_data_, end.binary_offset ? std::to_string(*end.binary_offset) : "null", time.whole,
        time.nanos, time.human, totals.matching_files, totals.searched_bytes, totals.printed_bytes,
        totals.selected_lines, totals.matches));
  }

  std::string path_data_;
  std::string data_;
  uint64_t matches_ = 0;
  uint64_t printed_bytes_ = 0;
  Clock::time_point file_start_ = Clock::now();
};

}  // namespace

std::unique_ptr<GrepPrinter> MakeJsonPrinter(GrepOutput& output) {
  return std::make_unique<JsonPrinter>(output);
}

std::string JsonSummary(const GrepTotals& totals, std::chrono::nanoseconds elapsed) {
  return fmt::format(
      R"({{"data":{{"elapsed_total":{},"stats":{{"bytes_printed":{},"bytes_searched":{},)"
      R"("elapsed":{},"matched_lines":{},"matches":{},"searches":{},"searches_with_match":{}}}}},)"
      R"("type":"summary"}})"
      "\n",
      Seconds(elapsed).InSummary(), totals.printed_bytes, totals.searched_bytes,
      Seconds(totals.elapsed).InSummary(), totals.selected_lines, totals.matches, totals.files,
      totals.matching_files);
}

}  // namespace caret
