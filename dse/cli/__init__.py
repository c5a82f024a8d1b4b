"""The `dse` command."""

import atexit
import gc
import io
import signal
import sys

from dse.cli.commands import app
from dse.errors import InputError, ToolError
from models.errors import Impossible


def main() -> None:
    """Run a command. Exit with 0 on success, 1 if a check, clock or constraint fails, and 2 on bad input."""
    # Frequent garbage collection would slow the imports, and a final collection would slow the exit.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Not every terminal encoding has µ and ≤.
        sys.stdout.reconfigure(errors="replace")
    try:
        app(prog_name="dse")
    except (Impossible, InputError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2)
    except ToolError as error:
        print(f"error: {error}" + (f"\nThe log is {error.log}" if error.log else ""), file=sys.stderr)
        sys.exit(1)
