#include "protocol/framing.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "base/ascii.h"
#include "base/error.h"

namespace caret {
namespace {

constexpr size_t kMaxHeaderBytes = 4096;
constexpr std::string_view kBodyField = "content-length:";
constexpr std::string_view kAttachmentField = "attachment-length:";

// The name may follow anything: after a wrong length, the rest of that body comes first.
std::optional<uint64_t> LengthIn(std::string_view header, std::string_view field) {
  const size_t at = header.rfind(field);
  if (at == std::string_view::npos) return std::nullopt;
  header.remove_prefix(at + field.size());
  const auto length = ParseUnsigned(TrimAscii(header.substr(0, header.find('\n'))));
  return length <= std::numeric_limits<uint64_t>::max() / 2 ? length : std::nullopt;
}

void Fill(std::string& part, size_t size, std::string_view& bytes) {
  const std::string_view taken = bytes.substr(0, size - part.size());
  part.append(taken);
  bytes.remove_prefix(taken.size());
}

}  // namespace

std::string FrameHeader(const RpcFrame& frame) {
  if (frame.attachment.empty()) return fmt::format("Content-Length: {}\r\n\r\n", frame.body.size());
  return fmt::format("Content-Length: {}\r\nAttachment-Length: {}\r\n\r\n", frame.body.size(),
                     frame.attachment.size());
}

std::optional<RpcFrame> FrameReader::Read(std::string_view& bytes) {
  while (!in_frame_) {
    const size_t skipped = std::min<uint64_t>(unwanted_bytes_, bytes.size());
    bytes.remove_prefix(skipped);
    unwanted_bytes_ -= skipped;
    if (!ReadHeader(bytes)) return std::nullopt;
    Begin(std::exchange(header_, {}));
  }
  Fill(frame_.body, body_bytes_, bytes);
  Fill(frame_.attachment, attachment_bytes_, bytes);
  if (frame_.body.size() + frame_.attachment.size() < body_bytes_ + attachment_bytes_) {
    return std::nullopt;
  }
  in_frame_ = false;
  return std::exchange(frame_, {});
}

bool FrameReader::ReadHeader(std::string_view& bytes) {
  while (!bytes.empty()) {
    const char byte = bytes.front();
    bytes.remove_prefix(1);
    if (byte == '\r' || (byte == '\n' && header_.empty())) continue;
    if (byte == '\n' && header_.back() == '\n') return true;
    header_ += byte >= 'A' && byte <= 'Z' ? static_cast<char>(byte - 'A' + 'a') : byte;
    if (header_.size() <= kMaxHeaderBytes) continue;
    header_.erase(0, kMaxHeaderBytes / 2);  // Its end may be the start of a good one.
    if (!std::exchange(lost_, true)) {
      throw Error(Code::kBadInput, "a message's header is longer than {} bytes", kMaxHeaderBytes);
    }
  }
  return false;
}

void FrameReader::Begin(std::string_view header) {
  const std::optional<uint64_t> body = LengthIn(header, kBodyField);
  const std::optional<uint64_t> attachment = header.find(kAttachmentField) == std::string_view::npos
                                                 ? 0
                                                 : LengthIn(header, kAttachmentField);
  if (!body || !attachment) {
    if (std::exchange(lost_, true)) return;
    throw Error(Code::kBadInput, "a message's header needs {}-Length, with a number of bytes",
                body ? "Attachment" : "Content");
  }
  lost_ = false;
  if (*body + *attachment > max_bytes_) {
    unwanted_bytes_ = *body + *attachment;
    throw Error(Code::kBadInput, "a message of {} bytes is over the limit of {}", unwanted_bytes_,
                max_bytes_);
  }
  body_bytes_ = *body;
  attachment_bytes_ = *attachment;
  frame_.body.reserve(body_bytes_);
  frame_.attachment.reserve(attachment_bytes_);
  in_frame_ = true;
}

}  // namespace caret
