#include "models/remote/key_command.h"

#include <chrono>

#include "base/ascii.h"
#include "base/child_process.h"
#include "base/error.h"

namespace caret {
namespace {

constexpr std::chrono::seconds kTimeLimit(120);
constexpr size_t kMaxOutputBytes = 1 << 16;

}  // namespace

std::string RunKeyCommand(const std::string& command, const std::filesystem::path& folder,
                          const std::stop_token& stop) {
  const ProgramResult result = RunProgram({.arguments = {"/bin/sh", "-c", command},
                                           .folder = folder,
                                           .time_limit = kTimeLimit,
                                           .max_output_bytes = kMaxOutputBytes},
                                          stop);
  if (result.ending == ProgramResult::Ending::kTooMuchOutput) {
    throw Error(Code::kBadInput, "key_command printed far more than a key");
  }
  if (result.ending == ProgramResult::Ending::kTooSlow) {
    throw Error(Code::kBadInput, "key_command took more than {} s", kTimeLimit.count());
  }
  if (result.exit_status != 0) {
    throw Error(Code::kBadInput, "key_command failed with status {}", result.exit_status);
  }
  const std::string_view text = TrimAscii(result.output);
  if (text.empty()) throw Error(Code::kBadInput, "key_command printed nothing");
  return std::string(text.substr(0, text.find('\n')));
}

}  // namespace caret
