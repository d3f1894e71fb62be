#include "cli/standard_input.h"

#include <unistd.h>

#include <array>

#include "base/error.h"
#include "base/units.h"
#include "cli/confirm.h"
#include "cli/terminal.h"
#include "workspace/text_file.h"

namespace caret {

std::string ReadStandardInput(std::string_view what) {
  if (IsTerminal(STDIN_FILENO)) {
    WriteToStandardError(fmt::format("Paste {}, then press Ctrl-D on a line of its own.\n", what));
  }
  std::string input;
  std::array<char, 65536> buffer;
  while (input.size() <= kMaxTextFileBytes) {
    AwaitInput(STDIN_FILENO);
    const ssize_t bytes = read(STDIN_FILENO, buffer.data(), buffer.size());
    if (bytes == 0) return input;
    if (bytes > 0) {
      input.append(buffer.data(), bytes);
    } else if (errno != EINTR && errno != EAGAIN) {
      throw SystemError("read", "standard input");
    }
  }
  throw Error(Code::kBadInput, "{} is too large: the limit is {}", what,
              FormatBytes(kMaxTextFileBytes));
}

}  // namespace caret
