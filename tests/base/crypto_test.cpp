#include "base/crypto.h"

#include "support/support.h"

namespace caret {
namespace {

TEST(Crypto, GivesThePublishedAnswers) {
  EXPECT_EQ(HexOf(Sha256("abc")),  // FIPS 180-4
            "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
  EXPECT_EQ(HexOf(HmacSha256("Jefe", "what do ya want for nothing?")),  // RFC 4231, case 2
            "5bdcc146bf60754e6a042426089575c75a003f089d2739839dec58b964ec3843");
  const auto key = BytesOfHex("077709362c2e32df0ddc3f0dc47bba6390b6c73bb50f9c3122ec844ad7c2b3e5");
  EXPECT_EQ(HexOf(DeriveKey(*key, *BytesOfHex("f0f1f2f3f4f5f6f7f8f9"), 42)),  // RFC 5869, case 1
            "3cb25f25faacd57a90434f64d0362f2a2d2d0a90cf1a5a4c5db02d56ecc4c5bf34007208d5b887185865");
}

TEST(Crypto, SealedTextOpensOnlyAsItWasSealed) {
  const std::string key = RandomBytes(64);
  const std::string sealed = SealText(key, "here", "main.cpp");
  EXPECT_EQ(sealed, SealText(key, "here", "main.cpp"));
  EXPECT_NE(sealed, SealText(key, "there", "main.cpp"));
  EXPECT_EQ(UnsealText(key, "here", sealed), "main.cpp");
  EXPECT_FALSE(UnsealText(key, "there", sealed));
  EXPECT_FALSE(UnsealText(RandomBytes(64), "here", sealed));
  for (size_t at = 0; at < sealed.size(); ++at) {
    std::string changed = sealed;
    changed[at] ^= 1;
    EXPECT_FALSE(UnsealText(key, "here", changed));
    EXPECT_FALSE(UnsealText(key, "here", sealed.substr(0, at)));
  }
}

TEST(Crypto, ReadsOnlyWholeHexDigits) {
  EXPECT_EQ(BytesOfHex("00fF"), std::string("\0\xff", 2));
  for (const char* bad : {"0", "0g", "-1", " 1", "0x"}) EXPECT_FALSE(BytesOfHex(bad)) << bad;
}

}  // namespace
}  // namespace caret
