// Whole models through the CUDA back end.

#include <dlfcn.h>

#include <future>
#include <random>

#include "engine/cuda/gpu_pass.h"
#include "engine/cuda/self_check.h"
#include "engine/cuda/test_gpu.h"
#include "engine/memory_plan.h"
#include "engine/random_model.h"
#include "engine/transformer.h"
#include "kernels/isa.h"

namespace caret {
namespace {

using GpuProperty = GpuTest;
using GpuEngine = GpuTest;
using Logits = std::vector<std::vector<float>>;

struct Fixture {
  explicit Fixture(const std::string& name, Quantization quantization = Quantization::kQ8_0)
      : weights(LoadWeights("tests/fixtures/models/" + name, quantization, silent)),
        tokenizer(Tokenizer::Load("tests/fixtures/models/" + name)) {}

  Engine OnGpu(EngineOptions options = {}) const {
    options.threads = 1;
    options.device = Device::kCuda;
    options.batch_tokens = 40;
    return {weights, *tokenizer, options};
  }

  Progress silent;
  Weights weights;
  std::unique_ptr<Tokenizer> tokenizer;
};

std::vector<Token> Counting(int count, int step = 7) {
  std::vector<Token> tokens(count);
  for (int i = 0; i < count; ++i) tokens[i] = i * step % 61;
  return tokens;
}

// Of `tokens` from position `first` on, read in chunks of the given sizes in turn.
Logits ReadInChunks(ForwardPass& pass, std::span<std::byte* const> pages, int first,
                    std::span<const Token> tokens, const std::vector<int>& sizes) {
  Logits logits;
  for (int at = 0, turn = 0; at < std::ssize(tokens); ++turn) {
    const int count = std::min<int>(sizes[turn % sizes.size()], std::ssize(tokens) - at);
    const Chunk chunk = {tokens.subspan(at, count), first + at, pages, count};
    EXPECT_TRUE(pass.Forward({&chunk, 1}, [] { return false; }));
    for (int i = 0; i < count; ++i)
      logits.emplace_back(pass.Logits(i).begin(), pass.Logits(i).end());
    at += count;
  }
  return logits;
}

TEST_F(GpuProperty, EveryLogitIgnoresItsBatch) {
  cuda::Gpu gpu;
  ThreadPool pool(1);
  const std::vector<Token> tokens = Counting(70);
  for (const auto& [name, kv_type] : {std::pair{"qwen2moe", WeightType::kF16},
                                      {"qwen3moe.gguf", WeightType::kQ8_0},
                                      {"blocks.gguf", WeightType::kF32}}) {
    const Fixture model(name);
    GpuPass pass(gpu, model.weights, kv_type, kScalarKernels, pool, 70);
    pass.Upload(100);
    GpuPages store(gpu, KvPageBytes(model.weights, kv_type), 6);
    const auto read = [&](const std::vector<int>& sizes) {
      const std::array pages = {store.NewPage(), store.NewPage(), store.NewPage()};
      return ReadInChunks(pass, pages, 0, tokens, sizes);
    };
    EXPECT_TRUE(read({1, 1, 1, 3, 7, 20}) == read({70})) << name;
  }
}

// Past 2,048 positions a split has more than one page, and many rows attend in turns. Both devices
// are given the CPU's cache for the start, which also shows that their pages are alike.
TEST_F(GpuEngine, AttendsOverALongContextAsTheCpuDoes) {
  constexpr int kKnown = 2100;
  constexpr int kPages = 68;
  const Weights weights = RandomModel({.hidden_size = 32,
                                       .heads = 2,
                                       .head_size = 48,
                                       .ffn_size = 32,
                                       .types = {WeightType::kF32}});
  cuda::Gpu gpu;
  ThreadPool pool(1);
  for (const WeightType kv_type : {WeightType::kF32, WeightType::kF16, WeightType::kQ8_0}) {
    const size_t page_bytes = KvPageBytes(weights, kv_type);
    Transformer on_cpu(weights, kv_type, KernelsFor(ChosenIsa()), pool, 64);
    GpuPass on_gpu(gpu, weights, kv_type, kScalarKernels, pool, 64);
    on_gpu.Upload(1);
    HostPages host_store(page_bytes);
    GpuPages gpu_store(gpu, page_bytes, kPages);
    std::vector<std::byte*> host_pages(kPages);
    std::vector<std::byte*> gpu_pages(kPages);
    for (std::byte*& page : host_pages) page = host_store.NewPage();
    ReadInChunks(on_cpu, host_pages, 0, Counting(kKnown), {64});
    for (int i = kPages - 1; i >= 0; --i) {
      gpu.Upload(gpu_pages[i] = gpu_store.NewPage(), host_pages[i], page_bytes);
    }
    const std::vector<Token> more = Counting(kv_type == WeightType::kF32 ? 35 : 3, 11);
    const Logits found = ReadInChunks(on_gpu, gpu_pages, kKnown, more, {34});
    const Logits expected = ReadInChunks(on_cpu, host_pages, kKnown, more, {34});
    for (size_t i = 0; i < more.size() * 64; ++i) {
      ASSERT_NEAR(found[i / 64][i % 64], expected[i / 64][i % 64], 1e-4) << FormatOf(kv_type).name;
    }
  }
}

TEST_F(GpuEngine, DraftsCachesAndStrangersLeaveAnAnswerAlone) {
  const Fixture model("granitemoe");
  Engine engine = model.OnGpu();
  GenerationOptions options = {.sampling = {.temperature = 2, .seed = 4},
                               .max_tokens = 8,
                               .ignore_eos = true,
                               .speculate = false};
  const std::vector<Token> prompt = Counting(38);
  const Completion plain = engine.Generate(prompt, {}, options);
  options.speculate = true;
  auto stranger =
      std::async(std::launch::async, [&] { engine.Generate(Counting(9, 3), {}, options); });
  const Completion quick = engine.Generate(prompt, plain.tokens, options);
  stranger.get();
  EXPECT_EQ(quick.tokens, plain.tokens);
  EXPECT_EQ(quick.usage.cached_tokens, 37);
  EXPECT_GT(quick.usage.accepted_tokens, 0);
}

TEST_F(GpuEngine, ExpertsOnTheCpuGiveNearlyTheSameLogits) {
  const Fixture model("qwen2moe", Quantization::kNone);
  cuda::Gpu gpu;
  ThreadPool pool(2);
  for (const int first_host_layer : {0, 1}) {
    EXPECT_LT(GpuDisagreement(gpu, model.weights, first_host_layer, WeightType::kF32,
                              KernelsFor(ChosenIsa()), pool),
              1e-5);
  }
}

TEST_F(GpuEngine, ALongPassCanBeAbandonedHalfWay) {
  const Fixture model("qwen2moe");
  cuda::Gpu gpu;
  ThreadPool pool(1);
  GpuPass pass(gpu, model.weights, WeightType::kF16, kScalarKernels, pool, 70);
  pass.Upload(3);
  GpuPages store(gpu, KvPageBytes(model.weights, WeightType::kF16), 3);
  const std::array pages = {store.NewPage(), store.NewPage(), store.NewPage()};
  const std::vector<Token> tokens = Counting(70);
  const Chunk chunk = {tokens, 0, pages, 1};
  int asked = 0;
  EXPECT_FALSE(pass.Forward({&chunk, 1}, [&] { return ++asked == 2; }));
}

TEST_F(EmulatedGpuTest, DecodingReplaysAGraph) {
  const Fixture model("qwen3moe");
  Engine engine = model.OnGpu();
  void* library = dlopen(EmulatorPath().c_str(), RTLD_NOW);
  auto* launches = reinterpret_cast<long (*)()>(dlsym(library, "caret_emulator_graph_launches"));
  const long before = launches();
  engine.Generate(Counting(9), {}, {.max_tokens = 7, .ignore_eos = true, .speculate = false});
  EXPECT_EQ(launches() - before, 5);  // All but the prompt's pass, and the first of its shape.
}

TEST_F(EmulatedGpuTest, IsRefusedWithTheCause) {
  const Fixture model("qwen3moe");
  const auto refused = [&](const char* settings, Code code, std::string_view cause) {
    const ScopedEnv machine("CARET_EMULATED_GPU", settings);
    return Fails([&] { model.OnGpu(); }, code, cause);
  };
  EXPECT_TRUE(refused("gpus=0", Code::kUnsupported, "finds no GPU"));
  EXPECT_TRUE(refused("driver=12040", Code::kUnsupported, "supports CUDA 12.4"));
  EXPECT_TRUE(refused("sm=61", Code::kUnsupported, "compute capability 6.1"));
  EXPECT_TRUE(refused("megabytes=1", Code::kOutOfMemory, "too little even to work in"));
  EXPECT_TRUE(refused("faulty=1", Code::kUnsupported, "failed its check against the CPU"));
  const ScopedEnv none("CARET_CUDA_DRIVER", "/nowhere/libcuda.so.1");
  EXPECT_TRUE(refused("", Code::kUnsupported, "no NVIDIA driver"));
}

// Only the sizes count, so the matrices need no bytes.
Weights SizesOfQwen3Coder() {
  const auto matrix = [](int rows, int columns) {
    return PackedMatrix{WeightType::kQ4_K, rows, columns};
  };
  Weights weights = {{.heads = 32,
                      .kv_heads = 4,
                      .head_size = 128,
                      .context_length = 262144,
                      .experts = {128, 8, 768}},
                     matrix(151936, 2048)};
  LayerWeights layer = {.query = matrix(4096, 2048), .attention_output = matrix(2048, 4096)};
  layer.experts.assign(128, {matrix(768, 2048), matrix(768, 2048), matrix(2048, 768)});
  weights.layers.assign(48, layer);
  weights.packed_bytes = 18'500'000'000;
  return weights;
}

TEST(MemoryPlan, AGpuKeepsAsManyExpertsAsFitBesideOneTasksContext) {
  constexpr uint64_t kGigabyte = 1'000'000'000;
  const Weights weights = SizesOfQwen3Coder();
  const auto plan = [&](uint64_t gigabytes, const EngineOptions& options = {}) {
    const MemoryPlan made = PlanGpuMemory(weights, options, gigabytes * kGigabyte);
    EXPECT_LT(GpuWeights::Bytes(weights, made.first_host_layer) + made.pages * made.page_bytes,
              gigabytes * kGigabyte);
    return std::pair(made.first_host_layer, made.context_length);
  };
  EXPECT_EQ(plan(80), std::pair(48, 262144));
  EXPECT_EQ(plan(24).first, 48);
  EXPECT_GE(plan(24).second, 32768);
  EXPECT_EQ(plan(16), std::pair(34, 32768));
  EXPECT_EQ(plan(8, {.context_length = 4096}), std::pair(19, 4096));
  EXPECT_EQ(plan(8, {.kv_type = KvType::kQ8_0}), std::pair(15, 32768));
  EXPECT_TRUE(Fails([&] { PlanGpuMemory(weights, {}, kGigabyte / 2); }, Code::kOutOfMemory,
                    "even with all its experts on the CPU"));
  EXPECT_TRUE(Fails([&] { plan(8, {.kv_budget_bytes = 9 * kGigabyte}); }, Code::kOutOfMemory,
                    "for its KV cache"));
}

TEST(MemoryPlan, An18GigabyteModelHasRoomForATaskIn24) {
  const Weights weights = SizesOfQwen3Coder();
  const MemoryPlan plan = PlanHostMemory(weights, {}, uint64_t{24} << 30);
  EXPECT_EQ(plan.context_length, 32768);
  EXPECT_LT(weights.packed_bytes + plan.pages * plan.page_bytes, 22'000'000'000);
}

}  // namespace
}  // namespace caret
