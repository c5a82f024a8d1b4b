"""Time each command on a small and a large input, starting from an empty cache. `make bench` runs this."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

import dse
from benchmarks.catalog import RESULTS_DIRECTORY
from dse.results.csv_file import format_csv

DSE_EXECUTABLE = Path(sys.executable).with_name("dse")
TOY_OVERRIDES = "--set curve=toy-12 --set multiplier.word=6x6 --set clock=250MHz"
LARGE_FILE_ROW_COUNT = 100_000

#: Each command is a title and the arguments of `dse`. Later ones use the output of earlier ones.
TOY_COMMANDS = [
    ("--help", "--help"),
    ("init", "init"),
    ("explore, toy curve, empty cache", f"explore study.toml --out toy {TOY_OVERRIDES}"),
    ("explore, toy curve, again", f"explore study.toml --out toy {TOY_OVERRIDES}"),
    (
        "sweep, toy multipliers, cached",
        f"sweep study.toml --out units --set kind=multiplier {TOY_OVERRIDES}",
    ),
    ("measure, toy core, cached", "measure toy/chosen.toml"),
    ("check, toy core, 1,000 signatures", "check toy/chosen.toml --random 1000"),
    ("export, toy core, cached", "export toy/chosen.toml --out toy-core"),
    ("choose, toy results", "choose toy"),
    ("report, toy results", "report toy"),
    ("cache, toy entries", "cache"),
]
LARGE_FILE_COMMANDS = [
    (f"choose, {LARGE_FILE_ROW_COUNT:,} rows", "choose many.csv"),
    (f"report, {LARGE_FILE_ROW_COUNT:,} rows", "report many.csv --out many"),
]
P256_COMMANDS = [
    ("explore, P-256, empty cache", "explore study.toml --out large"),
    ("explore, P-256, again", "explore study.toml --out large"),
    ("sweep, P-256 multipliers, cached", "sweep study.toml --out large-units --set kind=multiplier"),
    ("measure, P-256 core, cached", "measure large/chosen.toml"),
    ("check, P-256 core, 20 signatures", "check large/chosen.toml --random 20"),
    ("export, P-256 core, cached", "export large/chosen.toml --out large-core"),
    ("cache, P-256 entries too", "cache"),
]


def time_commands(commands: list[tuple[str, str]], directory: Path) -> Iterator[tuple[str, float]]:
    """Run `commands` in `directory`, and yield the title and the wall-clock seconds of each."""
    environment = {**os.environ, "DSE_CACHE_DIR": str(directory / "cache")}
    for title, arguments in commands:
        start = time.perf_counter()
        process = subprocess.run(
            [DSE_EXECUTABLE, *arguments.split()],
            cwd=directory,
            env=environment,
            capture_output=True,
            text=True,
        )
        if process.returncode:
            sys.exit(f"dse {arguments} failed:\n{process.stdout}{process.stderr}")
        seconds = round(time.perf_counter() - start, 2)
        print(f"{title:<40}{seconds:8.2f} s", flush=True)
        yield title, seconds


def write_large_results_file(directory: Path) -> None:
    """Write `many.csv`: the toy results, resampled, with log-normal noise on their metrics."""
    rows = dse.read_results(directory / "toy").sample(LARGE_FILE_ROW_COUNT, replace=True, random_state=0)
    rng = np.random.default_rng(0)
    for key in ("area_kge", "area_um2", "min_period_ns", "latency_us", "latency_worst_us", "rate_per_s"):
        rows[key] = (rows[key] * rng.lognormal(sigma=0.3, size=LARGE_FILE_ROW_COUNT)).round(4)
    (directory / "many.csv").write_text(format_csv(rows), encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--quick", action="store_true", help="skip P-256, which takes minutes, and write no file"
    )
    is_quick = parser.parse_args().quick
    with tempfile.TemporaryDirectory() as temporary_directory:
        directory = Path(temporary_directory)
        times = list(time_commands(TOY_COMMANDS, directory))
        write_large_results_file(directory)
        times += time_commands(LARGE_FILE_COMMANDS + ([] if is_quick else P256_COMMANDS), directory)
    if not is_quick:
        pd.DataFrame(times, columns=["command", "seconds"]).to_csv(
            RESULTS_DIRECTORY / "commands.csv", index=False
        )


if __name__ == "__main__":
    main()
