// From text to the terms that are indexed and sought.
//
// A word is a run of letters, digits and underscores: "parseHTTPHeaders". Its parts are "parse",
// "http" and "headers". Its terms are the parts' stems, and the word as a whole.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "index/search/key_table.h"

struct sb_stemmer;

namespace caret {

// Removes the next word, and what precedes it, from `text`. Empty at the end. Runs so long that
// they can only be data are passed over.
std::string_view TakeWord(std::string_view& text);

// In lower case, without accents. In scripts that have no spaces, each character is a part.
std::vector<std::string> WordParts(std::string_view word);
// Those of all its words.
std::vector<std::string> TextParts(std::string_view text);

// A stem's first bytes, so that stems which begin alike have neighbouring keys, and then a hash of
// what does not fit.
using TermKey = uint64_t;

struct TermRange {
  TermKey first = 0;
  TermKey last = 0;

  bool Has(TermKey key) const { return first <= key && key <= last; }
  bool operator==(const TermRange&) const = default;
};

inline constexpr size_t kMaxTermPrefixBytes = 6;

TermKey KeyOfStem(std::string_view stem);
// The longer stems that begin with `prefix`, which has at most kMaxTermPrefixBytes.
TermRange KeysAfter(std::string_view prefix);
// One key for "max_size", "MaxSize" and "max size". A word of one part has this term only where
// it is being defined.
TermKey KeyOfWhole(std::span<const std::string> parts);

// One for each three words in a row that only spaces part, as in a message.
std::vector<TermKey> PhraseKeys(std::string_view text);

// Numbers terms from 0 as it meets them, and works out each word only once. One thread at a time.
class Lexicon {
 public:
  struct WordTerms {
    std::span<const uint32_t> all;  // The parts' in order, and then any others.
    uint32_t parts = 0;
  };

  // Good until the next call.
  WordTerms TermsOf(std::string_view word);
  uint32_t TermOfKey(TermKey key);
  std::span<const TermKey> keys() const { return keys_; }

  std::string Stem(std::string_view part);

 private:
  struct FreeStemmer {
    void operator()(sb_stemmer* stemmer) const;
  };

  uint32_t Learn(std::string_view word);
  uint32_t TermOfPart(std::string_view part);

  std::unique_ptr<sb_stemmer, FreeStemmer> english_;
  std::unique_ptr<sb_stemmer, FreeStemmer> russian_;
  KeyTable words_;  // To a place in `pool_`.
  KeyTable parts_;
  KeyTable terms_;
  std::vector<uint32_t> pool_;  // For each word: its two counts, then its terms.
  std::vector<TermKey> keys_;
};

}  // namespace caret
