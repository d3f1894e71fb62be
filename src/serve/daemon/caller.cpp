#include "serve/daemon/caller.h"

#include <new>
#include <utility>

#include "protocol/binary.h"
#include "serve/daemon/messages.h"

namespace caret {
namespace {

using Clock = std::chrono::steady_clock;

constexpr auto kAdvanceTime = std::chrono::milliseconds(50);

RpcMessage Notification(std::string_view method, std::string attachment) {
  return {.method = std::string(method), .attachment = std::move(attachment)};
}

class ChannelCaller : public DaemonCaller {
 public:
  ChannelCaller(RpcChannel& channel, std::stop_token stop)
      : channel_(channel), stop_(std::move(stop)) {}

  void Note(std::string_view message) override {
    channel_.Offer(Notification(kNoteMethod, std::string(message)));
  }

  void Advance(std::string_view task, uint64_t done_bytes, uint64_t total_bytes) override {
    const bool ends = done_bytes >= total_bytes;
    if (task == task_ && !ends && Clock::now() < advanced_at_ + kAdvanceTime) return;
    task_ = task;
    advanced_at_ = Clock::now();
    channel_.Offer(Notification(kAdvanceMethod, ToBinary(task_, done_bytes, total_bytes)));
  }

  void SendPiece(std::string piece) override {
    channel_.Send(Notification(kPieceMethod, std::move(piece)));
  }

  std::stop_token stop() const override { return stop_; }

 private:
  RpcChannel& channel_;
  std::stop_token stop_;
  std::string task_;
  Clock::time_point advanced_at_;
};

}  // namespace

RpcMessage ResultFor(const RpcMessage& request, std::string attachment) {
  return {.kind = RpcMessage::Kind::kResult, .id = request.id, .attachment = std::move(attachment)};
}

RpcMessage ErrorFor(const RpcMessage& request, int error_code, std::string text) {
  return {.kind = RpcMessage::Kind::kError,
          .id = request.id,
          .error_code = error_code,
          .error_text = text,
          .attachment = std::move(text)};
}

RpcMessage AnswerCaller(DaemonService& service, const RpcMessage& request, RpcChannel& channel,
                        const std::stop_token& stop) {
  ChannelCaller caller(channel, stop);
  try {
    std::optional<std::string> answer = service.Answer(request.method, request.attachment, caller);
    if (answer && answer->size() < kMaxFrameBytes / 2) {
      return ResultFor(request, std::move(*answer));
    }
  } catch (const Error& error) {
    if (error.code() != Code::kInterrupted) {
      return ErrorFor(request, RpcCodeOf(error.code()), error.what());
    }
  } catch (const std::bad_alloc&) {
    // The limit may be one that only this process has.
  } catch (const std::exception& error) {
    return ErrorFor(request, kRpcInternalError, error.what());
  }
  return ErrorFor(request, kRpcDeclined, "the daemon cannot do this now");
}

}  // namespace caret
