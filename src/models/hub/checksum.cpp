#include "models/hub/checksum.h"

#include <openssl/evp.h>

#include <array>
#include <memory>

#include "base/ascii.h"
#include "base/file.h"
#include "base/interrupt.h"
#include "base/os/machine.h"
#include "base/shared_library.h"

namespace caret {
namespace {

constexpr size_t kSha1Digits = 40;
constexpr size_t kSha256Digits = 64;
constexpr size_t kStepBytes = size_t{4} << 20;

// Linking it would add a third to the start of every command.
struct CryptoApi {
  SharedLibrary library{{"libcrypto.so.3", "libcrypto.3.dylib"}, "libssl3"};
  CARET_LIBRARY_FUNCTION(make, EVP_MD_CTX_new);
  CARET_LIBRARY_FUNCTION(release, EVP_MD_CTX_free);
  CARET_LIBRARY_FUNCTION(start, EVP_DigestInit_ex);
  CARET_LIBRARY_FUNCTION(update, EVP_DigestUpdate);
  CARET_LIBRARY_FUNCTION(finish, EVP_DigestFinal_ex);
  CARET_LIBRARY_FUNCTION(sha1, EVP_sha1);
  CARET_LIBRARY_FUNCTION(sha256, EVP_sha256);
};

const CryptoApi& Crypto() {
  static const CryptoApi kApi;
  return kApi;
}

std::string Digest(const EVP_MD* kind, std::string_view prefix, std::span<const std::byte> content,
                   std::string_view task, Progress& progress) {
  const auto require = [](bool worked) {
    if (!worked) throw Error(Code::kUnsupported, "OpenSSL cannot compute a download's checksum");
  };
  const std::unique_ptr<EVP_MD_CTX, void (*)(EVP_MD_CTX*)> state(Crypto().make(), Crypto().release);
  require(state && Crypto().start(state.get(), kind, nullptr) == 1);
  require(Crypto().update(state.get(), prefix.data(), prefix.size()) == 1);
  for (size_t done = 0; done < content.size();) {
    ThrowIfInterrupted();
    const auto step = content.subspan(done, std::min(kStepBytes, content.size() - done));
    require(Crypto().update(state.get(), step.data(), step.size()) == 1);
    AdviseDone(step);
    done += step.size();
    progress.Advance(task, done, content.size());
  }
  std::array<unsigned char, EVP_MAX_MD_SIZE> digest{};
  unsigned digest_bytes = 0;
  require(Crypto().finish(state.get(), digest.data(), &digest_bytes) == 1);
  std::string hex;
  for (unsigned i = 0; i < digest_bytes; ++i) hex += fmt::format("{:02x}", digest[i]);
  return hex;
}

}  // namespace

bool IsChecksum(std::string_view etag) {
  return IsHex(etag, kSha1Digits) || IsHex(etag, kSha256Digits);
}

bool HoldsFile(const std::filesystem::path& path, const HubFile& file, Progress& progress) {
  std::error_code missing;
  if (std::filesystem::file_size(path, missing) != file.bytes) return false;
  if (!IsChecksum(file.etag)) return true;
  const bool is_git_id = file.etag.size() == kSha1Digits;
  const std::string prefix = is_git_id ? fmt::format("blob {}{}", file.bytes, '\0') : "";
  return Digest(is_git_id ? Crypto().sha1() : Crypto().sha256(), prefix, MappedFile(path).bytes(),
                "Checking " + file.name, progress) == AsciiLower(file.etag);
}

}  // namespace caret
