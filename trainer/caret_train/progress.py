"""What people see on standard error."""

import shutil
import sys
import time

LOG_SECONDS = 10
CLEAR = "\r\x1b[K"


def say(text: str) -> None:
    shown = "".join(each if each.isprintable() or each == "\n" else "?" for each in text)
    print((CLEAR if sys.stderr.isatty() else "") + shown, file=sys.stderr, flush=True)


class StatusLine:
    """Redrawn on a terminal. A log gets a line now and then."""

    def __init__(self) -> None:
        self._due = 0.0

    def show(self, text: str) -> None:
        if sys.stderr.isatty():
            width = shutil.get_terminal_size().columns - 1
            print(CLEAR + text[:width], end="", file=sys.stderr, flush=True)
        elif time.monotonic() >= self._due:
            self._due = time.monotonic() + LOG_SECONDS
            say(text)
