// Embeds the texts on standard input, each ended by the byte 0xFF, on one thread.
//
// usage: embed_bench FOLDER q8_0|none tokens|vectors|speed
// `tokens` prints a line of ids for each text, `vectors` writes rows of float32, and `speed` prints
// one JSON object.

#include <fmt/format.h>

#include <chrono>
#include <cstdio>
#include <iostream>

#include "models/local_embedder.h"

namespace caret {
namespace {

// The best of several runs, which others on the machine have disturbed least.
template <class Work>
double Seconds(int runs, const Work& work) {
  double best = 1e9;
  for (int run = 0; run < runs; ++run) {
    const auto start = std::chrono::steady_clock::now();
    work();
    const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
    best = std::min(best, taken.count());
  }
  return best;
}

void Run(const char* folder, Quantization quantization, std::string_view mode) {
  std::vector<std::string> owned;
  size_t bytes = 0;
  for (std::string text; std::getline(std::cin, text, '\xFF'); bytes += text.size()) {
    owned.push_back(text);
  }
  const std::vector<std::string_view> texts(owned.begin(), owned.end());
  Progress silent;
  LocalEmbedder embedder("", folder, quantization, silent);
  const EmbeddingModel& model = embedder.model();
  Embeddings result;
  const auto embed = [&] { result = embedder.Embed(texts, TextUse::kAsGiven, {}); };
  if (mode == "tokens") {
    for (const std::string_view text : texts) {
      fmt::print("{}\n", fmt::join(model.Tokenize("", text), " "));
    }
  } else if (mode == "vectors") {
    embed();
    std::fwrite(result.values.data(), sizeof(float), result.values.size(), stdout);
  } else {
    const std::string_view query = "where is the retry delay computed";
    const double open = Seconds(5, [&] { EmbeddingModel(folder, quantization, silent); });
    const double ask = Seconds(9, [&] { embedder.Embed({&query, 1}, TextUse::kQuery, {}); });
    const double tokenize = Seconds(5, [&] {
      for (const std::string_view text : texts) model.TokenizeWhole("", text);
    });
    const double all = Seconds(3, embed);
    fmt::print(R"({{"open_ms": {:.1f}, "query_ms": {:.2f}, "tokenizer_mb_s": {:.1f}, )"
               R"("tokens_s": {:.0f}, "texts_s": {:.1f}}})"
               "\n",
               open * 1e3, ask * 1e3, static_cast<double>(bytes) / tokenize / 1e6,
               result.tokens / all, static_cast<double>(texts.size()) / all);
  }
}

}  // namespace
}  // namespace caret

int main(int argc, char** argv) try {
  if (argc != 4)
    throw std::runtime_error("usage: embed_bench FOLDER q8_0|none tokens|vectors|speed");
  using caret::Quantization;
  caret::Run(argv[1],
             std::string_view(argv[2]) == "none" ? Quantization::kNone : Quantization::kQ8_0,
             argv[3]);
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 2;
}
