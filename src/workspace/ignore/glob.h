// Shell-like patterns for paths, in ripgrep's dialect: ? * ** [a-z] [!a] {a,b} and \ to escape.
//
// They match bytes, and the whole path. Matching takes at most the pattern's length times the
// path's, whatever the pattern. Any number of threads may match at once.
#pragma once

#include <bitset>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace caret {

inline constexpr size_t kMaxGlobBytes = size_t{1} << 17;

struct GlobSyntax {
  bool ignore_case = false;      // Of ASCII letters.
  bool lone_bracket_ok = false;  // A [ that is never closed stands for itself, as in .gitignore.
};

class PathGlob {
 public:
  // Throws kBadInput, with the pattern and what is wrong with it.
  explicit PathGlob(std::string_view pattern, GlobSyntax syntax = {});

  bool Matches(std::string_view path) const;

  // What every path that matches ends with. May be empty.
  const std::string& suffix() const { return suffix_; }

 private:
  class Compiler;

  // One state of an automaton. Each leads to the next, unless it says otherwise.
  struct State {
    enum class Kind : uint8_t {
      kByte,    // Takes the byte `value`.
      kSet,     // Takes a byte of sets_[value].
      kRepeat,  // Takes any number of bytes of sets_[value].
      kFork,    // Also leads to state `value`, which is further on.
      kJump,    // Leads only there.
    };
    Kind kind;
    uint32_t value;
  };

  bool Run(std::string_view middle) const;

  // The pattern is prefix_, states_ and suffix_ in turn.
  std::string prefix_;
  std::vector<State> states_;
  std::string suffix_;
  std::vector<std::bitset<256>> sets_;
  std::string needle_;       // All that the states take holds this.
  bool any_folder_ = false;  // The pattern was **/ and then one that fits only a name.
};

}  // namespace caret
