// What the server has done since it started, for Prometheus. Any thread may use it.
#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <map>
#include <mutex>
#include <string>

#include "engine/engine.h"

namespace caret {

// The first token is the prompt's work, so speed is measured over the others. 0 if there are none.
double DecodeTokensASecond(const Usage& usage);

class Metrics {
 public:
  void Record(const Completion& completion);
  void RecordEmbedding(size_t inputs, int tokens, std::chrono::duration<double> time);
  void RecordCancelledEmbedding();
  void RecordRefusal(int status);

  // In the text format, version 0.0.4.
  std::string Render(const EngineStats& engine, int embeddings_running) const;

 private:
  static constexpr std::array kBucketSeconds = {0.01, 0.025, 0.05, 0.1,  0.25, 0.5,  1.0,
                                                2.5,  5.0,   10.0, 30.0, 60.0, 120.0};

  mutable std::mutex mutex_;
  std::map<int, uint64_t> refusals_;
  std::map<Finish, uint64_t> answers_;
  uint64_t prompt_tokens_ = 0;
  uint64_t cached_tokens_ = 0;
  uint64_t cache_hits_ = 0;
  uint64_t generated_tokens_ = 0;
  uint64_t drafted_tokens_ = 0;
  uint64_t accepted_tokens_ = 0;
  double decode_seconds_ = 0;
  double tokens_a_second_ = 0;
  std::array<uint64_t, kBucketSeconds.size()> first_tokens_within_{};
  uint64_t first_tokens_ = 0;
  double first_token_seconds_ = 0;
  uint64_t embeddings_done_ = 0;
  uint64_t embeddings_cancelled_ = 0;
  uint64_t embedded_inputs_ = 0;
  uint64_t embedded_tokens_ = 0;
  double embedding_seconds_ = 0;
};

}  // namespace caret
