// protocol/: JSON-RPC 2.0, for clients and servers alike.
//
// Invariant: no input ends a conversation. What is broken, too long or too deep is reported as
// such, and the message after it is read. Held by the tests in tests/protocol/.
//
// This file has the messages, whatever framing carries them. Batches are not supported: LSP, ACP
// and MCP have none.
#pragma once

#include <cstdint>
#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <variant>

#include "base/error.h"
#include "protocol/framing.h"

namespace caret {

inline constexpr int kMaxRpcDepth = 128;

inline constexpr int kRpcParseError = -32700;
inline constexpr int kRpcInvalidRequest = -32600;
inline constexpr int kRpcMethodNotFound = -32601;
inline constexpr int kRpcInternalError = -32603;

using RpcId = std::variant<std::monostate, int64_t, std::string>;

struct RpcMessage {
  enum class Kind : uint8_t {
    kRequest,
    kNotification,
    kResult,
    kError,
    kUnreadable,  // Not from the peer: the error that it should be sent for what it wrote.
  };

  Kind kind = Kind::kNotification;
  RpcId id;
  std::string method;
  // The parameters, the result or the error's data. Null where there is none.
  std::shared_ptr<const nlohmann::json> value;
  int error_code = 0;
  std::string error_text;
  std::string attachment;
};

// Never throws for what the frame holds.
RpcMessage ParseRpcMessage(RpcFrame frame);

// In JSON strings, bytes that are not UTF-8 become U+FFFD. The body is one line.
RpcFrame FormatRpcMessage(RpcMessage message);

RpcMessage UnreadableMessage(int error_code, std::string reason);

// An Error keeps its Code on the way. A number that is not one of ours becomes kIo.
int RpcCodeOf(Code code);
Code CodeOfRpc(int error_code);

}  // namespace caret
