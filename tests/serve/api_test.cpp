#include "serve/api/api.h"

#include <latch>
#include <nlohmann/json.hpp>
#include <random>
#include <set>
#include <sstream>

#include "serve/api/openai_replies.h"
#include "serve/scripted_backend.h"
#include "support/support.h"

namespace caret {
namespace {

using Json = nlohmann::json;

constexpr const char* kPlain = "/v1/completions";
constexpr const char* kChat = "/v1/chat/completions";
constexpr const char* kInfill = "/infill";

struct Recording : HttpExchange {
  const HttpRequest& request() const override { return asked; }
  std::string ReadBody() override { return request_body; }
  std::stop_token stop_token() const override { return stop.get_token(); }
  void Send(const HttpResponse& sent) override { response = sent; }
  void Stream(std::string_view events) override {
    streamed = true;
    response.body += events;
  }
  bool streaming() const override { return streamed; }
  void Converse(const MessageAnswerer& /*answer*/) override {
    FAIL() << "the API has no WebSocket";
  }

  // What lies at a JSON pointer in the reply; a stream counts as an array of its events.
  Json operator[](const char* pointer) const { return Parsed().at(Json::json_pointer(pointer)); }
  Json Parsed() const {
    if (!streamed) return Json::parse(response.body);
    Json events = Json::array();
    std::istringstream lines(response.body);
    for (std::string line; std::getline(lines, line);) {
      if (!line.starts_with("data: ")) continue;
      events.push_back(line == "data: [DONE]" ? Json("[DONE]") : Json::parse(line.substr(6)));
    }
    return events;
  }

  HttpRequest asked;
  std::string request_body;
  std::stop_source stop;
  HttpResponse response;
  bool streamed = false;
};

Json J(const char* text) { return Json::parse(text); }

class ApiTest : public testing::Test {
 protected:
  ApiTest() { Start({}); }

  void Start(const ApiOptions& options) {
    api.emplace(options);
    api->SetBackend(std::make_unique<ScriptedBackend>(model));
  }

  Recording Ask(const char* method, const std::string& path, const std::string& body) {
    Recording recording;
    recording.asked = {method, path, headers};
    recording.request_body = body;
    recording.stop = client_left;
    api->Handle(recording);
    return recording;
  }
  Recording Get(const std::string& path) { return Ask("GET", path, ""); }

  // `fields` go into, or take the place of, those of the least request that any route takes.
  Recording Post(const char* path, const std::string& fields = "") {
    Json body = J(R"({"prompt": "x", "input_prefix": "x", "messages": [{"role": "user"}]})");
    body.update(Json::parse("{" + fields + "}"));
    return Ask("POST", path, body.dump());
  }

  const Request& Sent(const char* path, const std::string& fields = "") {
    const Recording reply = Post(path, fields);
    EXPECT_EQ(reply.response.status, 200) << reply.response.body;
    return model.requests.at(model.requests.size() - 1);
  }

  ScriptedModel model;
  std::optional<Api> api;
  HttpHeaders headers = {{"host", "127.0.0.1:8080"}};
  std::stop_source client_left;
};

testing::AssertionResult Refused(const Recording& reply, int status, std::string_view in_message) {
  if (reply.response.status == status &&
      reply["/error/message"].get<std::string>().find(in_message) != std::string::npos) {
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure() << reply.response.status << " " << reply.response.body;
}

TEST_F(ApiTest, IsUnhealthyUntilTheModelIsLoaded) {
  api.emplace(ApiOptions{});
  EXPECT_TRUE(Refused(Get("/health"), 503, "loading"));
  EXPECT_EQ(Post(kChat).response.headers.at("Retry-After"), "1");
  api->SetBackend(std::make_unique<ScriptedBackend>(model));
  EXPECT_EQ(Get("/health")["/status"], "ok");
}

TEST_F(ApiTest, AsksForTheKeyOnAllButHealth) {
  EXPECT_EQ(Get("/metrics").response.status, 200);
  Start({.access = {.api_key = "secret"}});
  EXPECT_EQ(Get("/health").response.status, 200);
  EXPECT_TRUE(Refused(Get("/metrics"), 401, "Bearer KEY"));
  for (const char* wrong : {"Bearer ", "Bearer secre", "Bearer secretsecret", "Bearer SECRET",
                            "Basic secret", "secret"}) {
    headers["authorization"] = wrong;
    EXPECT_TRUE(Refused(Post(kChat), 401, "key")) << wrong;
  }
  EXPECT_TRUE(model.requests.empty());
  headers["authorization"] = "bearer  secret";
  EXPECT_EQ(Post(kChat).response.status, 200);
}

TEST_F(ApiTest, RefusesForeignHosts) {
  for (const char* host : {"localhost", "LocalHost.:1", "127.0.0.2:80", "[::1]:8080", "[::1]"}) {
    headers["host"] = host;
    EXPECT_EQ(Get("/health").response.status, 200) << host;
  }
  for (const char* host : {"a.example", "127.0.0.1.a.example", "localhost.a.example:80",
                           "localhost:80@a.example", "localhost, a.example", "192.0.2.1"}) {
    headers["host"] = host;
    EXPECT_TRUE(Refused(Get("/health"), 403, "--allow-host")) << host;
  }
  Start({.access = {.host_names = {"A.example"}, .any_ip_address = true}});
  for (const auto& [host, status] :
       {std::pair{"a.example:1", 200}, {"192.0.2.1:1", 200}, {"b.example", 403}}) {
    headers["host"] = host;
    EXPECT_EQ(Get("/health").response.status, status) << host;
  }
}

TEST_F(ApiTest, RefusesPagesFromOtherOrigins) {
  for (const char* origin : {"https://a.example", "null", "", "http://127.0.0.1:9"}) {
    headers["origin"] = origin;
    EXPECT_TRUE(Refused(Post(kChat), 403, "web pages")) << origin;
  }
  headers["origin"] = "http://127.0.0.1:8080";
  EXPECT_EQ(Post(kChat).response.status, 200);
}

TEST_F(ApiTest, KnowsItsRoutesAndModels) {
  Start({.model_alias = "hf:org/tiny"});
  EXPECT_TRUE(Refused(Post("/chat/completions"), 404, "/v1"));
  EXPECT_TRUE(Refused(Get(kChat), 405, "takes POST"));
  EXPECT_TRUE(Refused(Post("/v1/embeddings"), 400, "not supported"));
  EXPECT_EQ(Get("/v1/models")["/data/0/id"], "org/tiny");
  for (const std::string name : {"default", "org/tiny", "hf:org/tiny"}) {
    EXPECT_EQ(Get("/v1/models/" + name)["/id"], name);
    EXPECT_EQ(Post(kChat, R"("model": ")" + name + '"')["/model"], "org/tiny");
  }
  EXPECT_TRUE(Refused(Post(kChat, R"("model": "other")"), 404, "ask for 'default'"));
}

TEST_F(ApiTest, AnswersAChat) {
  const Recording reply = Post(kChat);
  EXPECT_EQ(reply["/object"], "chat.completion");
  EXPECT_EQ(reply["/choices"], J(R"([{"index": 0, "finish_reason": "stop", "logprobs": null,
      "message": {"role": "assistant", "content": "Hi!", "refusal": null}}])"));
  EXPECT_EQ(reply["/usage"], J(R"({"prompt_tokens": 5, "completion_tokens": 3, "total_tokens": 8,
      "prompt_tokens_details": {"cached_tokens": 2}, "completion_tokens_details":
      {"accepted_prediction_tokens": 3, "rejected_prediction_tokens": 4}})"));
}

TEST_F(ApiTest, StreamsAChat) {
  model.finish = Finish::kLength;
  const Recording reply = Post(
      kChat,
      R"("stream": true, "stream_options": {"include_usage": true}, "return_token_ids": true)");
  EXPECT_EQ(reply["/0/choices/0/delta/role"], "assistant");
  EXPECT_EQ(reply["/1/choices/0"], J(R"({"index": 0, "delta": {"content": "Hi"},
      "token_ids": [72, 105], "logprobs": null, "finish_reason": null})"));
  EXPECT_EQ(reply["/1/usage"], nullptr);
  EXPECT_EQ(reply["/3/choices/0/finish_reason"], "length");
  EXPECT_EQ(reply["/4/choices"], Json::array());
  EXPECT_EQ(reply["/4/usage/total_tokens"], 8);
  EXPECT_EQ(reply["/5"], "[DONE]");
}

TEST_F(ApiTest, OpensStreamedChoicesInOrderWhicheverSpeaksFirst) {
  const ScriptedBackend backend(model);
  Recording stream;
  stream.Stream(ChatReply(backend, {.samples = 2})->Piece(1, {.text = "a"}));
  EXPECT_EQ(stream["/0/choices/0/index"], 0);
  EXPECT_EQ(stream["/1/choices/0/index"], 1);
  EXPECT_EQ(stream["/2/choices/0/delta/content"], "a");
}

TEST_F(ApiTest, KeepsASilentStreamAlive) {
  EXPECT_TRUE(Post(kChat, R"("stream": true)").response.body.starts_with("data: "));
  Start({.heartbeat = std::chrono::milliseconds(0)});
  EXPECT_TRUE(Post(kChat, R"("stream": true)").response.body.starts_with(": working\n\ndata: "));
}

TEST_F(ApiTest, HasOpenAisDefaults) {
  const GenerationOptions plain = Sent(kPlain).options;
  EXPECT_EQ(plain.sampling.temperature, 1);
  EXPECT_EQ(plain.max_tokens, 16);
  EXPECT_EQ(plain.priority, Priority::kNormal);
  EXPECT_TRUE(plain.cache_prompt && plain.speculate && !plain.ignore_eos && !plain.logprobs);
  EXPECT_NE(Sent(kPlain).options.sampling.seed, plain.sampling.seed);
  EXPECT_EQ(Sent(kChat).options.max_tokens, std::nullopt);
}

TEST_F(ApiTest, PassesEveryOptionOn) {
  const GenerationOptions& options = Sent(kChat, R"(
      "temperature": 0.5, "top_k": 7.0, "top_p": 0.25, "min_p": 0.125, "repetition_penalty": 1.5,
      "presence_penalty": -1, "frequency_penalty": 2, "logit_bias": {"9": -100}, "seed": -2,
      "max_tokens": 1, "max_completion_tokens": 9, "stop": ["a", "", "b"], "ignore_eos": true,
      "cache_prompt": false, "speculate": false, "priority": "background")")
                                         .options;
  const Sampling& s = options.sampling;
  EXPECT_EQ(std::vector({s.temperature, s.top_p, s.min_p, s.repeat_penalty, s.presence_penalty,
                         s.frequency_penalty}),
            std::vector<float>({0.5, 0.25, 0.125, 1.5, -1, 2}));
  EXPECT_EQ(s.top_k, 7);
  EXPECT_EQ(s.logit_bias.at(0), std::pair(9, -100.0F));
  EXPECT_EQ(s.seed, UINT64_MAX - 1);
  EXPECT_EQ(options.max_tokens, 9);
  EXPECT_EQ(options.stop_strings, std::vector<std::string>({"a", "b"}));
  EXPECT_TRUE(options.ignore_eos && !options.cache_prompt && !options.speculate);
  EXPECT_EQ(options.priority, Priority::kBackground);
}

TEST_F(ApiTest, TakesAPredictionAsTextPartsOrIds) {
  const auto draft = [&](const std::string& content) {
    return Sent(kPlain, R"("prediction": {"type": "content", "content": )" + content + "}").draft;
  };
  EXPECT_EQ(std::get<0>(draft(R"("ab")")), "ab");
  EXPECT_EQ(std::get<0>(draft(R"([{"type": "text", "text": "a"}, {"text": "b"}])")), "ab");
  EXPECT_EQ(std::get<1>(draft("[1, 256]")), std::vector({1, 256}));
}

TEST_F(ApiTest, ReadsEveryKindOfMessage) {
  const auto& chat = std::get<ChatPrompt>(Sent(kChat, R"(
      "tools": [], "messages": [
      {"role": "developer", "content": "Be brief."},
      {"role": "user", "content": [{"type": "text", "text": "a"}, {"type": "text", "text": "b"}]},
      {"role": "assistant", "content": null, "tool_calls": [
        {"id": "1", "type": "function", "function": {"name": "ls", "arguments": "{\"d\": 1}"}},
        {"id": "2", "function": {"name": "cd", "arguments": {"d": 2}}}]},
      {"role": "tool", "tool_call_id": "2", "content": "ok"},
      {"role": "tool", "tool_call_id": "1", "content": "x.py"}])")
                                              .prompt);
  std::string text;
  for (const Message& message : chat.messages) {
    text += message.role + message.tool_call_id + ": " + message.content;
    for (const ToolCall& call : message.tool_calls) text += call.id + call.name + call.arguments;
    text += "\n";
  }
  EXPECT_EQ(text, R"(system: Be brief.
user: a
b
assistant: 1ls{"d": 1}2cd{"d":2}
tool1: x.py
tool2: ok
)");
}

TEST_F(ApiTest, LetsARemoteModelThinkOnlyIfToldTo) {
  const auto thinks = [&](const char* fields) {
    return std::get<ChatPrompt>(Sent(kChat, fields).prompt).thinking;
  };
  EXPECT_FALSE(thinks(""));
  EXPECT_TRUE(thinks(R"("reasoning_effort": "low")"));
  EXPECT_FALSE(thinks(R"("reasoning_effort": "none")"));
  EXPECT_TRUE(thinks(R"("chat_template_kwargs": {"enable_thinking": true})"));
}

TEST_F(ApiTest, NamesTheFieldAtFault) {
  const std::vector<std::array<const char*, 3>> cases = {
      {kChat, R"("temperature": "hot")", "'temperature' must be a number from 0 to 100, not the"},
      {kChat, R"("max_tokens": 1.5)", "'max_tokens' must be an integer"},
      {kChat, R"("max_tokens": 18446744073709551615)", "'max_tokens' must be an integer"},
      {kChat, R"("stream": 1)", "'stream' must be true or false, not 1"},
      {kChat, R"("messages": null)", "'messages' is missing"},
      {kChat, R"("messages": [{"role": "cat"}])", "'messages[0].role' must be 'system'"},
      {kChat, R"("messages": [{"role": "user", "content": [{"type": "image_url"}]}])", "only text"},
      {kChat, R"("tools": [{}])", "'tools[0].function.name' is missing"},
      {kChat, R"("tools": [{"function": {"name": "a>b"}}])", "letters, digits"},
      {kChat, R"("tools": [{"function": {"name": "a"}}, {"function": {"name": "a"}}])", "earlier"},
      {kChat, R"("tool_choice": {"function": {"name": "a"}})", "the name of one of 'tools'"},
      {kChat, R"("functions": [{}])", "send 'tools'"},
      {kChat, R"("tool_choice": "required")", "there are no 'tools'"},
      {kChat, R"("response_format": {"type": "json_schema"})", "json_schema.schema' is missing"},
      {kPlain, R"("json_schema": {})", "needs a chat"},
      {kChat, R"("top_logprobs": 2)", "needs 'logprobs'"},
      {kChat, R"("logit_bias": {"257": 1})", "not a token id from 0 to 256"},
      {kPlain, R"("prompt": [1, 257])", "'prompt[1]' must be a token id from 0 to 256"},
      {kPlain, R"("prompt": ["a", "b"], "n": 65)", "130 choices"},
      {kPlain, R"("best_of": 2)", "'best_of'"},
      {kPlain, R"("echo": true, "logprobs": 0, "suffix": "s")", "'suffix' cannot be used"},
      {kInfill, R"("input_extra": [{}])", "'input_extra[0].text' is missing"},
      {kInfill, R"("grammar": "root ::= x")", "'grammar' is not supported"},
  };
  for (const auto& [path, fields, message] : cases) {
    EXPECT_TRUE(Refused(Post(path, fields), 400, message)) << fields;
  }
  EXPECT_EQ(Post(kChat, R"("top_p": 2)")["/error/param"], "top_p");
  EXPECT_TRUE(model.requests.empty());
}

TEST_F(ApiTest, RefusesBodiesThatAreNotOneModestObject) {
  const auto post = [&](const std::string& body) { return Ask("POST", kPlain, body); };
  EXPECT_TRUE(Refused(post(""), 400, "empty"));
  EXPECT_TRUE(Refused(post("[]"), 400, "must be a JSON object"));
  EXPECT_TRUE(Refused(post("{\"prompt\": \"caf\xE9\"}"), 400, "UTF-8"));
  EXPECT_TRUE(Refused(post(std::string(100'000, '[')), 400, "64 levels"));
  EXPECT_TRUE(Refused(post(std::string(2'000'001, ',')), 413, "values"));
  const std::string whole = R"({"prompt": "\\\"[\ud83d\ude00", "n": 1})";
  for (size_t size = 1; size < whole.size(); ++size) {
    EXPECT_TRUE(Refused(post(whole.substr(0, size)), 400, "not valid JSON")) << size;
  }
  EXPECT_EQ(post("\xEF\xBB\xBF" + whole + "\r\n").response.status, 200);
  EXPECT_EQ(post(R"({"prompt": ")" + std::string(90, '[') + R"("})").response.status, 200);
}

TEST_F(ApiTest, MendsAnEmojiThatWasCutInHalf) {
  Ask("POST", kPlain, R"({"prompt": "\ude00 \ud83d\ude00 \\ud83d \ud83d"})");
  EXPECT_EQ(std::get<std::string>(model.requests.at(0).prompt), "\uFFFD 😀 \\ud83d \uFFFD");
}

TEST_F(ApiTest, AnswersEachSampleOfEachPrompt) {
  const Recording reply =
      Post(kPlain, R"("prompt": ["a", [98]], "n": 6, "seed": 10, "echo": true)");
  EXPECT_EQ(reply["/choices/5/text"], "aHi!");
  EXPECT_EQ(reply["/choices/11/text"], "bHi!");
  EXPECT_EQ(reply["/choices/11/index"], 11);
  EXPECT_EQ(reply["/usage/prompt_tokens"], 2 * 5);
  EXPECT_EQ(reply["/usage/completion_tokens"], 12 * 3);
  std::multiset<uint64_t> seeds;
  for (const Request& request : model.requests) seeds.insert(request.options.sampling.seed);
  EXPECT_EQ(seeds, std::multiset<uint64_t>({10, 10, 11, 11, 12, 12, 13, 13, 14, 14, 15, 15}));
}

TEST_F(ApiTest, RunsChoicesAtTheSameTime) {
  std::latch together(3);
  model.before_step = [&](size_t step) {
    if (step == 2) together.arrive_and_wait();
  };
  EXPECT_EQ(Post(kChat, R"("n": 3)")["/choices"].size(), 3);
}

TEST_F(ApiTest, GivesLogprobsInEachRoutesShape) {
  model.pieces = {"é", "a"};
  EXPECT_EQ(Post(kPlain, R"("prompt": "né", "logprobs": 1)")["/choices/0/logprobs"], J(R"({
      "tokens": ["bytes:\\xc3", "bytes:\\xa9", "a"], "token_logprobs": [-0.5, -0.5, -0.5],
      "text_offset": [2, 3, 3], "top_logprobs":
      [{"bytes:\\xc3": -0.5, "a": -1}, {"bytes:\\xa9": -0.5, "a": -1}, {"a": -0.5}]})"));
  EXPECT_EQ(Post(kPlain, R"("logprobs": 0, "stream": true)")["/1/choices/0/logprobs/text_offset"],
            J("[2]"));
  EXPECT_EQ(Post(kChat, R"("logprobs": true, "top_logprobs": 1)")["/choices/0/logprobs/content/0"],
            J(R"({"id": 195, "token": "\ufffd", "bytes": [195], "logprob": -0.5,
                  "top_logprobs": [{"id": 97, "token": "a", "bytes": [97], "logprob": -1}]})"));
}

TEST_F(ApiTest, RefusesALongPromptWithAStatusEvenWhenStreaming) {
  EXPECT_TRUE(Refused(
      Post(kPlain, R"("stream": true, "prompt": ["a", ")" + std::string(120, 'x') + R"("])"), 400,
      "121 tokens, but the context holds 100"));
  model.before_step = [](size_t) { throw Error(Code::kContextOverflow, "too long"); };
  const Recording reply = Post(kChat, R"("stream": true, "n": 2)");
  EXPECT_TRUE(Refused(reply, 400, "too long"));
  EXPECT_EQ(reply["/error/code"], "context_length_exceeded");
}

TEST_F(ApiTest, EndsAFailedStreamWithAnErrorAndNoFinish) {
  model.before_step = [](size_t step) {
    if (step == 2) throw std::bad_alloc();
  };
  const Recording reply = Post(kPlain, R"("stream": true)");
  EXPECT_EQ(reply[""].size(), 2);
  EXPECT_EQ(reply["/1/error/message"], "the server is out of memory");
}

TEST_F(ApiTest, StopsAllChoicesWhenTheClientLeaves) {
  model.before_step = [&](size_t) { client_left.request_stop(); };
  EXPECT_TRUE(Refused(Post(kChat, R"("n": 20)"), 503, "stopped"));
  EXPECT_EQ(model.requests.size(), 1);
  EXPECT_EQ(Get("/metrics").response.body.find("status="), std::string::npos);
}

TEST_F(ApiTest, RefusesJobsOverTheLimit) {
  Start({.most_jobs = 1});
  model.before_step = [&](size_t) { EXPECT_TRUE(Refused(Post(kChat), 429, "try again")); };
  EXPECT_EQ(Post(kChat).response.status, 200);
  EXPECT_EQ(Post(kChat).response.status, 200);
}

TEST_F(ApiTest, FillsInTheMiddle) {
  const Request& request = Sent(kInfill, R"("input_prefix": "p", "input_suffix": "s",
      "prompt": "m", "input_extra": [{"filename": "a.py", "text": "t"}], "n_predict": 4,
      "logit_bias": [[7, false]])");
  const auto& infill = std::get<InfillPrompt>(request.prompt);
  EXPECT_EQ(infill.prefix + infill.suffix + infill.middle_start + infill.context.at(0).path +
                infill.context.at(0).text,
            "psma.pyt");
  EXPECT_EQ(request.options.priority, Priority::kKeystroke);
  EXPECT_EQ(request.options.max_tokens, 4);
  EXPECT_EQ(request.options.sampling.logit_bias.at(0), std::pair(7, -100.0F));
  EXPECT_EQ(std::get<InfillPrompt>(Sent(kPlain, R"("suffix": "s")").prompt).suffix, "s");

  EXPECT_EQ(Post(kInfill, R"("response_fields": ["content", "stop_type", "timings/prompt_n",
                                                 "content/x", "none"])")[""],
            J(R"({"content": "Hi!", "stop_type": "eos", "timings/prompt_n": 3})"));
  const Recording stream = Post(kInfill, R"("stream": true)");
  EXPECT_EQ(stream["/0"],
            J(R"({"index": 0, "content": "Hi", "tokens": [72, 105], "stop": false})"));
  EXPECT_EQ(stream["/2/stop"], true);
}

TEST_F(ApiTest, EndsAnInfillBeforeALineWithLessIndent) {
  model.pieces = {"a\n ", " b\n\r\n", " ", "c\n", "d"};
  const Recording reply = Post(kInfill, R"("n_indent": 2)");
  EXPECT_EQ(reply["/content"], "a\n  b\n\r\n");
  EXPECT_EQ(reply["/stop_type"], "limit");
  model.pieces = {"a\n  b\n "};
  EXPECT_EQ(Post(kInfill, R"("n_indent": 2, "stream": true)")["/1/content"], " ");
}

TEST_F(ApiTest, EndsASlowInfillAtALineBreak) {
  model.pieces = {"a", "b\nc", "d"};
  const auto within = [&](std::chrono::milliseconds time) {
    return GenerateLines(model, {}, {.time = time}, {}, {}).text;
  };
  EXPECT_EQ(within(std::chrono::hours(1)), "ab\ncd");
  EXPECT_EQ(within(std::chrono::hours(0)), "ab\n");
}

TEST_F(ApiTest, TokenizesControlTokensOnlyWhenAsked) {
  const auto tokens = [&](const char* fields) { return Post("/tokenize", fields)["/tokens"]; };
  EXPECT_EQ(tokens(R"("content": "<s>")"), J("[60, 115, 62]"));
  EXPECT_EQ(tokens(R"("content": "<<s>a<", "parse_special": true)"), J("[60, 256, 97, 60]"));
  EXPECT_EQ(tokens(R"("content": "", "add_special": true)"), J("[256]"));
  EXPECT_EQ(tokens(R"("content": "aé", "with_pieces": true)"),
            J(R"([{"id": 97, "piece": "a"}, {"id": 195, "piece": [195]},
                  {"id": 169, "piece": [169]}])"));
  EXPECT_EQ(Post("/detokenize", R"("tokens": [195, 169, 195])")["/content"], "é\uFFFD");
}

TEST_F(ApiTest, CountsWhatItDid) {
  Post(kChat, R"("n": 2)");
  Get("/none");
  const std::string page = Get("/metrics").response.body;
  for (const std::string line :
       {R"(time_to_first_token_seconds_bucket{le="0.1"} 0)",
        R"(time_to_first_token_seconds_bucket{le="0.25"} 2)",
        R"(time_to_first_token_seconds_bucket{le="+Inf"} 2)", "time_to_first_token_seconds_sum 0.5",
        R"(answers_total{finish="end_token"} 2)", R"(http_errors_total{status="404"} 1)",
        "tokens_per_second 4", "cache_hits_total 2", "cached_tokens_total 4",
        "drafted_tokens_total 14", "accepted_tokens_total 6", "requests_waiting 2",
        "kv_active_bytes 64"}) {
    EXPECT_NE(page.find("\ncaret_" + line + "\n"), std::string::npos) << line;
  }
}

using ApiProperty = ApiTest;

TEST_F(ApiProperty, AnyValueInAnyFieldGetsAReplyOrA400) {
  std::istringstream list(
      "prompt messages suffix echo n best_of max_tokens max_completion_tokens stream stop seed "
      "stream_options temperature top_k top_p min_p repeat_penalty presence_penalty logit_bias "
      "logprobs top_logprobs prediction priority tools tool_choice modalities response_format "
      "chat_template_kwargs input_prefix input_extra n_predict n_probs n_indent response_fields "
      "content tokens type text role tool_calls function name arguments include_usage parameters "
      "json_schema schema 5");
  const std::vector<std::string> names{std::istream_iterator<std::string>(list), {}};
  const Json leaves =
      J(R"([null, true, false, 0, 1, -1, 3, 0.5, 1e300, 4294967297, "", "user", "text", [], {}])");
  const std::set<std::string> needed = {"prompt", "messages", "input_prefix", "content", "tokens"};
  std::mt19937 random(1);
  const std::function<Json(int)> value = [&](int depth) -> Json {
    if (depth == 0 || random() % 2 == 0) return leaves[random() % leaves.size()];
    if (random() % 2 == 0) return Json::array({value(depth - 1), value(depth - 1)});
    return Json::object({{names[random() % names.size()], value(depth - 1)}});
  };
  for (const char* path : {kPlain, kChat, kInfill, "/tokenize", "/detokenize"}) {
    for (const std::string& name : names) {
      for (int round = 0; round < 8; ++round) {
        const std::string fields = '"' + name + "\": " + value(3).dump();
        const Recording reply = Post(path, fields);
        EXPECT_TRUE(reply.response.status == 200 ? reply.Parsed().is_structured()
                                                 : bool{Refused(reply, 400, "'")})
            << path << " " << fields << " " << reply.response.body;
      }
      if (needed.contains(name)) continue;
      const std::string null = R"("content": "", "tokens": [], ")" + name + "\": null";
      EXPECT_EQ(Post(path, null).response.status, 200) << path << " " << name;
    }
  }
}

}  // namespace
}  // namespace caret
