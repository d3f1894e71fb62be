#include "protocol/binary.h"

#include "support/support.h"

namespace caret {
namespace {

struct Inner {
  std::string name;
  std::optional<int> limit;
  bool operator==(const Inner&) const = default;
};

struct Outer {
  Inner inner;
  std::vector<std::pair<int, float>> weights;
  std::variant<std::string, std::vector<int>, Inner> choice;
  Code code = Code::kIo;
  std::optional<std::vector<std::string>> paths;
  bool last = false;
  bool operator==(const Outer&) const = default;
};

Outer Sample() {
  return {{std::string("caf\xe9\0\n", 6), 3},   {{1, 0.1F}}, Inner{"x"}, Code::kBusy,
          std::vector<std::string>{"", "\xff"}, true};
}

TEST(Binary, CarriesEveryFieldExactly) {
  EXPECT_EQ(FromBinary<Outer>(ToBinary(Sample())), Sample());
  EXPECT_EQ(FromBinary<Outer>(ToBinary(Outer())), Outer());
  EXPECT_EQ((AllFromBinary<int, Inner>(ToBinary(4, Inner{"a"}))), std::tuple(4, Inner{"a"}));
}

TEST(Binary, RefusesWhatIsCutShortOrTooLong) {
  const std::string bytes = ToBinary(Sample());
  for (size_t size = 0; size < bytes.size(); ++size) {
    EXPECT_TRUE(Fails([&] { FromBinary<Outer>(bytes.substr(0, size)); }, Code::kBadInput, "short"));
  }
  EXPECT_TRUE(Fails([&] { FromBinary<Outer>(bytes + 'x'); }, Code::kBadInput, "damaged"));
}

TEST(Binary, RefusesAFalseCountOrAlternative) {
  EXPECT_TRUE(Fails([] { FromBinary<std::vector<Outer>>("\xff\xff\xff\xff"); }, Code::kBadInput,
                    "damaged"));
  EXPECT_TRUE(
      Fails([] { FromBinary<std::variant<int, bool>>("\x02"); }, Code::kBadInput, "damaged"));
}

}  // namespace
}  // namespace caret
