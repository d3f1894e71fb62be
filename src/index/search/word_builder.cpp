// Makes word segments. Postings are gathered chunk by chunk, and turned term by term at the end.
#include <algorithm>
#include <cmath>
#include <cstring>
#include <numeric>

#include "base/ascii.h"
#include "base/utf8.h"
#include "index/search/clean_text.h"
#include "index/search/embedding_text.h"
#include "index/search/word_index.h"
#include "index/search/word_segment.h"

namespace caret {
namespace {

constexpr size_t kBinaryProbeBytes = 8'000;

std::string_view AsLabel(std::string_view text) {
  text = text.substr(0, std::min(text.find('\0'), kMaxLabelBytes));
  return text.substr(0, text.size() - IncompleteUtf8Suffix(text));
}

void AppendNumber(uint32_t number, std::string& bytes) {
  for (; number >= 0x80; number >>= 7) bytes += static_cast<char>(number | 0x80);
  bytes += static_cast<char>(number);
}

void Flatten(const std::vector<Definition>& outline, std::vector<const Definition*>& all) {
  for (const Definition& definition : outline) {
    if (!definition.name.empty()) all.push_back(&definition);
    Flatten(definition.children, all);
  }
}

// The part of `text` that lies both in `chunk` and between those offsets.
std::string_view Within(std::string_view text, const Extent& chunk, size_t begin, size_t end) {
  begin = std::max(begin, chunk.begin_byte);
  end = std::min(end, chunk.end_byte);
  return begin < end ? text.substr(begin, end - begin) : std::string_view();
}

// Strings ended by NUL, each kept once.
class LabelPool {
 public:
  uint32_t Add(std::string_view label) {
    uint32_t& offset = offsets_[std::hash<std::string_view>()(label)];
    if (offset == KeyTable::kAbsent) {
      offset = bytes_.size();
      bytes_.append(label).push_back('\0');
    }
    return offset;
  }

  const std::string& bytes() const { return bytes_; }

 private:
  KeyTable offsets_;
  std::string bytes_;
};

class WordBuilder final : public SegmentBuilder {
 public:
  void Add(std::string_view file_name, std::string_view bytes) override {
    std::string storage;
    std::string_view text = CleanText(bytes, storage);
    // The tree keeps binary files that start with a short line, since grep searches that.
    if (text.substr(0, kBinaryProbeBytes).find('\0') != text.npos) text = text.substr(0, 0);
    const FileSurvey survey = SurveyFile(file_name, text);
    std::vector<const Definition*> definitions;
    if (survey.sort == TextSort::kCode) Flatten(survey.outline, definitions);
    std::ranges::stable_sort(definitions, {},
                             [](const Definition* each) { return each->code.begin_byte; });
    for (const Definition* definition : definitions) AddDefinition(*definition);
    contents_.push_back(
        {static_cast<uint32_t>(chunks_.size()), survey.generated, text.data() == bytes.data()});

    auto next = definitions.begin();
    for (const TextChunk& chunk : CutIntoChunks(text, survey)) {
      for (; next != definitions.end() && (*next)->code.begin_byte < chunk.extent.end_byte;
           ++next) {
        MarkName((*next)->name, Posting::kDeclared);
      }
      AddChunk(text, chunk);
    }
  }

  void Finish(SegmentWriter& writer) override {
    contents_.push_back({.first_chunk = static_cast<uint32_t>(chunks_.size())});
    writer.WriteSection<ContentRecord>(contents_);
    writer.WriteSection<ChunkRecord>(chunks_);
    writer.WriteSection<ChunkShape>(shapes_);
    writer.WriteSection<Digest>(digests_);
    WriteTerms(writer);
    WriteDefinitions(writer);
    writer.WriteSection<char>(labels_.bytes());
  }

 private:
  void AddDefinition(const Definition& definition) {
    const size_t lead_lines = definition.code.begin_line - definition.whole.begin_line;
    definitions_.push_back(
        {.name = names_.Add(AsLabel(definition.name)),
         .scope = labels_.Add(AsLabel(definition.scope)),
         .ordinal = static_cast<uint32_t>(contents_.size()),
         .name_line = static_cast<uint32_t>(definition.code.begin_line + 1),
         .end_line = static_cast<uint32_t>(definition.whole.end_line),
         .lead_lines = static_cast<uint16_t>(std::min<size_t>(lead_lines, UINT16_MAX)),
         .kind = definition.kind,
         .has_body = definition.has_body});
  }

  // What the chunk in hand has of that term so far. The caller must leave it other than 0.
  uint8_t& PostingOf(uint32_t term) {
    if (term >= pending_.size()) pending_.resize(2 * term + 64);
    if (pending_[term] == 0) terms_.push_back(term);
    return pending_[term];
  }

  void Mark(std::string_view text, uint8_t flag) {
    for (std::string_view word; !(word = TakeWord(text)).empty();) {
      for (const uint32_t term : lexicon_.TermsOf(word).all) PostingOf(term) |= flag;
    }
  }

  void MarkName(std::string_view name, uint8_t flag) {
    Mark(name, flag);
    if (name.empty() || name.size() > kMaxLabelBytes || lexicon_.TermsOf(name).parts != 1) return;
    PostingOf(lexicon_.TermOfKey(KeyOfWhole(WordParts(name)))) |= flag;
  }

  // Returns the count of parts.
  size_t Count(std::string_view text, ChunkRole role) {
    size_t parts = 0;
    std::string_view before;
    for (std::string_view word; !(word = TakeWord(text)).empty(); before = word) {
      if (role == ChunkRole::kBulk && word[0] >= '0' && word[0] <= '9') continue;
      const uint8_t flag = role == ChunkRole::kBulk && before == "define" ? Posting::kDeclared : 0;
      const Lexicon::WordTerms terms = lexicon_.TermsOf(word);
      parts += terms.parts;
      for (const uint32_t term : terms.all) {
        uint8_t& posting = PostingOf(term);
        posting += (posting & Posting::kCount) != Posting::kCount;
        posting |= flag;
      }
    }
    return parts;
  }

  // A message of common words can be told from others only by their order.
  void MarkMessages(std::string_view text) {
    while (true) {
      const auto open =
          std::ranges::find_if(text, [](char byte) { return byte == '"' || byte == '\''; });
      if (open == text.end()) return;
      const auto close = std::find_if(open + 1, text.end(),
                                      [&](char byte) { return byte == *open || byte == '\n'; });
      if (close == text.end()) return;
      for (const TermKey key : PhraseKeys({open, close})) PostingOf(lexicon_.TermOfKey(key)) |= 1;
      text = {close + 1, text.end()};
    }
  }

  void AddChunk(std::string_view text, const TextChunk& chunk) {
    const Extent& extent = chunk.extent;
    std::string_view name;
    std::string_view scope;
    if (const Definition* definition = chunk.definition) {
      name = AsLabel(definition->name);
      scope = AsLabel(definition->scope);
      const size_t code = definition->code.begin_byte;
      const bool starts_here = code >= extent.begin_byte || chunk.role == ChunkRole::kFunction;
      MarkName(name, starts_here ? Posting::kInName : Posting::kInScope);
      Mark(scope, Posting::kInScope);
      Mark(Within(text, extent, definition->whole.begin_byte, code + definition->signature.size()),
           Posting::kInHead);
      Mark(Within(text, extent, std::max(code, definition->doc.begin_byte),
                  definition->doc.end_byte),
           Posting::kInHead);
    }
    if (chunk.role != ChunkRole::kProse && chunk.role != ChunkRole::kBulk) {
      MarkMessages(extent.In(text));
    }
    const double parts = static_cast<double>(Count(extent.In(text), chunk.role));
    for (size_t i = postings_.size(); i < terms_.size(); ++i) {
      postings_.push_back(std::exchange(pending_[terms_[i]], 0));
    }
    posting_ends_.push_back(postings_.size());
    chunks_.push_back(
        {static_cast<uint32_t>(extent.begin_byte), static_cast<uint32_t>(extent.end_byte),
         static_cast<uint32_t>(extent.begin_line + 1), static_cast<uint32_t>(extent.end_line),
         labels_.Add(name), labels_.Add(scope)});
    shapes_.push_back({static_cast<uint8_t>(std::min(255.0, 4 * std::sqrt(parts))), chunk.role});
    digests_.push_back(DigestOf(EmbeddingText(chunk.role, scope, name, extent.In(text))));
  }

  void WriteTerms(SegmentWriter& writer) {
    std::vector<TermKey> keys(lexicon_.keys().begin(), lexicon_.keys().end());
    lexicon_ = {};
    std::vector<uint32_t> order(keys.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, {}, [&](uint32_t term) { return keys[term]; });
    std::ranges::sort(keys);

    // A counting sort. Each term's place moves from the start of its postings to their end.
    std::vector<uint32_t> places(keys.size());
    for (const uint32_t term : terms_) ++places[term];
    uint32_t total = 0;
    for (const uint32_t term : order) total += std::exchange(places[term], total);
    std::vector<uint32_t> chunks(total);
    std::vector<uint8_t> postings(total);
    for (uint32_t chunk = 0, i = 0; chunk < posting_ends_.size(); ++chunk) {
      for (; i < posting_ends_[chunk]; ++i) {
        const uint32_t place = places[terms_[i]]++;
        chunks[place] = chunk;
        postings[place] = postings_[i];
      }
    }
    terms_ = std::vector<uint32_t>();

    std::string bytes;
    std::vector<uint32_t> offsets = {0};
    uint32_t place = 0;
    for (const uint32_t term : order) {
      AppendNumber(places[term] - place, bytes);
      for (uint32_t before = 0; place < places[term]; before = chunks[place++]) {
        AppendNumber(chunks[place] - before, bytes);
        bytes += static_cast<char>(postings[place]);
      }
      offsets.push_back(bytes.size());
    }
    writer.WriteSection<TermKey>(keys);
    writer.WriteSection<uint32_t>(offsets);
    writer.WriteSection<char>(bytes);
  }

  void WriteDefinitions(SegmentWriter& writer) {
    const std::string folded = AsciiLower(names_.bytes());
    std::ranges::stable_sort(definitions_, [&](const auto& a, const auto& b) {
      const int order = std::strcmp(&folded[a.name], &folded[b.name]);
      return order != 0 ? order < 0 : a.name < b.name;
    });
    LabelPool sorted;
    for (DefinitionRecord& record : definitions_) {
      record.name = sorted.Add(&names_.bytes()[record.name]);
    }
    writer.WriteSection<DefinitionRecord>(definitions_);
    writer.WriteSection<char>(sorted.bytes());
  }

  Lexicon lexicon_;
  std::vector<uint8_t> pending_;  // By term.
  // These two run in step, chunk after chunk.
  std::vector<uint32_t> terms_;
  std::vector<uint8_t> postings_;
  std::vector<uint32_t> posting_ends_;  // By chunk.

  std::vector<ContentRecord> contents_;
  std::vector<ChunkRecord> chunks_;
  std::vector<ChunkShape> shapes_;
  std::vector<Digest> digests_;
  std::vector<DefinitionRecord> definitions_;
  LabelPool names_;
  LabelPool labels_;
};

}  // namespace

const SegmentKind& WordSegmentKind() {
  static constexpr SegmentKind kKind = {.format = {"words", 4},
                                        .source_bytes = uint64_t{24} << 20,
                                        .make_builder = []() -> std::unique_ptr<SegmentBuilder> {
                                          return std::make_unique<WordBuilder>();
                                        }};
  return kKind;
}

}  // namespace caret
