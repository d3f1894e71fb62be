// Cuts a stream of bytes into messages, as the Language Server Protocol does:
//
//   Content-Length: 2\r\n
//   \r\n
//   {}
//
// Our own processes may add `Attachment-Length: N`, for N bytes of any kind after the body. It is
// written only for an attachment that is not empty, so other programs never meet it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace caret {

inline constexpr size_t kMaxFrameBytes = size_t{256} << 20;

struct RpcFrame {
  std::string body;
  std::string attachment;

  bool operator==(const RpcFrame&) const = default;
};

// What goes before the body.
std::string FrameHeader(const RpcFrame& frame);

// Takes time linear in the input, and holds one frame at most.
class FrameReader {
 public:
  explicit FrameReader(size_t max_bytes = kMaxFrameBytes) : max_bytes_(max_bytes) {}

  // Takes from the front of `bytes` until a frame is whole, or they run out. Throws kBadInput for
  // a frame that is broken or too long; later calls go on with the frame after it.
  std::optional<RpcFrame> Read(std::string_view& bytes);

 private:
  bool ReadHeader(std::string_view& bytes);
  void Begin(std::string_view header);

  size_t max_bytes_;
  std::string header_;  // In lower case, and without carriage returns.
  bool lost_ = false;   // The fault was reported, and no good header has come since.
  bool in_frame_ = false;
  uint64_t unwanted_bytes_ = 0;
  size_t body_bytes_ = 0;
  size_t attachment_bytes_ = 0;
  RpcFrame frame_;
};

}  // namespace caret
