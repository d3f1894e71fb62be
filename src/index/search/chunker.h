// Cuts a file into the pieces that a search returns.
//
// Invariant: chunks are in order, do not overlap, and hold every word of the text. They are whole
// lines, except within a line that is itself too long. Held by ChunkerProperty.CoversEveryWordOnce.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "index/search/file_survey.h"

namespace caret {

enum class ChunkRole : uint8_t {
  kFunction,      // With its comment; or the start of a long one.
  kType,          // A class or the like, or what precedes its methods.
  kContinuation,  // More of either.
  kDeclarations,  // Prototypes, variables, macros and statements.
  kImports,
  kTest,  // In a module of tests within another file, as in Rust.
  kProse,
  kOther,
  kBulk,
};

struct TextChunk {
  Extent extent;
  ChunkRole role = ChunkRole::kOther;
  // What it is, or is a part of. It points into the survey, and may be null.
  const Definition* definition = nullptr;
};

inline constexpr size_t kMaxChunkBytes = 8'000;

std::vector<TextChunk> CutIntoChunks(std::string_view text, const FileSurvey& survey);

inline bool IsCallableKind(DefinitionKind kind) {
  return kind == DefinitionKind::kFunction || kind == DefinitionKind::kMethod;
}

}  // namespace caret
