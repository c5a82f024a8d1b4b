"""Synthetic results, for testing the steps that follow measurement."""

from dataclasses import replace
from pathlib import Path

import dse
from dse.evaluation.measurement import build_timed_record
from dse.evaluation.profiling import Profile
from dse.results.frame import convert_to_frame
from dse.results.row import flatten_record

#: A study on a toy curve, with the files that `dse explore` wrote for it in format 1.
FORMAT_1_DIRECTORY = Path(__file__).parents[1] / "data/format-1"


def build_synthetic_record(word, area_kge, cycles, clock_mhz):
    """Return the record of a P-256 core whose worst case takes twice its mean `cycles`."""
    design = dse.load_design({"multiplier.word": word, "clock": f"{clock_mhz} MHz"})
    record = build_timed_record(
        design, {"area_kge": area_kge, "min_period_ns": 1.0}, Profile(cycles, 2 * cycles)
    )
    return replace(record, provenance={"model_library": False, "tools": "yosys 0.71", "flow": "flow-1"})


def build_synthetic_results(*points):
    """Return a results frame. A point has the arguments of `build_synthetic_record`, then cells to set."""
    return convert_to_frame(
        flatten_record(build_synthetic_record(*point[:4])) | dict(*point[4:]) for point in points
    )
