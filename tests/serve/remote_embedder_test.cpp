// The client of /v1/embeddings, against our own route and against scripted servers on loopback.

#include <deque>
#include <nlohmann/json.hpp>

#include "base/utf8.h"
#include "models/embedder_choice.h"
#include "serve/api/api.h"
#include "serve/http/server.h"
#include "support/support.h"

namespace caret {
namespace {

using Json = nlohmann::json;
using Texts = std::vector<std::string_view>;

constexpr const char* kKey = "sk-secret-key";
constexpr const char* kModel = "tests/fixtures/embedders/bert-cls";

// Gives its scripted replies, and then those of the real route.
class RemoteEmbedderTest : public testing::Test, public HttpHandler {
 protected:
  RemoteEmbedderTest() {
    api.SetBackend(nullptr, std::make_unique<EmbeddingService>(local, "m", 2));
  }

  void Handle(HttpExchange& exchange) override {
    const std::lock_guard lock(mutex);
    requests.push_back(exchange.request());
    if (script.empty()) return api.Handle(exchange);
    bodies.push_back(exchange.ReadBody());
    exchange.Send(script.front());
    script.pop_front();
  }
  HttpResponse Explain(const HttpError& error) override { return api.Explain(error); }

  void Script(const HttpResponse& response) {
    const std::lock_guard lock(mutex);
    script.push_back(response);
  }
  Embeddings Embed(const Texts& texts, const std::string& spec = "openai:m") {
    return OpenEmbedder(ChooseEmbedder(spec, progress))->Embed(texts, TextUse::kAsGiven, {});
  }
  testing::AssertionResult RefusesReply(const std::string& data, std::string_view cause) {
    Script({.body = R"({"data": )" + data + "}"});
    return Fails([&] { Embed({"a", "b"}); }, Code::kUnsupported, cause);
  }

  TempFolder scratch;
  ScopedEnv home{"CARET_HOME", scratch.path().c_str()};
  Progress progress;
  std::shared_ptr<LocalEmbedder> local =
      std::make_shared<LocalEmbedder>("tiny", kModel, Quantization::kNone, progress);
  Api api{{}};
  std::mutex mutex;
  std::deque<HttpResponse> script;
  std::vector<HttpRequest> requests;
  std::vector<std::string> bodies;  // Of the scripted requests.
  Listener listener{"127.0.0.1", 0};
  HttpServer server{listener, *this};
  ScopedEnv url{"OPENAI_BASE_URL", (listener.url() + "/v1").c_str()};
  ScopedEnv key{"OPENAI_API_KEY", kKey};
  ScopedEnv ollama{"OLLAMA_HOST", listener.url().c_str()};
};

TEST_F(RemoteEmbedderTest, GetsTheServersVectorsInBoundedBatches) {
  Texts texts(130, "retry the query");
  texts[70] = "";
  const Embeddings got = Embed(texts);
  const Embeddings wanted = local->Embed(texts, TextUse::kAsGiven, {});
  ASSERT_EQ(got.values.size(), wanted.values.size());
  for (size_t i = 0; i < got.values.size(); ++i) ASSERT_NEAR(got.values[i], wanted.values[i], 1e-6);
  EXPECT_EQ(got.tokens, wanted.tokens);
  ASSERT_EQ(requests.size(), 3);
  EXPECT_EQ(requests[0].header("authorization"), fmt::format("Bearer {}", kKey));
}

TEST_F(RemoteEmbedderTest, ReachesOllamaAndNamedProviders) {
  scratch.Write("config.toml", fmt::format("[models]\nembed = 'own:m'\n[providers.own]\n"
                                           "url = '{}/v1/embeddings?version=2'\n",
                                           listener.url()));
  EXPECT_EQ(Embed({"a"}, "ollama:m").dimensions, 40);
  EXPECT_EQ(Embed({"a"}, "").dimensions, 40);
  EXPECT_EQ(EmbedderAtHand().name, "own:m");
  EXPECT_EQ(OpenEmbedder(ChooseEmbedder("none", progress)), nullptr);
  EXPECT_TRUE(
      Fails([&] { ChooseEmbedder("anthropic:m", progress); }, Code::kUnsupported, "no route"));
}

TEST_F(RemoteEmbedderTest, CutsOnlyTheTextThatIsTooLong) {
  std::string text;
  while (text.size() < 20'000) text += "internationalization ";
  const Embeddings got = Embed({"the", text, "def"});
  EXPECT_NEAR(got.row(2)[0], Embed({"def"}).values[0], 1e-6);
  EXPECT_NEAR(got.row(1)[0], Embed({text.substr(0, 1000)}).values[0], 1e-6);
}

TEST_F(RemoteEmbedderTest, LearnsHowManyTextsTheServerTakes) {
  const HttpResponse refusal{.status = 400, .body = R"({"error": "batch size is invalid"})"};
  for (int size = 64; size > 10; size /= 2) Script(refusal);
  EXPECT_EQ(Embed(Texts(128, "a")).values.size(), 128 * 40);
  EXPECT_EQ(requests.size(), 3 + 128 / 8);
}

TEST_F(RemoteEmbedderTest, CutsATextInWhateverWordsItIsRefused) {
  const HttpResponse refusal{.status = 422, .body = R"({"error": "under 512 tokens, please"})"};
  const std::string text(256, 'a');
  Script(refusal);
  Script({.body = R"({"data": [{"embedding": [1]}]})"});
  Embed({text});
  EXPECT_EQ(Json::parse(bodies.at(1))["input"][0], text.substr(0, 128));
  for (int size = 256; size >= 64; size /= 2) Script(refusal);
  EXPECT_TRUE(Fails([&] { Embed({text}); }, Code::kNetwork, "under 512 tokens"));
}

TEST_F(RemoteEmbedderTest, SendsValidTextOfBoundedLength) {
  std::string text = "\xFF";
  while (text.size() < 9000) text += "中";
  Script({.body = R"({"data": [{"embedding": [1]}]})"});
  Embed({text});
  EXPECT_EQ(Json::parse(bodies.at(0))["input"][0], ReplaceInvalidUtf8(text).substr(0, 7998));
}

TEST_F(RemoteEmbedderTest, OrdersAndScalesTheVectors) {
  Script({.body = R"({"data": [{"index": 1, "embedding": [0, 0]},
                               {"index": 0, "embedding": [3, -4]}]})"});
  EXPECT_EQ(Embed({"a", "b"}).values, (std::vector<float>{0.6F, -0.8F, 0, 0}));
}

TEST_F(RemoteEmbedderTest, ChecksTheReply) {
  EXPECT_TRUE(RefusesReply("<html>", "not JSON"));
  EXPECT_TRUE(RefusesReply(R"([{"embedding": [1]}])", "1 vectors for 2 texts"));
  EXPECT_TRUE(RefusesReply(R"([{"embedding": [1]}, {"embedding": [1, 2]}])", "of 1 and of 2"));
  EXPECT_TRUE(RefusesReply(R"([{"embedding": [1]}, {"embedding": [null]}])", "not a list"));
  EXPECT_TRUE(RefusesReply(R"([{"embedding": [1]}, {"embedding": [1e99]}])", "not finite"));
  EXPECT_TRUE(RefusesReply(R"([{"embedding": [1]}, {"index": 0, "embedding": [1]}])", "repeated"));
}

TEST_F(RemoteEmbedderTest, RetriesABoundedNumberOfTimes) {
  const HttpResponse busy{.status = 429, .headers = {{"Retry-After", "0"}}};
  Script(busy);
  EXPECT_EQ(Embed({"a"}).dimensions, 40);
  for (int i = 0; i < 5; ++i) Script(busy);
  EXPECT_TRUE(Fails([&] { Embed({"a"}); }, Code::kNetwork, "gave up"));
}

TEST_F(RemoteEmbedderTest, KeepsTheKeyOutOfErrorsAndTheIdentity) {
  Script({.status = 401, .body = fmt::format(R"({{"error": "{} is wrong"}})", kKey)});
  EXPECT_TRUE(Fails([&] { Embed({"a"}); }, Code::kNetwork, "401: *** is wrong"));
  const auto identity = [](const char* address, const char* model) {
    return OpenEmbedder({.url = address, .remote_model = model})->identity();
  };
  EXPECT_EQ(identity("http://me:word@127.0.0.1/e?key=1", "m"), identity("http://127.0.0.1/e", "m"));
  EXPECT_NE(identity("http://127.0.0.1/e", "n"), identity("http://127.0.0.1/e", "m"));
}

}  // namespace
}  // namespace caret
