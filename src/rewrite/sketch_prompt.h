// What we say to a model that is to write only what changes.
#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "models/model.h"
#include "rewrite/instruction.h"
#include "rewrite/source.h"

namespace caret {

struct SketchSubject {
  std::string_view path;
  const Source& file;
  const Instruction& instruction;
  std::optional<LineRange> only;  // No other lines may change, but for new imports.
};

// `shown` are in order, and apart. `reference` is a PackedContext's text.
std::vector<Message> SketchMessages(const SketchSubject& subject, std::span<const LineRange> shown,
                                    std::string_view reference);

}  // namespace caret
