// The numbers of the ranking, chosen on the tuning packages of bench/search.py.
#pragma once

namespace caret::rank {

// BM25F. A term in a name counts as so many occurrences in a body of the pivot's length.
inline constexpr float kSaturation = 2.4F;
inline constexpr float kLengthEffect = 0.82F;
inline constexpr float kPivotParts = 80.0F;
inline constexpr float kInName = 3.5F;
inline constexpr float kInScope = 3.5F;
inline constexpr float kDeclared = 0.4F;
inline constexpr float kInHead = 0.7F;
inline constexpr float kInFileName = 0.27F;
inline constexpr float kInFolder = 0.2F;

// A query's terms, where a plain word is 1.
inline constexpr float kStopWord = 0.15F;
inline constexpr float kRepeatedWord = 0.2F;
inline constexpr float kWholeWord = 0.4F;
inline constexpr float kLoneWholeWord =
    1.0F;  // Where it is defined, if the query is just that word.
inline constexpr float kJoinedWords = 0.2F;
inline constexpr float kMessageWords = 1.2F;
inline constexpr float kNumber = 0.6F;
inline constexpr float kLaterWord = 0.02F;  // Each word counts so much less than the one before.

// What may stand for a word, where the word itself is 1.
inline constexpr float kAbbreviation = 0.8F;
inline constexpr float kSynonym = 0.5F;
inline constexpr float kShortened = 0.5F;
inline constexpr float kLengthened = 0.4F;
inline constexpr float kRunTogether = 0.7F;

// Added in the second pass, where the best score by words is 1.
inline constexpr float kNameCovered = 0.48F;
inline constexpr float kNameExplains = 0.08F;
inline constexpr float kSameVerb = 0.05F;
inline constexpr float kScopeCovered = 0.1F;
inline constexpr float kNameQuoted = 0.1F;
inline constexpr float kNameSought = 1.0F;
inline constexpr float kFileEvidence = 0.06F;
inline constexpr float kPhrase = 1.0F;
inline constexpr float kVerbatim = 0.5F;
inline constexpr float kCosine = 0.65F;

// Factors, by the chunk's role.
inline constexpr float kType = 0.82F;
inline constexpr float kContinuation = 0.85F;
inline constexpr float kDeclarations = 0.8F;
inline constexpr float kImports = 0.5F;
inline constexpr float kProse = 0.7F;
inline constexpr float kOther = 0.7F;
inline constexpr float kBulk = 0.35F;

// Factors, by the file.
inline constexpr float kTest = 0.6F;
inline constexpr float kExample = 0.7F;
inline constexpr float kForeign = 0.6F;
inline constexpr float kGenerated = 0.65F;
inline constexpr float kNear = 0.25F;  // Added to 1 for the user's own file.
inline constexpr float kFurtherHit = 0.97F;

}  // namespace caret::rank
