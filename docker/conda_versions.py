"""Prints the versions on conda-forge that match a specification, oldest first."""

import asyncio
import os
import sys

from rattler import Gateway, Platform


async def main(spec: str) -> None:
    systems = [Platform.current(), Platform("noarch")]
    found = await Gateway().query(["conda-forge"], systems, [spec], recursive=False)
    versions = sorted(record.version for records in found for record in records)
    print(*dict.fromkeys(map(str, versions)), sep="\n", flush=True)


asyncio.run(main(sys.argv[1]))
# Rattler's threads race with the interpreter's shutdown, and can crash it.
os._exit(0)
