#include "serve/daemon/model_daemon.h"

#include <random>

#include "protocol/binary.h"
#include "serve/daemon/hosted_daemon.h"
#include "serve/daemon/model_pool.h"
#include "serve/daemon/resumed_answer.h"

namespace caret {
namespace {

namespace fs = std::filesystem;

constexpr const char* kTiny = "tests/fixtures/models/qwen2.gguf";

// All but the times and what the cache saved.
std::string Substance(const Completion& completion) {
  return ToBinary(completion.text, completion.tokens, completion.logprobs, completion.finish,
                  completion.usage.prompt_tokens);
}

class ModelDaemonTest : public DaemonFixture {
 protected:
  std::unique_ptr<Model> Open(const fs::path& path = kTiny) {
    return ModelByDaemon(daemon.address(), "tiny", path, options, progress, {});
  }

  Completion InProcess(const Request& request) {
    return LocalModel("tiny", kTiny, options, progress).Generate(request, {}, {});
  }

  std::unique_ptr<DaemonService> service = ModelService(uint64_t{1} << 30);
  HostedDaemon daemon{*service};
  Progress progress;
  LocalModelOptions options = {.engine = {.threads = 1}};
  GenerationOptions sampled = {.sampling = {.temperature = 1, .logit_bias = {{3, 2}}, .seed = 5},
                               .max_tokens = 30,
                               .ignore_eos = true,
                               .logprobs = 2};
};

TEST_F(ModelDaemonTest, AnswersAsThisProcessWould) {
  const std::vector<Prompt> prompts = {
      std::string("caf\xe9\0", 5), std::vector<Token>{5, 6}, ChatPrompt{{{"user", "Hi"}}, "Well"},
      InfillPrompt{"a", "z", "b", {{"x.py", "y"}}, "m.py", true},
      NextEditPrompt{.window = "a\n", .changes = {{"m.py", "b", "a"}}}};
  options.tab_format = "zeta";
  for (const char* isa : {"", "scalar"}) {
    options.engine.isa = isa;
    const std::unique_ptr<Model> model = Open();
    ASSERT_EQ(dynamic_cast<LocalModel*>(model.get()), nullptr);
    for (const Prompt& prompt : prompts) {
      const Request request = {prompt, "draft", sampled};
      EXPECT_EQ(Substance(model->Generate(request, {}, {})), Substance(InProcess(request)));
    }
    const LocalModel own("tiny", kTiny, options, progress);
    EXPECT_EQ(model->tab_style(), TabStyle::kNextEdit);
    EXPECT_TRUE(model->is_local());
    EXPECT_EQ(model->context_length(), own.context_length());
    EXPECT_EQ(model->CountTokens("caf\xe9 au lait"), own.CountTokens("caf\xe9 au lait"));
  }
}

TEST_F(ModelDaemonTest, ClientsShareThePrefixCache) {
  const Request request = {.prompt = std::vector<Token>(40, 7), .options = {.max_tokens = 1}};
  EXPECT_EQ(Open()->Generate(request, {}, {}).usage.cached_tokens, 0);
  EXPECT_EQ(Open()->Generate(request, {}, {}).usage.cached_tokens, 39);
}

TEST_F(ModelDaemonTest, ErrorsKeepTheirCodes) {
  const fs::path broken = home.Write("broken.gguf", "GGUF");
  EXPECT_TRUE(Fails([&] { Open(broken); }, Code::kBadModel, "broken.gguf"));
  EXPECT_TRUE(Fails([&] { Open()->Generate({std::vector<Token>(100'000, 7)}, {}, {}); },
                    Code::kContextOverflow, "100000"));
}

TEST_F(ModelDaemonTest, ACancelledAnswerIsWhatWasStreamed) {
  std::stop_source stop;
  sampled.max_tokens.reset();
  std::vector<Token> streamed;
  const auto take = [&](const Delta& delta) {
    streamed.insert(streamed.end(), delta.tokens.begin(), delta.tokens.end());
    if (!streamed.empty()) stop.request_stop();
  };
  const Completion completion = Open()->Generate({"a", "", sampled}, take, stop.get_token());
  EXPECT_GT(completion.usage.seconds, 0);
  EXPECT_EQ(completion.tokens, streamed);
}

TEST_F(ModelDaemonTest, AnAnswerGoesOnWhenItsDaemonEnds) {
  sampled.max_tokens.reset();
  const Request request = {"a", "", sampled};
  std::string streamed;
  const auto take = [&](const Delta& delta) {
    streamed += delta.text;
    daemon.Signal();
  };
  const Completion completion = Open()->Generate(request, take, {});
  EXPECT_EQ(Substance(completion), Substance(InProcess(request)));
  EXPECT_EQ(streamed, completion.text);
}

TEST_F(ModelDaemonTest, AnAnswerGoesOnFromTheMiddleOfACharacter) {
  std::string faces;
  for (int i = 0; i < 200; ++i) faces += "😀";
  sampled.max_tokens.reset();
  sampled.form.choices = {{"", R"({"const": ")" + faces + R"("})", ""}};
  sampled.ignore_eos = false;
  sampled.speculate = false;
  std::string streamed;
  const auto take = [&](const Delta& delta) {
    streamed += delta.text;
    if (!streamed.empty()) daemon.Signal();
  };
  Open()->Generate({"a", "", sampled}, take, {});
  EXPECT_EQ(streamed, InProcess({"a", "", sampled}).text);
}

class ModelPoolTest : public DaemonFixture {
 protected:
  ModelOrder Copy(const std::string& name) {
    const fs::path path = home.Write(name + ".gguf", ReadFile(kTiny));
    return {name, path, StampOfModel(path), {.engine = {.threads = 1}}};
  }

  std::shared_ptr<LocalModel> Get(const ModelOrder& order) { return pool.Get(order, progress, {}); }

  std::string Held() const {
    std::string names;
    for (const std::string& line : pool.Describe()) names += line.front();
    return names;
  }

  Progress progress;
  // Room for two.
  ModelPool pool{LocalModel("", kTiny, {}, progress).memory_bytes() * 3 / 2 + fs::file_size(kTiny)};
};

TEST_F(ModelPoolTest, ClosesTheLeastRecentlyUsedButNoneInUse) {
  const ModelOrder first = Copy("a");
  Get(first);
  Get(Copy("b"));
  Get(first);
  Get(Copy("c"));
  EXPECT_EQ(Held(), "ca");
  const std::shared_ptr<LocalModel> in_use = Get(first);
  Get(Copy("d"));
  Get(Copy("e"));
  EXPECT_EQ(Held(), "ea");
  pool.Trim(std::chrono::milliseconds(0));
  EXPECT_EQ(Held(), "a");
}

TEST_F(ModelPoolTest, SharesOnlyTheSameFilesAndOptions) {
  ModelOrder order = Copy("a");
  std::shared_ptr<LocalModel> raced;
  std::jthread racer([&] { raced = Get(order); });
  const std::shared_ptr<LocalModel> model = Get(order);
  racer.join();
  EXPECT_EQ(raced, model);
  order.options.engine.kv_type = KvType::kF32;
  EXPECT_NE(Get(order), model);
  fs::rename(Copy("b").path, order.path);
  order = {"a", order.path, StampOfModel(order.path), {.engine = {.threads = 1}}};
  EXPECT_NE(Get(order), model);
}

TEST_F(ModelPoolTest, ASmallModelDoesNotCloseOneThatIsOverTheBudget) {
  const fs::path large = "tests/fixtures/models/k-quants.gguf";
  const ModelOrder small = Copy("a");
  const uint64_t budget = 6 * std::max(Get(small)->memory_bytes(), small.stamp.file_bytes);
  ModelPool tight(budget);
  ModelOrder padded = {"large", large, StampOfModel(large), {.engine = {.threads = 1}}};
  const auto model = tight.Get(padded, progress, {});
  model->Generate({.prompt = std::vector<Token>(4000, 5), .options = {.max_tokens = 1}}, {}, {});
  ASSERT_GT(model->memory_bytes(), budget);
  tight.Get(small, progress, {});
  tight.Get(padded, progress, {});
  tight.Trim(std::chrono::hours(1));
  EXPECT_EQ(tight.Describe().size(), 2);
}

TEST_F(ModelPoolTest, IdleModelsLeaveAGpuThatIsShortOfMemory) {
  const fs::path emulator =
      fs::read_symlink("/proc/self/exe").parent_path() / "../lib/libcaret_cuda_emulator.so";
  const ScopedEnv driver("CARET_CUDA_DRIVER", emulator.c_str());
  const auto get = [&](const char* name, const char* gpu) {
    const ScopedEnv machine("CARET_EMULATED_GPU", gpu);
    ModelOrder order = Copy(name);
    order.options.engine = {.threads = 1, .kv_budget_bytes = 100'000, .device = Device::kCuda};
    Get(order);
    return Held();
  };
  get("a", "");
  EXPECT_EQ(get("b", ""), "ba");
  EXPECT_EQ(get("c", "megabytes=100"), "c");
}

TEST_F(ModelPoolTest, LetsGoOfADeletedModel) {
  const ModelOrder order = Copy("a");
  Get(order);
  pool.Trim(std::chrono::hours(1));
  EXPECT_EQ(Held(), "a");
  fs::remove(order.path);
  pool.Trim(std::chrono::hours(1));
  EXPECT_EQ(Held(), "");
}

TEST(ResumedAnswerProperty, TheCallerHearsEachPartOnce) {
  const std::string whole = "the quick brown fox";
  std::mt19937 random(1);
  for (int round = 0; round < 200; ++round) {
    std::string heard;
    const OnDelta on_delta = [&](const Delta& delta) { heard += delta.text; };
    const std::function<void()> no_restart;
    ResumedAnswer answer(on_delta, no_restart);
    for (const size_t end : {random() % whole.size(), random() % whole.size(), whole.size()}) {
      answer.BeginAgain();
      for (size_t at = 0, size = 0; at < end; at += size) {
        size = 1 + random() % 5;
        answer.Add({whole.substr(at, size)});
      }
    }
    ASSERT_EQ(heard, whole) << "round " << round;
  }
}

TEST(ResumedAnswer, ACallAndAThoughtComeOnce) {
  std::string heard;
  const OnDelta on_delta = [&](const Delta& delta) {
    heard += delta.reasoning_text;
    for (const ToolCall& call : delta.tool_calls) heard += call.id;
  };
  const std::function<void()> no_restart;
  ResumedAnswer answer(on_delta, no_restart);
  answer.Add({.tokens = {1}, .tool_calls = {{"1"}}, .reasoning_text = "hm"});
  answer.BeginAgain();
  answer.Add({.tokens = {1}, .tool_calls = {{"1"}}, .reasoning_text = "hm"});
  answer.Add({.tool_calls = {{"2"}}});
  EXPECT_EQ(heard, "hm12");
}

TEST(ResumedAnswer, OtherWordsAreARestartOrAnError) {
  std::string heard;
  const OnDelta on_delta = [&](const Delta& delta) { heard += delta.text; };
  std::function<void()> on_restart;
  ResumedAnswer answer(on_delta, on_restart);
  answer.Add({"one two"});
  answer.BeginAgain();
  answer.Add({"one "});
  EXPECT_TRUE(Fails([&] { answer.Add({"six"}); }, Code::kIo, "changed"));
  on_restart = [&] { heard.clear(); };
  answer.Add({"six"});
  EXPECT_EQ(heard, "one six");
}

}  // namespace
}  // namespace caret
