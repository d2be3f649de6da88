"""conda_install.py FOLDER SPEC... makes an environment from conda-forge, with no conda at hand."""

import asyncio
import os
import sys

import rattler


async def install(folder: str, specs: list[str]) -> None:
    records = await rattler.solve(
        ["conda-forge"], specs, virtual_packages=rattler.VirtualPackage.detect()
    )
    await rattler.install(records, folder, show_progress=sys.stderr.isatty())


if __name__ == "__main__":
    asyncio.run(install(sys.argv[1], sys.argv[2:]))
    # The interpreter can crash as it shuts down under rattler's threads.
    os._exit(0)
