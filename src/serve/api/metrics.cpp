#include "serve/api/metrics.h"

#include <fmt/core.h>

namespace caret {
namespace {

constexpr std::array<std::pair<Finish, std::string_view>, 4> kFinishLabels = {{
    {Finish::kEndToken, "end_token"},
    {Finish::kStopString, "stop_string"},
    {Finish::kLength, "length"},
    {Finish::kCancelled, "cancelled"},
}};

class Page {
 public:
  void Family(std::string_view name, std::string_view type, std::string_view help) {
    name_ = name;
    text_ += fmt::format("# HELP caret_{0} {1}\n# TYPE caret_{0} {2}\n", name, help, type);
  }
  // `suffix` follows the family's name, and holds any labels.
  void Sample(std::string_view suffix, auto value) {
    text_ += fmt::format("caret_{}{} {}\n", name_, suffix, value);
  }
  void Counter(std::string_view name, auto value, std::string_view help) {
    Family(name, "counter", help);
    Sample("", value);
  }
  void Gauge(std::string_view name, auto value, std::string_view help) {
    Family(name, "gauge", help);
    Sample("", value);
  }

  const std::string& text() const { return text_; }

 private:
  std::string_view name_;
  std::string text_;
};

}  // namespace

double DecodeTokensASecond(const Usage& usage) {
  const double seconds = usage.seconds - usage.seconds_to_first_token;
  return usage.completion_tokens > 1 && seconds > 0 ? (usage.completion_tokens - 1) / seconds : 0;
}

void Metrics::Record(const Completion& completion) {
  const Usage& usage = completion.usage;
  const std::lock_guard lock(mutex_);
  ++answers_[completion.finish];
  prompt_tokens_ += usage.prompt_tokens;
  cached_tokens_ += usage.cached_tokens;
  cache_hits_ += usage.cached_tokens > 0 ? 1 : 0;
  generated_tokens_ += usage.completion_tokens;
  drafted_tokens_ += usage.drafted_tokens;
  accepted_tokens_ += usage.accepted_tokens;
  if (usage.completion_tokens == 0) return;
  decode_seconds_ += usage.seconds - usage.seconds_to_first_token;
  if (const double speed = DecodeTokensASecond(usage); speed > 0) tokens_a_second_ = speed;
  ++first_tokens_;
  first_token_seconds_ += usage.seconds_to_first_token;
  for (size_t i = 0; i < kBucketSeconds.size(); ++i) {
    if (usage.seconds_to_first_token <= kBucketSeconds[i]) ++first_tokens_within_[i];
  }
}

void Metrics::RecordEmbedding(size_t inputs, int tokens, std::chrono::duration<double> time) {
  const std::lock_guard lock(mutex_);
  ++embeddings_done_;
  embedded_inputs_ += inputs;
  embedded_tokens_ += tokens;
  embedding_seconds_ += time.count();
}

void Metrics::RecordCancelledEmbedding() {
  const std::lock_guard lock(mutex_);
  ++embeddings_cancelled_;
}

void Metrics::RecordRefusal(int status) {
  const std::lock_guard lock(mutex_);
  ++refusals_[status];
}

std::string Metrics::Render(const EngineStats& engine, int embeddings_running) const {
  const std::lock_guard lock(mutex_);
  Page page;
  page.Family("time_to_first_token_seconds", "histogram", "Waiting, and reading the prompt.");
  for (size_t i = 0; i < kBucketSeconds.size(); ++i) {
    page.Sample(fmt::format("_bucket{{le=\"{}\"}}", kBucketSeconds[i]), first_tokens_within_[i]);
  }
  page.Sample("_bucket{le=\"+Inf\"}", first_tokens_);
  page.Sample("_sum", first_token_seconds_);
  page.Sample("_count", first_tokens_);

  page.Family("answers_total", "counter", "Answers, by how they ended.");
  for (const auto& [finish, label] : kFinishLabels) {
    page.Sample(fmt::format("{{finish=\"{}\"}}", label),
                answers_.contains(finish) ? answers_.at(finish) : 0);
  }
  page.Family("http_errors_total", "counter", "Requests that failed, by status.");
  for (const auto& [status, count] : refusals_) {
    page.Sample(fmt::format("{{status=\"{}\"}}", status), count);
  }

  page.Gauge("tokens_per_second", tokens_a_second_, "Of the last answer, after its first token.");
  page.Counter("generated_tokens_total", generated_tokens_, "Tokens in answers.");
  page.Counter("decode_seconds_total", decode_seconds_, "Time in answers after the first token.");
  page.Counter("prompt_tokens_total", prompt_tokens_, "Tokens in prompts.");
  page.Counter("cached_tokens_total", cached_tokens_, "Prompt tokens found in the cache.");
  page.Counter("cache_hits_total", cache_hits_, "Prompts that began with cached tokens.");
  page.Counter("drafted_tokens_total", drafted_tokens_, "Draft tokens that were checked.");
  page.Counter("accepted_tokens_total", accepted_tokens_, "Draft tokens that were right.");
  page.Counter("computed_tokens_total", engine.computed_tokens, "Tokens through the model.");
  page.Gauge("requests_running", engine.running, "Answers that the engine is working on.");
  page.Gauge("requests_waiting", engine.waiting, "Answers that wait for their turn.");
  page.Gauge("kv_active_bytes", engine.kv_active_bytes, "KV cache held by running answers.");
  page.Gauge("kv_resident_bytes", engine.kv_resident_bytes, "KV cache in memory.");
  page.Gauge("kv_budget_bytes", engine.kv_budget_bytes, "The most that the KV cache may take.");

  page.Family("embedding_requests_total", "counter", "Embedding requests, by how they ended.");
  page.Sample("{finish=\"done\"}", embeddings_done_);
  page.Sample("{finish=\"cancelled\"}", embeddings_cancelled_);
  page.Gauge("embedding_requests_running", embeddings_running, "Embedding requests under way.");
  page.Counter("embedded_inputs_total", embedded_inputs_, "Vectors that were made.");
  page.Counter("embedded_tokens_total", embedded_tokens_, "Tokens in their inputs.");
  page.Counter("embedding_seconds_total", embedding_seconds_, "Time that their requests took.");
  return page.text();
}

}  // namespace caret
