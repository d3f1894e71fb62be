#include "index/search/word_query.h"

#include <algorithm>

#include "base/ascii.h"
#include "edit/words.h"
#include "index/search/rough_outline.h"
#include "index/search/thesaurus.h"
#include "index/search/weights.h"

namespace caret {
namespace {

constexpr size_t kMaxQueryBytes = 4'000;
constexpr size_t kMinPrefixBytes = 4;
constexpr size_t kMaxLooseParts = 24;  // A longer query has evidence enough without loose forms.

// Words that may stand around a name in a query that only seeks its definition.
constexpr std::string_view kAroundName =
    "where is the of find show definition defined declared declaration implementation implemented "
    "class struct enum interface trait type def fn func function method macro";

bool IsNumber(std::string_view part) { return part[0] >= '0' && part[0] <= '9'; }

void AddForm(TermRange keys, float weight, QueryTerm& term) {
  if (std::ranges::find(term.forms, keys, &TermForm::keys) == term.forms.end()) {
    term.forms.push_back({keys, weight});
  }
}

void AddForm(TermKey key, float weight, QueryTerm& term) { AddForm({key, key}, weight, term); }

// Returns its place.
size_t AddTerm(TermKey key, float weight, WordQuery& query) {
  const size_t place = std::ranges::find(query.terms, key, &QueryTerm::key) - query.terms.begin();
  if (place == query.terms.size()) {
    query.terms.push_back({.forms = {{{key, key}}}, .weight = weight});
  } else {
    float& known = query.terms[place].weight;
    known = std::max(known, weight) + rank::kRepeatedWord * std::min(known, weight);
  }
  return place;
}

void AddLooseForms(const std::string& part, const std::string& stem, QueryTerm& term) {
  for (const std::string& other : SynonymsOf(stem)) AddForm(KeyOfStem(other), rank::kSynonym, term);
  if (!std::ranges::all_of(part, [](char byte) { return byte >= 'a' && byte <= 'z'; })) return;
  for (size_t bytes = kMinPrefixBytes; bytes < stem.size() && bytes < 12; ++bytes) {
    AddForm(KeyOfStem(stem.substr(0, bytes)), rank::kShortened, term);
  }
  if (stem.size() >= kMinPrefixBytes) {
    AddForm(KeysAfter(stem.substr(0, kMaxTermPrefixBytes)), rank::kLengthened, term);
  }
}

// "environment variable" is also "envvar".
void AddShortJoins(const std::string& first, const std::string& second, Lexicon& lexicon,
                   QueryTerm& first_term, QueryTerm& second_term) {
  const auto spellings = [&](const std::string& part) {
    std::vector<std::string> all = SpellingsOf(lexicon.Stem(part));
    std::erase_if(all, [&](const std::string& other) { return other.size() >= part.size(); });
    all.push_back(part);
    return all;
  };
  if (IsStopWord(first) || IsStopWord(second)) return;
  for (const std::string& start : spellings(first)) {
    for (const std::string& end : spellings(second)) {
      const TermKey key = KeyOfStem(lexicon.Stem(start + end));
      AddForm(key, rank::kRunTogether, first_term);
      AddForm(key, rank::kRunTogether, second_term);
    }
  }
}

void FindSoughtName(std::string_view text, WordQuery& query) {
  std::string_view found;
  for (text = Strip(text, " \t\n", " \t\n?"); !text.empty();) {
    const std::string_view token = text.substr(0, text.find_first_of(" \t\n"));
    const bool alone = token.size() == text.size() && found.empty();
    text = TrimAscii(text.substr(token.size()));
    if (!alone && IsAmong(token, kAroundName)) continue;
    if (!found.empty()) return;
    found = token;
  }
  QualifiedName name = SplitQualifiedName(Strip(found, "`'\"", "`'\""));
  query.sought_name = std::move(name.name);
  query.sought_scope = std::move(name.scope);
}

}  // namespace

float QueryTerm::WeightOf(TermKey other) const {
  float best = 0;
  for (const TermForm& form : forms) {
    if (form.keys.Has(other)) best = std::max(best, form.weight);
  }
  return best;
}

QualifiedName SplitQualifiedName(std::string_view text) {
  text = TrimAscii(text);
  if (text.ends_with("()") && !text.ends_with("operator()")) text.remove_suffix(2);
  if (text.starts_with("::")) text.remove_prefix(2);
  QualifiedName result;
  for (size_t at = 1; at + 1 < text.size() && FirstWord(text.substr(0, 9)) != "operator"; ++at) {
    const std::string_view rest = text.substr(at);
    const size_t separator = rest.starts_with("::") || rest.starts_with("->") ? 2
                             : rest[0] == '.' || rest[0] == '#'               ? 1
                                                                              : 0;
    if (separator == 0 || separator == rest.size()) continue;
    result.scope = DottedName(result.scope, text.substr(0, at));
    text = rest.substr(separator);
    at = 0;
  }
  result.name = text;
  return result;
}

WordQuery ReadQuery(std::string_view text, Lexicon& lexicon) {
  WordQuery query;
  text = text.substr(0, kMaxQueryBytes);
  const char* const start = text.begin();
  FindSoughtName(text, query);
  query.verbatim = TrimAscii(text);
  std::vector<std::string>& parts = query.parts;
  for (std::string_view word; parts.size() < kMaxQueryParts && !(word = TakeWord(text)).empty();) {
    const std::vector<std::string> own = WordParts(word);
    const Lexicon::WordTerms terms = lexicon.TermsOf(word);
    for (const uint32_t term : terms.all.subspan(terms.parts)) {
      AddTerm(lexicon.keys()[term], rank::kWholeWord, query);
    }
    if (own.size() > 1 || text.starts_with('(') || text.starts_with('`')) {
      query.quoted_names.push_back(KeyOfWhole(own));
    }
    parts.insert(parts.end(), own.begin(), own.end());
  }
  parts.resize(std::min(parts.size(), kMaxQueryParts));
  for (const TermKey key : PhraseKeys({start, text.begin()})) {
    AddTerm(key, rank::kMessageWords, query);
  }

  const bool only_stop_words = std::ranges::all_of(parts, IsStopWord);
  std::vector<size_t> places;
  for (const std::string& part : parts) {
    const bool is_word = only_stop_words || !IsStopWord(part);
    const std::string stem = lexicon.Stem(part);
    query.sequence.push_back(KeyOfStem(stem));
    const float weight = !is_word ? rank::kStopWord : IsNumber(part) ? rank::kNumber : 1;
    const float lateness = 1 + rank::kLaterWord * static_cast<float>(places.size());
    places.push_back(AddTerm(query.sequence.back(), weight / lateness, query));
    QueryTerm& term = query.terms[places.back()];
    if (!term.is_word()) term.use = is_word ? TermUse::kWord : TermUse::kStopWord;
    if (!is_word) {
      for (const std::string& other : SynonymsOf(stem)) AddForm(KeyOfStem(other), 1, term);
      continue;
    }
    for (const std::string& other : SpellingsOf(stem)) {
      AddForm(KeyOfStem(other), rank::kAbbreviation, term);
    }
    AddForm(KeyOfWhole({&part, 1}), rank::kRunTogether, term);
    if (parts.size() <= kMaxLooseParts) AddLooseForms(part, stem, term);
    query.wants_tests |= IsAmong(part, "test tests tested unittest fixture* mock* benchmark*");
    query.wants_examples |= IsAmong(part, "example* demo demos tutorial*");
    query.wants_prose |= IsAmong(part, "docs documentation readme changelog guide manual");
  }

  // "file name" is also "filename" and "file_name".
  for (size_t i = 0; i + 1 < parts.size(); ++i) {
    const TermKey joined = KeyOfStem(lexicon.Stem(parts[i] + parts[i + 1]));
    if (joined == query.sequence[i] || static_cast<uint8_t>(parts[i][0]) >= 0x80) continue;
    for (const size_t place : {places[i], places[i + 1]}) {
      AddForm(joined, rank::kRunTogether, query.terms[place]);
    }
    if (parts.size() <= kMaxLooseParts) {
      AddShortJoins(parts[i], parts[i + 1], lexicon, query.terms[places[i]],
                    query.terms[places[i + 1]]);
    }
    AddTerm(KeyOfWhole({&parts[i], 2}), rank::kJoinedWords, query);
  }
  if (const std::vector<std::string> name = TextParts(query.sought_name); !name.empty()) {
    const TermKey key = KeyOfWhole(name);
    query.terms.push_back({{{{key, key}}}, rank::kLoneWholeWord, TermUse::kDefinition});
  }
  std::ranges::stable_sort(query.terms, {}, &QueryTerm::use);
  return query;
}

}  // namespace caret
