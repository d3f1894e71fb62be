// engine/: runs one model for many callers at once.
//
// Invariant: an answer depends on its prompt and options alone. The batch, the chunk size, the
// thread count, the cache and the draft change how fast it comes, and not one bit of its logits.
// Held by EngineProperty.SpeedNeverChangesTheAnswer.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <stop_token>
#include <string>

#include "engine/generation.h"
#include "engine/tokenizer/tokenizer.h"
#include "engine/weights/weights.h"

namespace caret {

enum class KvType : uint8_t { kF16, kF32, kQ8_0 };
enum class Device : uint8_t { kCpu, kCuda };

struct EngineOptions {
  int threads = 0;  // 0 is one for each performance core.
  KvType kv_type = KvType::kF16;
  uint64_t kv_budget_bytes =
      0;                   // 0 chooses by the device's memory. The CPU takes it as it is used.
  int context_length = 0;  // 0 is the model's own. The budget may lower either.
  int batch_tokens = 0;    // The most tokens in one forward pass. 0 chooses by the model.
  std::string isa;         // Of the kernels. Empty is ChosenIsa().
  Device device = Device::kCpu;
};

struct EngineStats {
  int running = 0;
  int waiting = 0;
  uint64_t computed_tokens = 0;    // Through the model since the start, drafts included.
  uint64_t kv_active_bytes = 0;    // Held by running requests.
  uint64_t kv_resident_bytes = 0;  // Those, and what is kept for later prompts.
  uint64_t kv_budget_bytes = 0;
};

// The engines of one process take turns with the cores, by the priorities of their requests.
class Engine {
 public:
  // Both must outlive the engine. Throws kOutOfMemory if the budget holds next to no context, or
  // the GPU is too small; and kUnsupported if there is no GPU, or it disagrees with the CPU.
  Engine(const Weights& weights, const Tokenizer& tokenizer, const EngineOptions& options);
  // No Generate() may be under way.
  ~Engine();

  // Blocks until the answer ends or `stop` is set. Any number of threads may call it at once.
  // `draft` is a guess at the answer, such as the text being rewritten; it may be empty.
  // Throws kContextOverflow, or kBadInput for an empty prompt, an unknown token or a bad option,
  // before the first delta.
  Completion Generate(std::span<const Token> prompt, std::span<const Token> draft,
                      const GenerationOptions& options, const OnDelta& on_delta = {},
                      const std::stop_token& stop = {});

  // The most tokens in a prompt and its answer together.
  int context_length() const;
  // The model's rows, which may be more than its tokenizer has tokens.
  int vocabulary_size() const;
  // For people: what runs on the GPU. Empty without one.
  const std::string& placement() const;
  EngineStats stats() const;

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace caret
