#include "models/local_model.h"

#include <utility>

#include "engine/weights/adapter.h"
#include "engine/weights/checkpoint.h"
#include "engine/weights/yarn.h"
#include "kernels/cuda/driver.h"
#include "models/model_notes.h"
#include "models/prompt/chat_answer.h"
#include "models/prompt/prompt_encoder.h"
#include "models/prompt/recorded_turn.h"
#include "models/prompt/unmarked_answer.h"

namespace caret {
namespace {

Weights LoadAsAsked(const std::filesystem::path& path, const LocalModelOptions& options,
                    Progress& progress) {
  Weights weights = !options.adapter.empty()
                        ? LoadAdaptedWeights(path, options.adapter, options.quantization, progress)
                        : LoadWeights(path, options.quantization, progress);
  if (options.yarn_factor > 1) StretchContext(options.yarn_factor, weights.config);
  return weights;
}

}  // namespace

// The tokenizer and the formats come first, so that their faults show before a long first load.
struct LocalModel::Impl {
  Impl(std::string model_name, const std::filesystem::path& path, const LocalModelOptions& options,
       Progress& progress)
      : name(std::move(model_name)),
        tokenizer(Tokenizer::Load(path)),
        encoder(*tokenizer, options.chat_format, {options.tab_format, NamesOfModel(name, path)}),
        weights(LoadAsAsked(path, options, progress)),
        engine(weights, *tokenizer, options.engine) {}

  std::string name;
  std::unique_ptr<Tokenizer> tokenizer;
  PromptEncoder encoder;
  Weights weights;
  Engine engine;
  Sibling sibling;
};

LocalModel::LocalModel(std::string name, const std::filesystem::path& path,
                       const LocalModelOptions& options, Progress& progress) {
  OpenCheckpoint(path);  // A model that we cannot run is named as that, and not by its tokenizer.
  // Nor should a missing driver wait for a long first load.
  if (options.engine.device == Device::kCuda) cuda::RequireGpu();
  impl_ = std::make_unique<Impl>(std::move(name), path, options, progress);
  impl_->sibling = [name = impl_->name, path, options](const std::filesystem::path& other,
                                                       const std::filesystem::path& adapter,
                                                       Progress& told) {
    LocalModelOptions adapted = options;
    adapted.adapter = adapter;
    return std::make_unique<LocalModel>(name, other.empty() ? path : other, adapted, told);
  };
  if (!impl_->engine.placement().empty()) progress.Note(impl_->engine.placement());
}

LocalModel::~LocalModel() = default;

std::string LocalModel::name() const { return impl_->name; }
int LocalModel::context_length() const { return impl_->engine.context_length(); }
TabStyle LocalModel::tab_style() const { return impl_->encoder.tab_style(); }
const Tokenizer& LocalModel::tokenizer() const { return *impl_->tokenizer; }
int LocalModel::vocabulary_size() const { return impl_->engine.vocabulary_size(); }
EngineStats LocalModel::stats() const { return impl_->engine.stats(); }

LocalModel::Sibling LocalModel::SiblingLoader() const { return impl_->sibling; }

std::vector<Token> LocalModel::TokensOf(const Prompt& prompt) const {
  return impl_->encoder.Encode(prompt, context_length()).tokens;
}

uint64_t LocalModel::memory_bytes() const {
  return impl_->weights.packed_bytes + stats().kv_resident_bytes;
}

int LocalModel::CountTokens(std::string_view text) const {
  return static_cast<int>(tokenizer().Encode(text).size());
}

Completion LocalModel::Generate(const Request& request, const OnDelta& on_delta,
                                const std::stop_token& stop) {
  const EncodedPrompt prompt = impl_->encoder.Encode(request.prompt, context_length());
  const std::vector<Token> draft = impl_->encoder.EncodeDraft(request, context_length(), prompt);
  GenerationOptions options = request.options;
  options.stop_tokens.insert(options.stop_tokens.end(), prompt.stop_tokens.begin(),
                             prompt.stop_tokens.end());
  options.healed_bytes.insert(0, prompt.healed_bytes);
  const GenerateMarked generate = [&](const GenerationOptions& full, const OnDelta& on_raw) {
    return impl_->engine.Generate(prompt.tokens, draft, full, on_raw, stop);
  };
  const auto* chat = std::get_if<ChatPrompt>(&request.prompt);
  if (chat == nullptr)
    return GenerateUnmarked(prompt.marks, std::move(options), on_delta, generate);
  Completion answer = GenerateChatAnswer(prompt.plan, chat->tools, prompt.tokens,
                                         std::move(options), on_delta, generate);
  if (!chat->cache_key.empty()) {
    RecordTurn(std::span(prompt.tokens).subspan(prompt.answer_from), tokenizer(), answer);
  }
  return answer;
}

}  // namespace caret
