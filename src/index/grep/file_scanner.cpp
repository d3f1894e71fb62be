#include "index/grep/file_scanner.h"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "base/error.h"

namespace caret {
namespace {

// ripgrep's. With the same blocks, a late NUL cuts a file off at the same line.
constexpr size_t kBlockBytes = 64 << 10;
constexpr size_t kMarkBytes = 3;

}  // namespace

std::span<const MatchSpan> GrepLine::Spans() const {
  std::span<const MatchSpan> spans = matcher->Spans(text);
  // ripgrep lists no empty match at the very end of a file.
  if (!has_newline && !spans.empty() && spans.back().start == text.size()) {
    return spans.first(spans.size() - 1);
  }
  return spans;
}

FileScanner::FileScanner(const PreparedRegex& regex, const GrepOptions& options, GrepSink& sink,
                         std::stop_token stop)
    : regex_(regex), options_(options), sink_(sink), stop_(std::move(stop)), matcher_(regex) {}

bool FileScanner::Scan(int descriptor, const GrepFile& file, NulRule rule) {
  descriptor_ = descriptor;
  file_ = &file;
  rule_ = options_.binary_as_text ? NulRule::kIgnore : rule;
  at_ = {};
  try {
    Grow(kBlockBytes);
    SearchFile();
  } catch (...) {
    sink_.End(file, at_.end);
    throw;
  }
  at_.end.searched_bytes =
      std::min(at_.dropped_bytes + at_.searched, at_.end.binary_offset.value_or(UINT64_MAX));
  return sink_.End(file, at_.end);
}

void FileScanner::SearchFile() {
  while (!at_.at_end && !stop_.stop_requested()) {
    const bool is_first = !at_.is_started;
    if (at_.filled == at_.capacity) MakeRoom();
    char* const fresh = buffer_.get() + at_.filled;
    const size_t size = is_first ? ReadFirst() : ReadText();
    at_.filled += size;
    const bool looks = rule_ == NulRule::kNotice ? is_first : rule_ != NulRule::kIgnore;
    if (char* nul = looks ? static_cast<char*>(std::memchr(fresh, 0, size)) : nullptr) {
      if (rule_ == NulRule::kStop && is_first && nul >= fresh + kMarkBytes) {
        // ripgrep's first read is just for a byte-order mark, yet its lines are searched.
        SearchLines(std::string_view(fresh, kMarkBytes).rfind('\n') + 1);
      }
      if (!at_.end.binary_offset) at_.end.binary_offset = at_.dropped_bytes + (nul - buffer_.get());
      if (rule_ == NulRule::kStop) return;
      if (rule_ == NulRule::kEndLine) std::replace(nul, fresh + size, '\0', '\n');
    }
    const auto* newline = static_cast<const char*>(memrchr(fresh, '\n', size));
    if (!at_.at_end && newline == nullptr) continue;
    if (!SearchLines(at_.at_end ? at_.filled : newline + 1 - buffer_.get())) return;
  }
}

size_t FileScanner::ReadRaw(char* out, size_t size) {
  if (file_->is_stream) sink_.MayWait();
  for (;;) {
    const ssize_t count = read(descriptor_, out, size);
    if (count >= 0) return count;
    if (errno != EINTR) throw SystemError("read", file_->path);
    if (stop_.stop_requested()) return 0;
  }
}

size_t FileScanner::ReadFirst() {
  at_.is_started = true;
  char* const buffer = buffer_.get();
  size_t size = 0;
  // A pipe may give a mark in pieces, but a short first line must not wait for the next.
  for (size_t count = 1; count > 0 && size < kMarkBytes; size += count) {
    if (size > 0 && buffer[size - 1] == '\n') break;
    count = ReadRaw(buffer + size, at_.capacity - size);
  }
  const std::string_view start(buffer, size);
  if (HasUtf16Mark(start)) {
    at_.is_utf16 = true;
    utf16_ = {};
    decoded_.clear();
    utf16_.Append(start, decoded_);
    size = ReadText();
  } else if (start.starts_with(kUtf8Mark)) {
    size -= kUtf8Mark.size();
    std::memmove(buffer, buffer + kUtf8Mark.size(), size);
  } else {
    return size;
  }
  if (rule_ == NulRule::kNotice) rule_ = NulRule::kEndLine;
  return size;
}

size_t FileScanner::ReadText() {
  char* const out = buffer_.get() + at_.filled;
  const size_t room = at_.capacity - at_.filled;
  size_t size = 0;
  if (at_.is_utf16) {
    for (size_t count = 1; count > 0 && decoded_.empty();) {
      count = ReadRaw(out, std::min(room, kBlockBytes));
      utf16_.Append({out, count}, decoded_);
      if (count == 0) utf16_.Finish(decoded_);
    }
    size = decoded_.copy(out, room);
    decoded_.erase(0, size);
  } else {
    size = ReadRaw(out, room);
  }
  at_.at_end = size == 0;
  return size;
}

// Drops the lines that are done with, but for as many as ripgrep keeps for context.
void FileScanner::MakeRoom() {
  const uint64_t context = std::max(options_.lines_before, options_.lines_after);
  const size_t keep = LinesBack(at_.searched, context == 0 ? 0 : context + 1);
  CountLinesTo(keep);
  std::memmove(buffer_.get(), buffer_.get() + keep, at_.filled - keep);
  at_.filled -= keep;
  at_.searched -= keep;
  at_.dropped_bytes += keep;
  at_.shown = at_.counted = 0;
  if (at_.filled <= at_.capacity / 8 * 7) return;
  if (at_.capacity >= kMaxGrepLineBytes) {
    throw Error(Code::kIo, "cannot search {}: a line, with its context, is longer than {} MiB",
                file_->path, kMaxGrepLineBytes >> 20);
  }
  Grow(at_.capacity * 3);
}

void FileScanner::Grow(size_t capacity) {
  at_.capacity = capacity;
  if (capacity <= allocated_) return;
  auto larger = std::make_unique_for_overwrite<char[]>(capacity);
  std::copy_n(buffer_.get(), at_.filled, larger.get());
  buffer_ = std::move(larger);
  allocated_ = capacity;
}

std::string_view FileScanner::LineAt(size_t start, size_t end) const {
  const std::string_view rest(buffer_.get() + start, end - start);
  return rest.substr(0, rest.find('\n'));
}

size_t FileScanner::LinesBack(size_t start, uint64_t count) const {
  for (; count > 0 && start > at_.shown; --count) {
    const void* newline = memrchr(buffer_.get() + at_.shown, '\n', start - 1 - at_.shown);
    start = newline == nullptr ? at_.shown : static_cast<const char*>(newline) + 1 - buffer_.get();
  }
  return start;
}

void FileScanner::CountLinesTo(size_t offset) {
  if (!options_.number_lines || offset <= at_.counted) return;
  at_.counted_lines +=
      regex_.kernels.count_newlines(buffer_.get() + at_.counted, offset - at_.counted);
  at_.counted = offset;
}

std::optional<std::string_view> FileScanner::NextSelected(size_t end) {
  if (!options_.invert) return matcher_.Next();
  size_t start = at_.searched;
  for (; next_match_ && next_match_->data() == buffer_.get() + start;
       next_match_ = matcher_.Next()) {
    start += next_match_->size() + 1;
  }
  return start < end ? std::optional(LineAt(start, end)) : std::nullopt;
}

// Whether the rest of the file is wanted.
bool FileScanner::SearchLines(size_t end) {
  matcher_.Start({buffer_.get() + at_.searched, end - at_.searched});
  if (options_.invert) next_match_ = matcher_.Next();
  while (at_.searched < end) {
    const std::optional<std::string_view> line = NextSelected(end);
    const size_t start = line ? line->data() - buffer_.get() : end;
    for (; at_.context_due > 0 && at_.shown < start; --at_.context_due) {
      if (!Show(LineAt(at_.shown, end), false)) return false;
    }
    // Past the limit, a line is shown only as context of an earlier one, though marked as selected.
    const bool is_extra = at_.end.selected_lines >= options_.max_lines_per_file;
    if (is_extra && at_.context_due == 0) return false;
    if (!line) break;
    at_.shown = LinesBack(start, options_.lines_before);
    while (at_.shown < start) {
      if (!Show(LineAt(at_.shown, end), false)) return false;
    }
    ++at_.end.selected_lines;
    at_.context_due = is_extra ? at_.context_due - 1 : options_.lines_after;
    if (!Show(*line, true)) return false;
    if (at_.context_due == 0 && at_.end.selected_lines >= options_.max_lines_per_file) return false;
  }
  at_.searched = end;
  return true;
}

bool FileScanner::Show(std::string_view text, bool is_selected) {
  const size_t start = text.data() - buffer_.get();
  const uint64_t offset = at_.dropped_bytes + start;
  if (rule_ == NulRule::kNotice && !at_.end.binary_offset) {
    const size_t nul = text.find('\0');
    if (nul != std::string_view::npos) at_.end.binary_offset = offset + nul;
  }
  CountLinesTo(start);
  const bool has_newline = start + text.size() < at_.filled;
  const GrepLine line = {.text = text,
                         .number = options_.number_lines ? ++at_.counted_lines : 0,
                         .byte_offset = offset,
                         .has_newline = has_newline,
                         .is_selected = is_selected,
                         .follows_gap = at_.shown_end.value_or(offset) != offset,
                         .in_binary = at_.end.binary_offset.has_value(),
                         .matcher = &matcher_};
  at_.shown = at_.counted = start + text.size() + (has_newline ? 1 : 0);
  at_.searched = std::max(at_.searched, at_.shown);
  at_.shown_end = at_.dropped_bytes + at_.shown;
  return sink_.Line(*file_, line);
}

}  // namespace caret
