// Finds context that nobody asked for: the definitions of names in use, similar code, and the
// outlines of recent files. Only listed files are used, so nothing hidden or ignored is.
#pragma once

#include <stop_token>
#include <string>
#include <vector>

#include "context/files.h"
#include "index/index.h"

namespace caret {

struct ContextFocus {
  SharedText file;
  std::vector<LineRange> lines;  // Those that are being worked on.
  std::string words;             // What the user says, if anything.
};

// Each may be left empty. The files that the focus imports are always looked in.
struct GatherSources {
  Index* index = nullptr;
  std::vector<std::string> nearby;  // More files to look in for definitions.
  std::vector<std::string> recent;  // The latest first.
};

// Only pieces of priority `least` or more, the best first. It parses at most a megabyte or so, and
// throws nothing: `stop` ends the wait for the index, and what needs none is still found.
std::vector<ContextPiece> GatherContext(ContextFiles& files, const ContextFocus& focus,
                                        const GatherSources& sources, PiecePriority least,
                                        const std::stop_token& stop);

}  // namespace caret
