// Run by the build: writes the source file that defines what tables.h declares.
#include <unicode/uchar.h>
#include <unicode/uniset.h>

#include <fstream>
#include <map>
#include <sstream>
#include <vector>

#include "index/grep/pattern/tables/tables.h"

namespace caret {
namespace {

template <class NameOf>
std::vector<std::string> Aliases(const NameOf& name_of) {
  std::vector<std::string> names;
  for (int choice = 0; choice < 4; ++choice) {
    const char* name = name_of(static_cast<UPropertyNameChoice>(choice));
    if (name != nullptr) names.push_back(LoosePropertyName(name));
  }
  return names;
}

class TableWriter {
 public:
  void AddBinaryProperties() {
    for (int number = UCHAR_BINARY_START; number <= UCHAR_EXTENDED_PICTOGRAPHIC; ++number) {
      const auto property = static_cast<UProperty>(number);
      Add(property, 1, "", Aliases([&](auto kind) { return u_getPropertyName(property, kind); }));
    }
  }

  // `naming` is the property that lends its values' names.
  void AddValue(const std::string& prefix, UProperty property, UProperty naming, int value) {
    Add(property, value, prefix,
        Aliases([&](auto kind) { return u_getPropertyValueName(naming, value, kind); }));
  }

  void AddValues(const std::string& prefix, UProperty property, UProperty naming) {
    for (int value = 0; value <= u_getIntPropertyMaxValue(naming); ++value) {
      AddValue(prefix, property, naming, value);
    }
  }

  void AddCategories() {
    std::vector<uint32_t> masks = {U_GC_L_MASK, U_GC_LC_MASK, U_GC_M_MASK, U_GC_N_MASK,
                                   U_GC_P_MASK, U_GC_S_MASK,  U_GC_Z_MASK, U_GC_C_MASK};
    for (int value = 0; value < U_CHAR_CATEGORY_COUNT; ++value) masks.push_back(U_MASK(value));
    for (const uint32_t mask : masks) {
      AddValue("gc=", UCHAR_GENERAL_CATEGORY_MASK, UCHAR_GENERAL_CATEGORY_MASK,
               static_cast<int>(mask));
    }
  }

  void AddCases() {
    std::map<UChar32, std::vector<UChar32>> rings;
    for (UChar32 code = 0; code <= UCHAR_MAX_VALUE; ++code) {
      const UChar32 folded = u_foldCase(code, U_FOLD_CASE_DEFAULT);
      if (folded != code) rings.try_emplace(folded, 1, folded).first->second.push_back(code);
    }
    std::map<UChar32, std::pair<UChar32, UChar32>> rows;
    for (const auto& [folded, ring] : rings) {
      for (size_t i = 0; i < ring.size(); ++i)
        rows[ring[i]] = {folded, ring[(i + 1) % ring.size()]};
    }
    for (const auto& [code, row] : rows) {
      cases_ << '{' << code << ',' << row.first << ',' << row.second << "},\n";
    }
  }

  void Write(std::ostream& out) const {
    out << "#include \"index/grep/pattern/tables/tables.h\"\nnamespace caret {\n";
    const auto table = [&](const char* type, const char* name, const std::ostringstream& rows) {
      out << "std::span<const " << type << "> " << name << "() {\nstatic constexpr " << type
          << " kRows[] = {\n"
          << rows.str() << "};\nreturn kRows;\n}\n";
    };
    table("UnicodePropertyRow", "UnicodePropertyRows", properties_);
    table("CharRange", "UnicodePropertyRanges", ranges_);
    table("UnicodeCaseRow", "UnicodeCaseRows", cases_);
    out << "}\n";
  }

 private:
  void Add(UProperty property, int value, const std::string& prefix,
           const std::vector<std::string>& names) {
    UErrorCode status = U_ZERO_ERROR;
    icu::UnicodeSet set;
    set.applyIntPropertyValue(property, value, status);
    if (U_FAILURE(status) || set.isEmpty()) return;
    for (const std::string& name : names) {
      properties_ << "{\"" << prefix << name << "\"," << range_count_ << ',' << set.getRangeCount()
                  << "},\n";
    }
    for (int i = 0; i < set.getRangeCount(); ++i, ++range_count_) {
      ranges_ << '{' << set.getRangeStart(i) << ',' << set.getRangeEnd(i) << "},\n";
    }
  }

  std::ostringstream properties_;
  std::ostringstream ranges_;
  std::ostringstream cases_;
  int range_count_ = 0;
};

}  // namespace
}  // namespace caret

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  caret::TableWriter writer;
  writer.AddBinaryProperties();
  writer.AddCategories();
  writer.AddValues("sc=", UCHAR_SCRIPT, UCHAR_SCRIPT);
  writer.AddValues("scx=", UCHAR_SCRIPT_EXTENSIONS, UCHAR_SCRIPT);
  writer.AddValues("gcb=", UCHAR_GRAPHEME_CLUSTER_BREAK, UCHAR_GRAPHEME_CLUSTER_BREAK);
  writer.AddValues("wb=", UCHAR_WORD_BREAK, UCHAR_WORD_BREAK);
  writer.AddValues("sb=", UCHAR_SENTENCE_BREAK, UCHAR_SENTENCE_BREAK);
  writer.AddCases();
  std::ofstream out(argv[1]);
  writer.Write(out);
  return out.flush() ? 0 : 1;
}
