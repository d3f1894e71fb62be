#include "models/setup/proposal.h"

#include <algorithm>
#include <array>
#include <chrono>

#include "base/ascii.h"
#include "base/error.h"
#include "base/os/machine.h"
#include "edit/words.h"
#include "engine/linear.h"
#include "kernels/isa.h"

namespace caret {
namespace {

struct RoleNeeds {
  std::string_view role;
  double memory_share;  // For the weights. The attention cache comes on top.
  double least_tokens_a_second;
  double most_billions;  // For a model whose speed we cannot measure.
};

// A rewrite has a draft, which more than doubles its speed. A plan is written once.
constexpr auto kNeeds = std::to_array<RoleNeeds>({
    {"tab", 0.15, 40, 3.5},
    {"edit", 0.4, 12, 1000},
    {"agent", 0.75, 8, 1000},
    {"plan", 0.75, 3, 1000},
    {"embed", 0.1, 0, 1},
});

// A download costs the user time and room, so it must be this many times as large.
constexpr double kLeastGain = 2;

const std::vector<ModelOffer>& Downloads() {
  const auto offer = [](const char* roles, const std::string& name, double billions,
                        uint64_t megabytes, uint64_t loaded_megabytes, double active_share = 1) {
    return ModelOffer{.spec = "hf:" + name,
                      .name = name,
                      .bytes = megabytes * 1'000'000,
                      .weight_bytes = loaded_megabytes * 1'000'000,
                      .billions = billions,
                      .roles = roles,
                      .active_share = active_share};
  };
  static const std::vector<ModelOffer> kDownloads = {
      offer("agent",
            "unsloth/Qwen3-Coder-30B-A3B-Instruct-GGUF/Qwen3-Coder-30B-A3B-Instruct-Q4_K_M.gguf",
            30, 18600, 18600, 0.11),
      offer("agent", "Qwen/Qwen3-14B-GGUF/Qwen3-14B-Q4_K_M.gguf", 14, 9000, 9000),
      offer("agent", "Qwen/Qwen3-8B-GGUF/Qwen3-8B-Q4_K_M.gguf", 8, 5030, 5030),
      offer("agent", "unsloth/Qwen3-4B-Instruct-2507-GGUF/Qwen3-4B-Instruct-2507-Q4_K_M.gguf", 4,
            2500, 2500),
      offer("agent", "HuggingFaceTB/SmolLM2-1.7B-Instruct", 1.7, 3420, 1820),
      offer("edit", "Qwen/Qwen2.5-Coder-7B-Instruct-GGUF/qwen2.5-coder-7b-instruct-q4_k_m.gguf", 7,
            4680, 4680),
      offer("edit", "Qwen/Qwen2.5-Coder-1.5B-Instruct-GGUF/qwen2.5-coder-1.5b-instruct-q4_k_m.gguf",
            1.5, 1120, 1120),
      offer("tab", "Qwen/Qwen2.5-Coder-1.5B", 1.5, 3090, 1640),
      offer("tab", "Qwen/Qwen2.5-Coder-0.5B", 0.5, 990, 530),
      offer("embed", "minishlab/potion-code-16M-v2", 0.016, 32, 32),
  };
  return kDownloads;
}

// For want of better knowledge, size. Training on code counts as twice the size.
double Merit(const ModelOffer& model, std::string_view role) {
  // Indexing embeds a whole repository, so there the quickest is the best.
  if (role == "embed") return 1 / std::max(model.billions, 1e-3);
  const std::string name = AsciiLower(model.name);
  const bool knows_code = name.find("code") < name.size() || name.find("next-edit") < name.size();
  return model.billions * (knows_code && (role == "tab" || role == "edit") ? 2 : 1);
}

bool IsFastEnough(const ModelOffer& model, const RoleNeeds& needs, const MachineCapacity& machine) {
  return model.is_served || machine.WrittenTokensASecond(model) >= needs.least_tokens_a_second;
}

std::optional<ModelOffer> Best(std::span<const ModelOffer> models, const RoleNeeds& needs,
                               const MachineCapacity& machine) {
  const auto rank = [&](const ModelOffer& model) {
    const bool is_fast = IsFastEnough(model, needs, machine);
    return std::tuple(is_fast, is_fast ? Merit(model, needs.role) : 0, model.is_served,
                      -static_cast<double>(model.weight_bytes));
  };
  std::optional<ModelOffer> best;
  for (const ModelOffer& model : models) {
    const bool fits = static_cast<double>(model.weight_bytes) <=
                      needs.memory_share * static_cast<double>(machine.memory_bytes);
    if (fits && IsAmong(needs.role, model.roles) && model.billions <= needs.most_billions &&
        (!best || rank(model) > rank(*best))) {
      best = model;
    }
  }
  return best;
}

}  // namespace

double MachineCapacity::WrittenTokensASecond(const ModelOffer& model) const {
  return weight_bytes_a_second /
         std::max(static_cast<double>(model.weight_bytes) * model.active_share, 1.0);
}

double MachineCapacity::ReadTokensASecond(const ModelOffer& model) const {
  return products_a_second / std::max(model.billions * 1e9 * model.active_share, 1.0);
}

MachineCapacity MeasureCapacity() {
  using Clock = std::chrono::steady_clock;
  constexpr int kColumns = 2048;
  constexpr int kRows = 4096;
  constexpr int kPromptTokens = 64;
  constexpr std::chrono::milliseconds kTime(150);
  const uint64_t memory_bytes = MemoryLimitBytes();
  const size_t matrix_bytes = kRows / kStripRows * StripBytes(WeightType::kQ8_0, kColumns);
  // More than the caches hold, as a model's weights are.
  const size_t matrices = std::clamp<size_t>(memory_bytes / 8 / matrix_bytes, 1, 48);
  const AlignedArray<std::byte> weights(matrices * matrix_bytes);
  const std::span<std::byte> bytes(weights.data(), matrices * matrix_bytes);
  AdviseHot(bytes);
  std::ranges::fill(bytes, std::byte{0x2C});  // As a scale, a small and normal number.

  ThreadPool pool(0);
  Linear linear(KernelsFor(ChosenIsa()), pool, kPromptTokens, kColumns);
  const FloatRows out(kPromptTokens, kRows);
  const std::vector<float> row(kColumns, 0.5F);
  // One of the quicker times, since another program may take a core for a while.
  const auto seconds_a_matrix = [&](int tokens) {
    std::vector<double> times;
    for (const auto start = Clock::now(); times.empty() || Clock::now() - start < kTime;) {
      const PackedMatrix matrix = {WeightType::kQ8_0, kRows, kColumns,
                                   &bytes[times.size() % matrices * matrix_bytes]};
      const auto before = Clock::now();
      linear.Run(tokens, [&](int /*row*/, float* /*scratch*/) { return row.data(); },
                 {{matrix, out}});
      times.push_back(std::chrono::duration<double>(Clock::now() - before).count());
    }
    std::ranges::sort(times);
    return times[times.size() / 8];
  };
  return {memory_bytes, pool.size(), static_cast<double>(matrix_bytes) / seconds_a_matrix(1),
          1.0 * kRows * kColumns * kPromptTokens / seconds_a_matrix(kPromptTokens)};
}

RoleProposal Propose(std::string_view role, std::span<const ModelOffer> at_hand,
                     const MachineCapacity& machine) {
  const auto* const needs = std::ranges::find(kNeeds, role, &RoleNeeds::role);
  CHECK(needs != kNeeds.end());
  RoleProposal proposal = {Best(at_hand, *needs, machine), Best(Downloads(), *needs, machine)};
  if (!proposal.at_hand) return proposal;
  if (role == "plan") {
    const RoleProposal agent = Propose("agent", at_hand, machine);
    const std::optional<ModelOffer>& rival = agent.download ? agent.download : agent.at_hand;
    if (rival && rival->billions >= proposal.at_hand->billions) proposal.at_hand.reset();
  } else if (proposal.download) {
    const ModelOffer& had = *proposal.at_hand;
    const bool is_fast = IsFastEnough(*proposal.download, *needs, machine);
    const bool is_better = Merit(*proposal.download, role) >= kLeastGain * Merit(had, role) ||
                           (is_fast && !IsFastEnough(had, *needs, machine));
    if (!is_better || had.spec == proposal.download->spec) proposal.download.reset();
  }
  return proposal;
}

}  // namespace caret
