// Makes one stream of deltas out of several attempts at the same request.
//
// The engine gives a request the same answer every time, so a new attempt repeats what the caller
// has had, though cut in other places. That part is checked and left out.
#pragma once

#include <cstddef>
#include <functional>

#include "engine/generation.h"

namespace caret {

class ResumedAnswer {
 public:
  // Both are as in a Request, and must outlive this.
  ResumedAnswer(const OnDelta& on_delta, const std::function<void()>& on_restart)
      : on_delta_(on_delta), on_restart_(on_restart) {}

  // The next delta is the first of an attempt.
  void BeginAgain() { text_bytes_ = thought_bytes_ = tokens_ = logprobs_ = calls_ = 0; }

  // If the model's files have changed and so has the answer, calls `on_restart`, or throws kIo.
  void Add(Delta delta);

  // `last` is how the last attempt ended. If that was cancelled, the result is just what the caller
  // has had.
  Completion Ended(Completion last) const;

 private:
  const OnDelta& on_delta_;
  const std::function<void()>& on_restart_;
  Completion said_;
  std::string thought_;
  // How far this attempt has come.
  size_t text_bytes_ = 0;
  size_t thought_bytes_ = 0;
  size_t tokens_ = 0;
  size_t logprobs_ = 0;
  size_t calls_ = 0;
};

}  // namespace caret
