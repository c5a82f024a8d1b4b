"""One run of the flow: RTL to a sized netlist and its metrics."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from math import ceil
from pathlib import Path

import numpy as np

from dse.errors import ToolError
from dse.flows.asic.annotations import CellAnnotations
from dse.flows.asic.block import Block
from dse.flows.asic.liberty.cells import CellRole
from dse.flows.asic.liberty.corners import NO_WIRE_LOAD, MultiCornerLibrary
from dse.flows.asic.liberty.library import CellLibrary
from dse.flows.asic.optimization.closure import CornerAnalysis
from dse.flows.asic.partitions import TimingView, partition_design
from dse.flows.asic.timing.sta import StaticTimingAnalysis
from dse.flows.target import Implementation
from dse.rtl.source import Rtl

#: The only step of `critical_path` when a minimum pulse width or period, and no path, sets the clock.
CLOCK_LIMIT = "(clock pulse width)"
#: Sizing and buffering add at least about this factor to the area of a mapped netlist.
_MIN_AREA_GROWTH = 1.03


@dataclass(frozen=True)
class _TimingSummary:
    period: float
    critical_path: Sequence[tuple[str, float]]
    #: The violated limits, or the empty string.
    violations: str


def run_flow(
    rtl: Rtl, library: MultiCornerLibrary, wire_load_override: str | None, recipe: str, directory: Path
) -> Implementation:
    """Synthesize `rtl` with `recipe`, and write `netlist.v` and the logs to `directory`.

    Raise `ToolError` if the netlist violates a limit of the library at any corner.
    """
    log_path = directory / "flow.log"
    with log_path.open("w", buffering=1) as log_file:

        def log_message(message: str) -> None:
            print(message, file=log_file)

        partition = partition_design(rtl, recipe, directory, log_message)
        # The wire load depends on the area and the area on the wire load, so iterate. `min_area` only grows.
        min_area = 0.0
        while True:
            wire_load = library.select_wire_load(min_area, wire_load_override)
            log_message(f"wire load: {wire_load or NO_WIRE_LOAD}")
            corners = library.get_libraries(wire_load)
            min_area = max(min_area, _MIN_AREA_GROWTH * partition.synthesize_logic(corners[0]))
            if library.select_wire_load(min_area, wire_load_override) != wire_load:
                continue
            blocks = partition.close_blocks(corners, library.tie_cells)
            min_area = max(min_area, _sum_areas(blocks))
            if library.select_wire_load(min_area, wire_load_override) == wire_load:
                break

    wire_load = library.select_wire_load(_sum_areas(blocks), wire_load_override)
    corners = library.get_libraries(wire_load)
    summaries = (_summarize_timing(view, corners) for view in partition.iterate_timing_views())
    timing = max(summaries, key=lambda summary: (bool(summary.violations), summary.period))
    if timing.violations:
        raise ToolError(
            f"the netlist violates the library's {timing.violations} "
            f"with the wire load {wire_load or NO_WIRE_LOAD}; check target.wire_load and target.dont_use",
            log_path,
        )
    (directory / "netlist.v").write_text("\n".join(block.emit_verilog() for block in blocks))
    primary_library = library.get_primary_library(wire_load)
    annotations = [
        CellAnnotations.from_timing(
            StaticTimingAnalysis(block.netlist, primary_library),
            block.ties,
            block.units,
            block.netlist.group_macro_pins(block.instance_names).values(),
        )
        for block in blocks
    ]
    CellAnnotations.concatenate(annotations).write_to(directory)
    return _collect_metrics(blocks, timing, recipe, _describe_conditions(library, wire_load, blocks))


def _sum_areas(blocks: Sequence[Block]) -> float:
    return round(sum(block.area for block in blocks), 4)


def _summarize_timing(view: TimingView, corners: Sequence[CellLibrary]) -> _TimingSummary:
    netlist = view.netlist
    result = CornerAnalysis(netlist, corners)
    path = [(CLOCK_LIMIT, result.period)]
    if (steps := result.timing.trace_critical_path()) is not None:
        path = [
            (view.get_gate_name(int(netlist.unit[gate]), int(netlist.origin[gate])), ns) for gate, ns in steps
        ]
    return _TimingSummary(result.period, _merge_path_steps(path), result.usage.describe_violations())


def _describe_conditions(
    library: MultiCornerLibrary, wire_load: str | None, blocks: Sequence[Block]
) -> dict[str, str]:
    conditions = {f"corner {name}".strip(): corner.conditions for name, corner in library.corners.items()}
    conditions["wire_load"] = wire_load or NO_WIRE_LOAD
    if cell_names := {
        netlist.library.cells[cell].name
        for netlist in (block.netlist for block in blocks)
        for cell in np.intersect1d(netlist.library.ignored_limit_cells, netlist.cell)
    }:
        conditions["ignored_zero_limits"] = " ".join(sorted(cell_names))
    if constants := {constant for block in blocks for constant in block.ties.untied_constants}:
        conditions["missing_tie_cells"] = " ".join(map(str, sorted(constants)))
    # A row joins its conditions with these two characters.
    return {name: value.replace(";", "_").replace("=", "_") for name, value in conditions.items()}


def _collect_metrics(
    blocks: Sequence[Block], timing: _TimingSummary, recipe: str, conditions: Mapping[str, str]
) -> Implementation:
    library = blocks[0].netlist.library
    area_per_kge = 1000 * library.nand2_area
    is_clock_gate = np.array([cell.role is CellRole.CLOCK_GATE for cell in library.cells])
    return Implementation(
        recipe=recipe,
        # Rounded up, less float32 noise, so that the exported clock has no negative slack.
        min_period_ns=ceil(timing.period * 1e4 - 1e-3) / 1e4,
        area_um2=_sum_areas(blocks),
        area_kge=round(sum(block.area for block in blocks) / area_per_kge, 6),
        macro_area_um2=round(sum(block.instance_count * block.netlist.macro_area for block in blocks), 4),
        clock_gates=sum(
            block.instance_count * int(is_clock_gate[block.netlist.cell].sum()) for block in blocks
        ),
        area_by_unit={
            unit: round(area / area_per_kge, 6)
            for block in blocks
            for unit, area in block.compute_unit_areas().items()
        },
        critical_path=timing.critical_path,
        conditions=conditions,
    )


def _merge_path_steps(path: Sequence[tuple[str, float]]) -> list[tuple[str, float]]:
    """Return `path` with one step for each run of gates in a unit. The registers at its ends stay apart."""
    steps = [(name, sum(ns for _, ns in run)) for name, run in groupby(path[1:-1], key=lambda step: step[0])]
    return [(name, round(ns, 4)) for name, ns in [*path[:1], *steps, *path[1:][-1:]]]
