#include "cli/grep_output.h"

#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "base/error.h"
#include "base/interrupt.h"
#include "cli/terminal.h"

namespace caret {
namespace {

constexpr size_t kBatchBytes = 32 << 10;
constexpr std::chrono::milliseconds kBatchWait{10};
constexpr size_t kMaxPendingBytes = size_t{32} << 20;

}  // namespace

GrepOutput::GrepOutput(const GrepFlags& flags, std::string_view separator)
    : flags_(flags), separator_(separator), is_terminal_(IsTerminal(STDOUT_FILENO)) {}

// Each file's text starts with the separator, which the first must lose.
void GrepOutput::Write(std::string_view bytes) {
  if (!bytes.empty() && !std::exchange(has_written_, true)) bytes.remove_prefix(separator_.size());
  while (!bytes.empty() && write_errno_ == 0 && !InterruptToken().stop_requested()) {
    const ssize_t count = write(STDOUT_FILENO, bytes.data(), bytes.size());
    if (count >= 0) {
      bytes.remove_prefix(count);
    } else if (errno == EAGAIN) {
      pollfd output = {.fd = STDOUT_FILENO, .events = POLLOUT};
      poll(&output, 1, -1);
    } else if (errno != EINTR) {
      write_errno_ = errno;
    }
  }
}

void GrepOutput::Finish(std::string_view last_line) {
  std::ranges::sort(held_);
  for (const auto& [place, text] : held_) Write(text);
  Write(last_line);
  if (write_errno_ == 0 || write_errno_ == EPIPE) return;
  errno = write_errno_;
  throw SystemError("write to", "standard output");
}

void GrepTotals::Add(const GrepTotals& other) {
  files += other.files;
  matching_files += other.matching_files;
  searched_bytes += other.searched_bytes;
  printed_bytes += other.printed_bytes;
  selected_lines += other.selected_lines;
  matches += other.matches;
  elapsed += other.elapsed;
}

bool GrepPrinter::Open(const GrepFile& file) {
  is_begun_ = true;
  path_ = flags().paths.empty() ? "" : flags().paths[file.start];
  if (path_ == "-") path_ = "<stdin>";
  if (!path_.empty() && !path_.ends_with('/') && !file.below.empty()) path_ += '/';
  path_ += file.below;
  Put(output_.separator_);
  return true;
}

bool GrepPrinter::Line(const GrepFile& file, const GrepLine& line) {
  const bool wants_more = PrintLine(file, line);
  if (text_.size() >= (lock_ ? kBatchBytes : kMaxPendingBytes) && !flags().sorted) WritePending();
  return wants_more && output_.write_errno_ == 0;
}

void GrepPrinter::MayWait() {
  if (text_.size() > 0 && !flags().sorted) WritePending();
}

bool GrepPrinter::End(const GrepFile& file, const GrepFileEnd& end) {
  GrepTotals totals = {
      .files = 1, .searched_bytes = end.searched_bytes, .selected_lines = end.selected_lines};
  PrintEnd(file, end, totals);
  totals_.Add(totals);
  if (flags().quiet) text_.clear();
  if (flags().sorted && is_begun_) {
    std::string order(file.below);
    std::ranges::replace(order, '/', '\0');  // A folder's files come before its longer namesakes.
    const std::scoped_lock lock(output_.mutex_);
    output_.held_.emplace_back(std::pair(file.start, std::move(order)), fmt::to_string(text_));
    text_.clear();
  }
  is_begun_ = false;
  if (lock_ || text_.size() >= kBatchBytes ||
      (text_.size() > 0 && std::chrono::steady_clock::now() - last_write_ >= kBatchWait)) {
    Flush();
  }
  return output_.write_errno_ == 0 && !(flags().quiet && totals.matching_files > 0);
}

void GrepPrinter::WritePending() {
  if (!lock_) lock_.lock();
  if (!flags().quiet) output_.Write({text_.data(), text_.size()});
  text_.clear();
}

void GrepPrinter::Flush() {
  WritePending();
  lock_.unlock();
  last_write_ = std::chrono::steady_clock::now();
}

}  // namespace caret
