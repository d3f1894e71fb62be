#include "engine/embedding/bert_text.h"

#include <utf8proc.h>

#include <span>

#include "engine/tokenizer/code_point_range.h"

namespace caret {
namespace {

constexpr int32_t kReplacement = 0xFFFD;
constexpr int32_t kDottedCapitalI = 0x130;  // The one letter whose lower case is two characters.
constexpr int32_t kDotAbove = 0x307;

constexpr auto kIdeographs = std::to_array<CodePointRange>({
    {0x3400, 0x4DBF},
    {0x4E00, 0x9FFF},
    {0xF900, 0xFAFF},
    {0x20000, 0x2A6DF},
    {0x2A700, 0x2B81F},
    {0x2B920, 0x2CEAF},
    {0x2F800, 0x2FA1F},
});

// `tokenizers` classes characters by Unicode 8. The marks, punctuation and controls that came
// later, up to Unicode 15, lie in these ranges, where it knows of none.
constexpr auto kTooNew = std::to_array<CodePointRange>({
    {0x61D, 0x61D},     {0x7FD, 0x7FD},     {0x890, 0x8E2},     {0x9FD, 0x9FE},
    {0xA76, 0xA76},     {0xAFA, 0xAFF},     {0xB55, 0xB55},     {0xC04, 0xC3C},
    {0xC77, 0xC77},     {0xC84, 0xC84},     {0xD00, 0xD00},     {0xD3B, 0xD3C},
    {0xD81, 0xD81},     {0xEBA, 0xEBA},     {0xECE, 0xECE},     {0x180F, 0x1886},
    {0x1ABF, 0x1ACE},   {0x1B7D, 0x1B7E},   {0x1DF6, 0x1DFB},   {0x2E43, 0x2E5D},
    {0xA82C, 0xA82C},   {0xA8C5, 0xA8C5},   {0xA8FF, 0xA8FF},   {0xA9BD, 0xA9BD},
    {0x10D24, 0x10F89}, {0x11070, 0x11074}, {0x110C2, 0x110CD}, {0x111CF, 0x111CF},
    {0x1123E, 0x11241}, {0x1133B, 0x1133B}, {0x11438, 0x1145E}, {0x11660, 0x1166C},
    {0x116B9, 0x116B9}, {0x1182F, 0x11FFF}, {0x12FF1, 0x13455}, {0x16E97, 0x16F4F},
    {0x16FE2, 0x16FE4}, {0x1CF00, 0x1CF46}, {0x1E000, 0x1E4EF}, {0x1E944, 0x1E95F},
});

utf8proc_category_t CategoryOf(int32_t code_point) {
  // These three have changed their class since.
  if (code_point == 0x166D || code_point == 0x111C9) return UTF8PROC_CATEGORY_PO;
  if (code_point == 0x1734) return UTF8PROC_CATEGORY_MN;
  return IsInRanges(kTooNew, code_point) ? UTF8PROC_CATEGORY_LO : utf8proc_category(code_point);
}

bool IsControl(int32_t code_point) {
  if (code_point == '\t' || code_point == '\n' || code_point == '\r') return false;
  const utf8proc_category_t category = CategoryOf(code_point);
  return category == UTF8PROC_CATEGORY_CC || category == UTF8PROC_CATEGORY_CF ||
         category == UTF8PROC_CATEGORY_CO || code_point == kReplacement;
}

BertClass ClassOf(int32_t code_point) {
  if (code_point < 0x80) return BertClassOfAscii(code_point);
  const utf8proc_category_t category = CategoryOf(code_point);
  if (code_point == 0x85 ||
      (category >= UTF8PROC_CATEGORY_ZS && category <= UTF8PROC_CATEGORY_ZP)) {
    return BertClass::kSpace;
  }
  const bool punctuation = category >= UTF8PROC_CATEGORY_PC && category <= UTF8PROC_CATEGORY_PO;
  return punctuation ? BertClass::kPunctuation : BertClass::kWord;
}

struct Decoded {
  int32_t code_point;
  uint8_t bytes;
};

Decoded DecodeFirst(std::string_view text) {
  int32_t code_point = 0;
  const auto bytes = utf8proc_iterate(reinterpret_cast<const uint8_t*>(text.data()),
                                      std::ssize(text), &code_point);
  return bytes > 0 ? Decoded{code_point, static_cast<uint8_t>(bytes)} : Decoded{kReplacement, 1};
}

char* Encode(int32_t code_point, char* out) {
  return out + utf8proc_encode_char(code_point, reinterpret_cast<uint8_t*>(out));
}

bool StartsWithWord(std::string_view text) {
  if (text.empty()) return false;
  const utf8proc_category_t category = CategoryOf(DecodeFirst(text).code_point);
  return (category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_NL) ||
         category == UTF8PROC_CATEGORY_PC;
}

}  // namespace

BertNormalizer::BertNormalizer(BertNormalization rules) : rules_(rules) {
  ascii_.fill(-1);
  for (int c = 0; c < 0x80; ++c) {
    std::array<char, 4> written{};
    if (Write(c, written.data()) != written.data()) ascii_[c] = static_cast<int8_t>(written[0]);
  }
}

void BertNormalizer::Normalize(std::string_view text, std::string& normal) const {
  normal.resize(3 * text.size());
  char* out = normal.data();
  for (size_t at = 0; at < text.size();) {
    if (const int8_t simple = ascii_[static_cast<uint8_t>(text[at])]; simple >= 0) {
      *out++ = static_cast<char>(simple);
      ++at;
      continue;
    }
    const Decoded next = DecodeFirst(text.substr(at));
    out = Write(next.code_point, out);
    at += next.bytes;
  }
  normal.resize(out - normal.data());
}

// NFD would also sort each run of marks. Nearly all of those are accents, which go.
char* BertNormalizer::Write(int32_t code_point, char* out) const {
  if (rules_.clean && IsControl(code_point)) return out;
  if (rules_.clean && ClassOf(code_point) == BertClass::kSpace) return Encode(' ', out);

  std::array<int32_t, 8> parts = {code_point};  // No canonical decomposition has more than four.
  const auto count = !rules_.strip_accents
                         ? 1
                         : utf8proc_decompose_char(code_point, parts.data(), parts.size(),
                                                   UTF8PROC_DECOMPOSE, nullptr);
  const bool spaced = rules_.space_ideographs && IsInRanges(kIdeographs, code_point);
  if (spaced) *out++ = ' ';
  for (const int32_t part : std::span(parts).first(count)) {
    if (rules_.strip_accents && CategoryOf(part) == UTF8PROC_CATEGORY_MN) continue;
    out = Encode(rules_.lowercase ? utf8proc_tolower(part) : part, out);
    if (rules_.lowercase && part == kDottedCapitalI) out = Encode(kDotAbove, out);
  }
  if (spaced) *out++ = ' ';
  return out;
}

BertCharacter FirstBertCharacter(std::string_view text) {
  const Decoded first = DecodeFirst(text);
  return {ClassOf(first.code_point), first.bytes};
}

bool TouchesWord(std::string_view text, size_t start, size_t end) {
  size_t before = start;
  while (before > 0 && start - before < 4 && (text[--before] & 0xC0) == 0x80) {
  }
  return StartsWithWord(text.substr(before, start - before)) || StartsWithWord(text.substr(end));
}

}  // namespace caret
