// Searches one file after another, in blocks, so that memory grows only with the longest line.
#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "index/grep/grep.h"
#include "index/grep/match/line_matcher.h"
#include "index/grep/text_decoder.h"

namespace caret {

// What a NUL does. ripgrep's choice follows from how it came to the file and how it reads it.
enum class NulRule : uint8_t {
  kStop,     // The search ends before the block that holds it.
  kEndLine,  // It counts as a newline, and marks the file as binary.
  kNotice,   // It marks the file as binary if it is in the first block, or in a line that is shown.
  kIgnore,
};

// For one thread. All that it is made with must outlive it.
class FileScanner {
 public:
  FileScanner(const PreparedRegex& regex, const GrepOptions& options, GrepSink& sink,
              std::stop_token stop);

  // Returns what the sink's End() does. Throws kIo if the file cannot be read to its end.
  bool Scan(int descriptor, const GrepFile& file, NulRule rule);

 private:
  // Offsets are in the buffer, and all but `filled` lie at the start of a line.
  struct Progress {
    size_t capacity = 0;
    size_t filled = 0;
    size_t searched = 0;
    size_t shown = 0;  // No line before this may be shown any more.
    size_t counted = 0;
    uint64_t counted_lines = 0;
    uint64_t dropped_bytes = 0;         // That once lay before the buffer.
    std::optional<uint64_t> shown_end;  // In the file.
    uint32_t context_due = 0;
    bool is_started = false;
    bool is_utf16 = false;
    bool at_end = false;
    GrepFileEnd end;
  };

  void SearchFile();
  size_t ReadRaw(char* out, size_t size);
  size_t ReadFirst();
  size_t ReadText();
  void MakeRoom();
  void Grow(size_t capacity);
  bool SearchLines(size_t end);
  std::optional<std::string_view> NextSelected(size_t end);
  std::string_view LineAt(size_t start, size_t end) const;
  size_t LinesBack(size_t start, uint64_t count) const;
  void CountLinesTo(size_t offset);
  bool Show(std::string_view text, bool is_selected);

  const PreparedRegex& regex_;
  const GrepOptions& options_;
  GrepSink& sink_;
  std::stop_token stop_;
  LineMatcher matcher_;
  std::unique_ptr<char[]> buffer_;
  size_t allocated_ = 0;

  int descriptor_ = -1;
  const GrepFile* file_ = nullptr;
  NulRule rule_ = NulRule::kStop;
  Progress at_;
  std::optional<std::string_view> next_match_;  // For an inverted search.
  Utf16Stream utf16_;
  std::string decoded_;  // Not yet in the buffer.
};

}  // namespace caret
