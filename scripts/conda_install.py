"""Installs packages of conda-forge, with what they depend on. conda.sh runs it."""

import asyncio
import sys
import tempfile
from pathlib import Path

import rattler


async def install(specs: list[str], prefix: Path, cache: Path) -> None:
    records = await rattler.solve(
        ["conda-forge"],
        specs,
        gateway=rattler.Gateway(cache_dir=cache / "index"),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(records, prefix, cache_dir=cache / "packages", show_progress=False)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as cache:
        asyncio.run(install(sys.argv[2:], Path(sys.argv[1]), Path(cache)))
