#include "engine/tokenizer/nfc.h"

#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <vector>

#include "base/error.h"
#include "engine/tokenizer/code_point_range.h"

namespace caret {
namespace {

// Marks that came after Unicode 9, whose tables `tokenizers` normalises with, so that it neither
// moves nor joins them. Also U+11A7, which utf8proc 2.8 drops after a Hangul syllable.
constexpr auto kLeftAlone = std::to_array<CodePointRange>({
    {0x7FD, 0x7FD},     {0x898, 0x89F},     {0x8CA, 0x8D3},     {0x9FE, 0x9FE},
    {0xC3C, 0xC3C},     {0xD3B, 0xD3C},     {0xEBA, 0xEBA},     {0x11A7, 0x11A7},
    {0x1715, 0x1715},   {0x1ABF, 0x1ACE},   {0x1DF6, 0x1DFA},   {0xA82C, 0xA82C},
    {0x10D24, 0x10D27}, {0x10EAB, 0x10EAC}, {0x10EFD, 0x10EFF}, {0x10F46, 0x10F50},
    {0x10F82, 0x10F85}, {0x11070, 0x11070}, {0x1133B, 0x1133B}, {0x1145E, 0x1145E},
    {0x11839, 0x1183A}, {0x11930, 0x11943}, {0x119E0, 0x119E0}, {0x11A34, 0x11A34},
    {0x11A47, 0x11A47}, {0x11A99, 0x11A99}, {0x11D42, 0x11D45}, {0x11D97, 0x11D97},
    {0x11F41, 0x11F42}, {0x16FF0, 0x16FF1}, {0x1E08F, 0x1E08F}, {0x1E130, 0x1E136},
    {0x1E2AE, 0x1E2AE}, {0x1E2EC, 0x1E2EF}, {0x1E4EC, 0x1E4EF},
});

bool IsAscii(char byte) { return static_cast<uint8_t>(byte) < 0x80; }

int CombiningClass(int32_t code_point) {
  return utf8proc_get_property(code_point)->combining_class;
}

void Decompose(int32_t code_point, std::vector<int32_t>& code_points) {
  std::array<int32_t, 8> parts{};  // No canonical decomposition has more than four.
  const auto count =
      utf8proc_decompose_char(code_point, parts.data(), parts.size(), UTF8PROC_DECOMPOSE, nullptr);
  CHECK(count > 0 && count <= std::ssize(parts));
  code_points.insert(code_points.end(), parts.begin(), parts.begin() + count);
}

// utf8proc would do this too, but in quadratic time.
void SortMarks(std::vector<int32_t>& code_points) {
  const auto is_starter = [](int32_t code_point) { return CombiningClass(code_point) == 0; };
  for (auto at = code_points.begin(); at != code_points.end();) {
    const auto marks = std::find_if_not(at, code_points.end(), is_starter);
    at = std::find_if(marks, code_points.end(), is_starter);
    if (at - marks > 1) std::ranges::stable_sort(marks, at, {}, CombiningClass);
  }
}

// Leaves `code_points` empty.
void AppendComposed(std::vector<int32_t>& code_points, std::string& text) {
  SortMarks(code_points);
  const auto count = std::ssize(code_points);
  code_points.push_back(0);  // Room for the zero that utf8proc ends its UTF-8 with, in place.
  const auto bytes =
      utf8proc_reencode(code_points.data(), count,
                        static_cast<utf8proc_option_t>(UTF8PROC_COMPOSE | UTF8PROC_STABLE));
  CHECK(bytes >= 0);
  text.append(reinterpret_cast<const char*>(code_points.data()), bytes);
  code_points.clear();
}

void AppendNormalised(std::string_view text, std::string& normal) {
  std::vector<int32_t> pending;
  pending.reserve(text.size() + 1);
  while (!text.empty()) {
    int32_t code_point = 0;
    const auto bytes = utf8proc_iterate(reinterpret_cast<const uint8_t*>(text.data()),
                                        std::ssize(text), &code_point);
    CHECK(bytes > 0);
    if (IsInRanges(kLeftAlone, code_point)) {
      AppendComposed(pending, normal);
      normal += text.substr(0, bytes);
    } else {
      Decompose(code_point, pending);
    }
    text.remove_prefix(bytes);
  }
  AppendComposed(pending, normal);
}

}  // namespace

std::string ToNfc(std::string_view text) {
  std::string normal;
  normal.reserve(text.size());
  while (true) {
    // ASCII never changes, except that the last character before a mark may join it.
    const auto* first = std::ranges::find_if_not(text, IsAscii);
    if (first == text.end()) break;
    const auto* last = std::find_if(first, text.end(), IsAscii);
    if (first != text.begin()) --first;
    normal.append(text.begin(), first);
    AppendNormalised({first, last}, normal);
    text = {last, text.end()};
  }
  normal += text;
  return normal;
}

}  // namespace caret
