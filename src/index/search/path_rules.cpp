#include "index/search/path_rules.h"

#include <algorithm>

#include "base/ascii.h"
#include "edit/words.h"

namespace caret {
namespace {

bool IsTestName(std::string_view name) {
  const std::string_view stem = name.substr(0, name.rfind('.'));
  for (const std::string_view ending : {"_test", "_tests", "-test", ".test", "_unittest", "_spec",
                                        ".spec", "Test", "Tests", "_bench", "_benchmark"}) {
    if (stem.ends_with(ending)) return true;
  }
  return IsAmong(stem, "test tests conftest test_* test-*");
}

bool IsWithin(std::string_view path, std::string_view place) {
  place = Strip(place, "", "/");
  return place.empty() ||
         (path.starts_with(place) && (path.size() == place.size() || path[place.size()] == '/'));
}

}  // namespace

PathSort SortOfPath(std::string_view path) {
  PathSort sort = PathSort::kPlain;
  for (size_t slash = 0; (slash = path.find('/')) != path.npos; path.remove_prefix(slash + 1)) {
    const std::string folder = AsciiLower(path.substr(0, slash));
    if (IsAmong(folder,
                "test tests __tests__ __mocks__ spec testdata testsuite selftests unittests e2e "
                "fixtures bench benches benchmarks") ||
        folder.ends_with(".tests")) {
      return PathSort::kTest;
    }
    if (IsAmong(folder, "vendor vendored _vendor third_party 3rdparty node_modules dist")) {
      sort = PathSort::kForeign;
    } else if (IsAmong(folder, "examples _examples samples demo demos")) {
      sort = PathSort::kExample;
    }
  }
  if (IsTestName(path)) return PathSort::kTest;
  for (const std::string_view ending :
       {".lock", "-lock.json", "-lock.yaml", "go.sum", ".min.js", ".min.css", ".map", ".snap"}) {
    if (path.ends_with(ending)) return PathSort::kForeign;
  }
  return sort;
}

float Nearness(std::string_view path, std::string_view near) {
  if (near.empty()) return 0;
  if (IsWithin(path, near)) return 1;
  const std::string_view same(path.begin(), std::ranges::mismatch(path, near).in1);
  const size_t shared = same.rfind('/') + 1;
  const auto steps =
      std::ranges::count(path.substr(shared), '/') + std::ranges::count(near.substr(shared), '/');
  return shared == 0 && steps > 0 ? 0 : 1.6F / static_cast<float>(2 + steps);
}

bool LiesUnder(std::string_view path, std::span<const std::string> places) {
  return places.empty() || std::ranges::any_of(places, [&](const std::string& place) {
           return IsWithin(path, place);
         });
}

}  // namespace caret
