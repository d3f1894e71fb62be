// A WebSocket on which each message gets one reply. Only websocket.cpp sees that part of Beast.
#pragma once

#include <string>

#include "serve/http/http.h"
#include "serve/http/socket.h"

namespace caret {

// Answers the handshake in `request`, and then as HttpExchange::Converse() says. `unread` came
// after the request. Not for a socket with TLS, which one thread must both read and write.
void ServeWebSocket(Socket& socket, std::string unread, const HttpRequest& request,
                    const HttpLimits& limits, const MessageAnswerer& answer);

}  // namespace caret
