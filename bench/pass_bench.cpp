// Times one forward pass of a model for each batch size: the curve that drafts are sized by.
//
// usage: pass_bench MODEL [CONTEXT_TOKENS [BATCH_TOKENS...]]
// KV=q8_0 or f32 chooses the cache. Only the first 512 tokens of the context are computed. Its
// other pages are copies of those, which attention takes as long to read.

#include <fmt/core.h>

#include <algorithm>
#include <random>
#include <string>
#include <vector>

#include "base/environment.h"
#include "engine/backend.h"
#include "kernels/isa.h"
#include "machine_limits.h"
#include "timing.h"

namespace caret {
namespace {

constexpr int kComputedTokens = 512;

void Measure(const char* model, int context, const std::vector<int>& batches) {
  Progress silent;
  const Weights weights = LoadWeights(model, Quantization::kQ8_0, silent);
  ThreadPool pool(0);
  pool.AdoptCaller();
  const std::string kv = GetEnv("KV").value_or("f16");
  const DeviceBackend backend = OpenBackend(weights,
                                            {.kv_type = kv == "q8_0"  ? KvType::kQ8_0
                                                        : kv == "f32" ? KvType::kF32
                                                                      : KvType::kF16},
                                            KernelsFor(ChosenIsa()), pool);
  if (std::ranges::max(batches) > backend.batch_tokens) {
    throw std::invalid_argument(fmt::format("a batch has at most {} tokens", backend.batch_tokens));
  }
  std::vector<std::byte*> pages((context + backend.batch_tokens) / kPagePositions + 1);
  for (std::byte*& page : pages) page = backend.pages->NewPage();

  std::mt19937 random(1);
  const auto pass = [&](int position, int count, int wanted_logits) {
    std::vector<Token> tokens(count);
    for (Token& token : tokens) token = static_cast<Token>(random() % weights.config.vocab_size);
    const Chunk chunk = {tokens, position, pages, wanted_logits};
    backend.pass->Forward({&chunk, 1}, [] { return false; });
  };
  const int computed = std::min(context, kComputedTokens);
  const double seconds = MedianSeconds(3, [&] {
    for (int at = 0; at < computed; at += backend.batch_tokens) {
      pass(at, std::min(backend.batch_tokens, computed - at), 0);
    }
  });
  fmt::print("prefill of {} tokens: {:.1f} tokens/s\n", computed, computed / seconds);
  for (size_t page = kComputedTokens / kPagePositions; page < pages.size(); ++page) {
    backend.pages->CopyPage(pages[page - kComputedTokens / kPagePositions], pages[page]);
  }

  for (const int count : batches) {
    const double median =
        MedianSeconds(std::max(5, 40 / count), [&] { pass(context, count, count); });
    fmt::print("{:3} tokens with logits: {:7.2f} ms, {:6.1f} tokens/s", count, median * 1e3,
               count / median);
    fmt::print("\n");
  }

  // A shared machine's bandwidth changes by the second, so the two take turns.
  const std::span memory(weights.layers[0].query.data,
                         std::min<uint64_t>(weights.packed_bytes, 1 << 30));
  std::vector<double> shares(5);
  for (double& share : shares) {
    const double limit = MeasureReading(pool, memory);
    share = static_cast<double>(BytesReadByOneToken(weights)) /
            MedianSeconds(9, [&] { pass(0, 1, 1); }) / limit;
  }
  fmt::print("one token with no context reads its weights at {:.0f}% of the best read bandwidth\n",
             100 * Median(shares));
}

}  // namespace
}  // namespace caret

int main(int argc, char** argv) {
  try {
    if (argc < 2) throw std::invalid_argument("usage: MODEL [CONTEXT_TOKENS [BATCH_TOKENS...]]");
    std::vector<int> batches;
    for (int i = 3; i < argc; ++i) batches.push_back(std::max(1, std::stoi(argv[i])));
    if (batches.empty()) batches = {1, 2, 4, 8, 16, 32};
    caret::Measure(argv[1], argc > 2 ? std::max(1, std::stoi(argv[2])) : 512, batches);
  } catch (const std::exception& error) {
    fmt::print(stderr, "pass_bench: {}\n", error.what());
    return 2;
  }
}
