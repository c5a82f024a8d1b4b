"""A bundle's C driver on its Verilated wrapper, under the address and undefined-behaviour sanitizers."""

import shutil
import subprocess
from pathlib import Path

from tests.support.bundles import run_command

_HOST = Path(__file__).parents[1] / "dse/export/driver_host.c"
_FLAGS = "FLAGS=-pedantic -fsanitize=address,undefined -fno-sanitize-recover=all"


def build_driver(directory):
    """Return a function that runs calls of driver_host.c from a reset, and returns each (result, output).

    A result is whether the call was accepted, or with `with_codes` its code.
    """
    host = shutil.copy(_HOST, directory / "driver host.c")
    build_log = run_command(directory, "make", "build/host", f"HOST={host}", _FLAGS)
    assert build_log.endswith("status 0"), build_log
    assert "warning" not in build_log, build_log

    def call_driver(*calls, with_codes=False):
        lines = "".join(
            f"{name} {' '.join(value.hex() or '-' for value in [*arguments, b'', b'', b''][:3])}\n"
            for name, *arguments in calls
        )
        process = subprocess.run(
            [directory / "build/host"], input=lines, text=True, capture_output=True, check=True
        )
        return [
            (int(code, 16) if with_codes else is_accepted == "1", bytes.fromhex(output))
            for is_accepted, code, output in map(str.split, process.stdout.splitlines())
        ]

    return call_driver
