#include "serve/api/embeddings.h"

#include <fmt/format.h>

#include <atomic>
#include <future>

#include "base/base64.h"
#include "base/os/machine.h"
#include "serve/api/wire.h"
#include "serve/http/http.h"

namespace caret {
namespace {

// Both are OpenAI's.
constexpr size_t kMaxInputs = 2048;
constexpr int kMaxRequestTokens = 300'000;
constexpr size_t kSliceTokens = 256;

// The first input of each slice, and then the end.
std::vector<size_t> SliceBounds(const EmbeddingJob& job, size_t threads) {
  const size_t enough = std::min(kSliceTokens, job.tokens / threads);
  std::vector<size_t> bounds = {0};
  size_t tokens = 0;
  for (size_t i = 0; i < job.inputs.size(); ++i) {
    tokens += job.inputs[i].size();
    if (tokens < enough && i + 1 < job.inputs.size()) continue;
    bounds.push_back(i + 1);
    tokens = 0;
  }
  return bounds;
}

std::string Base64(std::span<const float> values) {
  return EncodeBase64({reinterpret_cast<const char*>(values.data()), values.size_bytes()});
}

// Each number has a point or an exponent, so that typed clients read it as a float.
std::string Numbers(std::span<const float> values) {
  std::string text;
  for (const float value : values) {
    text += text.empty() ? '[' : ',';
    fmt::format_to(std::back_inserter(text), "{}", value);
    if (value == 0 || value == 1 || value == -1) text += ".0";
  }
  return text + ']';
}

}  // namespace

// Holds a core, in the order of asking.
class EmbeddingService::Turn {
 public:
  explicit Turn(EmbeddingService& service) : service_(service) {
    std::unique_lock lock(service.mutex_);
    const uint64_t number = service.turns_asked_++;
    service.turn_ended_.wait(lock,
                             [&] { return number < service.turns_ended_ + service.threads_; });
  }
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;
  ~Turn() {
    const std::lock_guard lock(service_.mutex_);
    ++service_.turns_ended_;
    service_.turn_ended_.notify_all();
  }

 private:
  EmbeddingService& service_;
};

EmbeddingService::EmbeddingService(std::shared_ptr<const LocalEmbedder> embedder, std::string alias,
                                   int threads)
    : embedder_(std::move(embedder)),
      model_(embedder_->model()),
      alias_(std::move(alias)),
      threads_(threads > 0 ? threads : DefaultThreadCount()) {}

EmbeddingJob EmbeddingService::Read(const Field& body) const {
  const Field format = body["encoding_format"];
  EmbeddingJob job{
      .dimensions = body["dimensions"].IntegerOr(model_.dimensions(), 1, model_.dimensions()),
      .base64 = format.TextOr("") == "base64"};
  if (!job.base64 && format.TextOr("float") != "float") format.Expect("'float' or 'base64'");

  const Field input = body["input"];
  if (!input.is_list() || input.size() == 0 || input.At(0).is_number()) {
    ReadInput(input, "input", job);
    return job;
  }
  if (input.size() > kMaxInputs) {
    input.Refuse(fmt::format("has {} items, and the most is {}", input.size(), kMaxInputs));
  }
  for (size_t i = 0; i < input.size(); ++i)
    ReadInput(input.At(i), fmt::format("input[{}]", i), job);
  return job;
}

void EmbeddingService::ReadInput(const Field& input, const std::string& field,
                                 EmbeddingJob& job) const {
  if (!input.is_text() && !input.is_list()) input.Expect("a string or an array");
  if (input.is_text() ? input.Text().empty() : input.size() == 0) input.Refuse("must not be empty");
  const std::vector<Token>& tokens = job.inputs.emplace_back(
      input.is_text() ? model_.TokenizeWhole(model_.prompts().usual, input.Text())
                      : model_.Enclose(input.Tokens(model_.vocabulary_size())));
  if (std::ssize(tokens) > max_tokens()) {
    throw HttpError(400,
                    fmt::format("'{}' has {} tokens, and the model's context length is {}; shorten "
                                "it or split it",
                                field, tokens.size(), max_tokens()),
                    "context_length_exceeded", field);
  }
  job.tokens += static_cast<int>(tokens.size());
  if (job.tokens > kMaxRequestTokens) {
    throw HttpError(400,
                    fmt::format("the inputs up to '{}' have {} tokens, and the most for a request "
                                "is {}; send fewer at a time",
                                field, job.tokens, kMaxRequestTokens),
                    "max_tokens_per_request", "input");
  }
}

std::string EmbeddingService::Run(const EmbeddingJob& job, const std::stop_token& stop) {
  const std::vector<size_t> bounds = SliceBounds(job, threads_);
  std::vector<std::string> slices(bounds.size() - 1);
  std::atomic<size_t> next = 0;
  const auto work = [&] {
    for (size_t i = next++; i < slices.size(); i = next++) {
      slices[i] = Slice(job, bounds[i], bounds[i + 1], stop);
    }
  };
  std::vector<std::future<void>> helpers;  // Each waits for its thread, even if we throw.
  while (helpers.size() + 1 < std::min(threads_, slices.size())) {
    helpers.push_back(std::async(std::launch::async, work));
  }
  work();
  for (std::future<void>& helper : helpers) helper.get();
  return fmt::format(R"({{"object":"list","data":[{0}],"model":{1},)"
                     R"("usage":{{"prompt_tokens":{2},"total_tokens":{2}}}}})",
                     fmt::join(slices, ","), Dump(name()), job.tokens);
}

// The inputs [first, end), as items of the reply's list.
std::string EmbeddingService::Slice(const EmbeddingJob& job, size_t first, size_t end,
                                    const std::stop_token& stop) {
  const Turn turn(*this);
  const size_t stride = model_.dimensions();
  std::vector<float> vectors((end - first) * stride);
  model_.Embed(std::span(job.inputs).subspan(first, end - first), vectors.data(), stop);
  std::string items;
  for (size_t i = first; i < end; ++i) {
    const auto vector = std::span(vectors).subspan((i - first) * stride, job.dimensions);
    if (vector.size() < stride) ScaleToUnitLength(vector);
    items += fmt::format(R"({}{{"object":"embedding","index":{},"embedding":{}}})",
                         i == first ? "" : ",", i,
                         job.base64 ? '"' + Base64(vector) + '"' : Numbers(vector));
  }
  return items;
}

}  // namespace caret
