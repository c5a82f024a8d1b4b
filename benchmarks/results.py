"""Measure the designs and studies of results/, with the same cache as `dse` ($DSE_CACHE_DIR if it is set).

    python -m benchmarks.results                  # all, which takes hours from an empty cache
    python -m benchmarks.results fastest signing  # only these

Several instances can run concurrently. A measurement that fails leaves its committed result unchanged.
"""

import argparse
import fcntl
import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import dse
from benchmarks.catalog import (
    CORE_BENCHMARKS,
    CORE_RESULTS_PATH,
    EXPLORATIONS,
    RESULTS_DIRECTORY,
    ROOT,
    SWEEPS,
    CoreBenchmark,
    get_study_file,
)
from dse.api.sweep import is_sweep_successful
from dse.results.csv_file import RESULTS_FILE, format_csv
from dse.results.frame import convert_to_frame, convert_to_rows
from dse.results.record import ResultSource, ResultStatus
from dse.results.row import ResultRow
from dse.runtime.files import write_atomically


class BenchmarkError(Exception):
    """A design or study ran, but gave no result that can be committed."""


@contextmanager
def lock_directory(directory: Path) -> Iterator[None]:
    descriptor = os.open(directory, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


def measure_core(benchmark: CoreBenchmark, temporary_directory: Path, jobs: int | None) -> ResultRow:
    """Return the row of `benchmark`. Raise `BenchmarkError` unless its status is `ok`."""
    design = benchmark.load_design()
    if benchmark.requires_export:
        row = dse.export_design(design, temporary_directory / "core", jobs=jobs, progress=True)
    else:
        row = dse.measure(design, jobs=jobs, progress=True)
    if row["status"] != ResultStatus.OK:
        raise BenchmarkError(row["status"])
    return row


def store_core_row(name: str, row: ResultRow, path: Path) -> None:
    """Add or replace the row `name` in the results file `path`, keeping the order of `CORE_BENCHMARKS`."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with lock_directory(path.parent):
        stored_rows = convert_to_rows(dse.read_results(path)) if path.exists() else []
        rows = {stored["study"]: stored for stored in stored_rows} | {name: {**row, "study": name}}
        frame = convert_to_frame(rows[key] for key in CORE_BENCHMARKS if key in rows)
        write_atomically(path, format_csv(frame))


def run_study(name: str, temporary_directory: Path, jobs: int | None) -> None:
    """Sweep or explore the study `name`, and replace its rows and its plot in `results/<name>`."""
    study = dse.load_study(ROOT / get_study_file(name))
    if name in SWEEPS:
        if not is_sweep_successful(dse.sweep(study, temporary_directory, jobs=jobs, progress=True)):
            raise BenchmarkError(f"the sweep failed; `dse sweep {get_study_file(name)}` gives the causes")
    elif not dse.explore(study, temporary_directory, jobs=jobs, progress=True)[1].row:
        raise BenchmarkError("no core meets the study's goal")
    results = dse.read_results(temporary_directory)
    # An exploration has thousands of predicted rows, so only those on the Pareto front are committed.
    is_on_front = results.index.isin(dse.pareto_front(results).index)
    committed = results[(results["source"] == ResultSource.MEASURED) | is_on_front]
    write_atomically(RESULTS_DIRECTORY / name / RESULTS_FILE, format_csv(committed.assign(log=None)))
    shutil.copy(temporary_directory / "pareto.png", RESULTS_DIRECTORY / name)


def update_result(name: str, jobs: int | None) -> None:
    with tempfile.TemporaryDirectory() as directory:
        if benchmark := CORE_BENCHMARKS.get(name):
            store_core_row(name, measure_core(benchmark, Path(directory), jobs), CORE_RESULTS_PATH)
        else:
            run_study(name, Path(directory), jobs)


def main() -> int:
    names = (*CORE_BENCHMARKS, *SWEEPS, *EXPLORATIONS)
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("names", nargs="*", choices=names, metavar="NAME", help=", ".join(names))
    parser.add_argument("--jobs", type=int, metavar="N", help="the number of concurrent jobs")
    arguments = parser.parse_args()
    exit_status = 0
    for name in arguments.names or names:
        try:
            update_result(name, arguments.jobs)
            print(f"{name}: updated", flush=True)
        except (BenchmarkError, dse.InputError, dse.ToolError) as error:
            print(f"{name}: not updated: {error}", file=sys.stderr, flush=True)
            exit_status = 1
    return exit_status


if __name__ == "__main__":
    sys.exit(main())
