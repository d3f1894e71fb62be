// What a file's path says about how likely it is to be wanted.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace caret {

enum class PathSort : uint8_t {
  kPlain,
  kExample,
  kForeign,  // Vendored, built or locked.
  kTest,
};

PathSort SortOfPath(std::string_view path);

// 1 for `near` itself and what lies in it; less with each folder between them; 0 if they share
// none.
float Nearness(std::string_view path, std::string_view near);

// Whether `path` is one of `places`, or lies in one. No places means everywhere.
bool LiesUnder(std::string_view path, std::span<const std::string> places);

}  // namespace caret
