#!/usr/bin/env python3
"""Times completions as Tab asks for them, at the end of a long prompt that is in the cache.

Each request replaces the prompt's last token or two, as a keystroke does. Flags after -- go to
`caret serve`.
"""

import argparse
import random
import statistics
import time

from serving import CARET, serving


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", required=True)
    parser.add_argument("--tokens", type=int, default=16000)
    parser.add_argument("flags", nargs="*")
    arguments = parser.parse_args()
    rng = random.Random(1)
    prompt = [rng.randrange(300, 30000) for _ in range(arguments.tokens)]

    with serving([CARET, "serve", "--model", arguments.model, *arguments.flags]) as server:

        def milliseconds(tokens: int) -> float:
            typed = [rng.randrange(300, 30000) for _ in range(rng.randint(1, 2))]
            start = time.perf_counter()
            server.complete(prompt + typed, tokens, temperature=1)
            return 1000 * (time.perf_counter() - start)

        print(f"reading {len(prompt)} tokens: {milliseconds(1) / 1000:.0f} s")
        for name, tokens in [("first token", 1), ("twelve tokens", 12)]:
            times = [milliseconds(tokens) for _ in range(11)]
            print(f"{name}: median {statistics.median(times):.0f} ms, most {max(times):.0f}")


if __name__ == "__main__":
    main()
