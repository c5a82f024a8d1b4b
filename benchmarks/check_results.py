"""List the committed results whose `flow` is not the current one. `make check-results` runs this.

The exit status is 1 if there are any. Otherwise it is 2 if a library is unavailable, and else 0.
"""

import sys
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

import dse
from benchmarks.catalog import RESULTS_DIRECTORY
from dse.evaluation.target_loader import TargetLoader
from dse.results.frame import convert_to_rows
from dse.results.row import ResultRow, extract_settings


def group_rows_by_target(path: Path) -> Iterator[list[ResultRow]]:
    """Yield the rows of `path` for each target, except those without a `flow`, such as impossible ones."""
    for _, frame in dse.read_results(path).dropna(subset="flow").groupby("target", sort=False):
        yield convert_to_rows(frame)


def check_results(directory: Path) -> int:
    """Print the state of each target in each CSV file below `directory`, and return the exit status."""
    loader, has_stale_rows, has_unchecked_rows = TargetLoader(), False, False
    for path in sorted(directory.rglob("*.csv")):
        name = path.relative_to(directory.parent)
        if not {"flow", "target"} <= set(pd.read_csv(path, nrows=0)):
            print(f"{name}: not checked, since it records no flow hash")
            continue
        for rows in group_rows_by_target(path):
            subject = f"{name} on {rows[0]['target']}"
            try:
                design = dse.load_design({"target": extract_settings(rows[0])["target"]})
                current_flow = loader.get_provenance(design)["flow"]
            except dse.InputError as error:
                print(f"{subject}: not checked, since the library is unavailable: {error}")
                has_unchecked_rows = True
                continue
            if stale_rows := [row for row in rows if row["flow"] != current_flow]:
                studies = ", ".join(dict.fromkeys(str(row["study"]) for row in stale_rows if row["study"]))
                print(
                    f"{subject}: stale, {len(stale_rows)} of {len(rows)} rows"
                    + f" ({studies})" * bool(studies)
                )
                has_stale_rows = True
            else:
                print(f"{subject}: current")
    return 1 if has_stale_rows else 2 if has_unchecked_rows else 0


if __name__ == "__main__":
    sys.exit(check_results(RESULTS_DIRECTORY))
