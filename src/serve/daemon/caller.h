// One request, as a daemon answers it.
#pragma once

#include <stop_token>

#include "protocol/channel.h"
#include "serve/daemon/server.h"

namespace caret {

// Has `service` answer, and sends its progress and pieces on the way. Returns the reply, which is
// an error if the service threw.
RpcMessage AnswerCaller(DaemonService& service, const RpcMessage& request, RpcChannel& channel,
                        const std::stop_token& stop);

RpcMessage ResultFor(const RpcMessage& request, std::string attachment = {});
RpcMessage ErrorFor(const RpcMessage& request, int error_code, std::string text);

}  // namespace caret
