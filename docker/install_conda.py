"""Installs the conda-forge packages listed in a file into a prefix."""

import asyncio
import os
import sys
from pathlib import Path

from rattler import VirtualPackage, install, solve


async def main(specs: Path, prefix: Path) -> None:
    records = await solve(
        ["conda-forge"],
        specs.read_text().splitlines(),
        virtual_packages=VirtualPackage.detect(),
    )
    await install(records, prefix, show_progress=False)


asyncio.run(main(Path(sys.argv[1]), Path(sys.argv[2])))
# Rattler's threads race with the interpreter's shutdown, and can crash it.
os._exit(0)
