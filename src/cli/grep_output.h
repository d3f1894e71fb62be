// Standard output for the threads of caret grep. What is said of one file stays together.
#pragma once

#include <fmt/format.h>

#include <atomic>
#include <chrono>
#include <cstdint>
#include <mutex>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "cli/grep_flags.h"

namespace caret {

// What all threads share.
class GrepOutput {
 public:
  // `separator` goes between files. With `flags.sorted`, nothing is written before Finish().
  GrepOutput(const GrepFlags& flags, std::string_view separator);

  // Throws kIo if a write failed, unless the reader had just seen enough.
  void Finish(std::string_view last_line);

 private:
  friend class GrepPrinter;

  void Write(std::string_view bytes);

  const GrepFlags& flags_;
  std::string_view separator_;
  bool is_terminal_;
  std::mutex mutex_;
  bool has_written_ = false;
  std::atomic<int> write_errno_ = 0;
  std::vector<std::pair<std::pair<size_t, std::string>, std::string>> held_;  // For sorting.
};

struct GrepTotals {
  uint64_t files = 0;
  uint64_t matching_files = 0;  // Those that make the exit status 0.
  uint64_t searched_bytes = 0;
  uint64_t printed_bytes = 0;
  uint64_t selected_lines = 0;
  uint64_t matches = 0;
  std::chrono::nanoseconds elapsed{};

  void Add(const GrepTotals& other);
};

// The sink of one thread. It gathers the output of many files into one write, and holds standard
// output for itself only while it streams a file that has very much.
class GrepPrinter : public GrepSink {
 public:
  explicit GrepPrinter(GrepOutput& output)
      : output_(output), lock_(output.mutex_, std::defer_lock) {}

  bool Line(const GrepFile& file, const GrepLine& line) final;
  void MayWait() final;
  bool End(const GrepFile& file, const GrepFileEnd& end) final;

  // After the search.
  void Flush();
  const GrepTotals& totals() const { return totals_; }

 protected:
  // False skips the rest of the file.
  virtual bool PrintLine(const GrepFile& file, const GrepLine& line) = 0;
  virtual void PrintEnd(const GrepFile& file, const GrepFileEnd& end, GrepTotals& totals) = 0;

  const GrepFlags& flags() const { return output_.flags_; }
  bool is_terminal() const { return output_.is_terminal_; }
  // Call it before printing anything of a file. True the first time; path() is then the file's.
  bool Begin(const GrepFile& file) { return !is_begun_ && Open(file); }
  bool is_begun() const { return is_begun_; }
  // As the user's argument spells it.
  const std::string& path() const { return path_; }

  void Put(std::string_view text) { text_.append(text); }
  void Put(char c) { text_.push_back(c); }
  void PutNumber(uint64_t number) {
    const fmt::format_int digits(number);
    Put({digits.data(), digits.size()});
  }
  size_t pending_bytes() const { return text_.size(); }

 private:
  bool Open(const GrepFile& file);
  void WritePending();

  GrepOutput& output_;
  std::unique_lock<std::mutex> lock_;
  fmt::memory_buffer text_;
  std::string path_;
  bool is_begun_ = false;
  std::chrono::steady_clock::time_point last_write_;
  GrepTotals totals_;
};

// The flags of `output` must have their defaults settled.
std::unique_ptr<GrepPrinter> MakeTextPrinter(GrepOutput& output);
std::unique_ptr<GrepPrinter> MakeJsonPrinter(GrepOutput& output);

// The last line of --json.
std::string JsonSummary(const GrepTotals& totals, std::chrono::nanoseconds elapsed);

}  // namespace caret
