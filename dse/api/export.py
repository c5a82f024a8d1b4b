"""Exporting a design, which must first pass simulation and meet its clock."""

from pathlib import Path

from dse.api.inputs import list_input_files
from dse.evaluation.evaluator import Evaluator, open_evaluator
from dse.evaluation.measurement import measure_single_design
from dse.export.bundle import (
    Bundle,
    MappedNetlist,
    list_bundle_paths,
    require_writable_bundle,
    validate_prefix,
    write_bundle,
)
from dse.export.structure import CoreStructure, describe_core
from dse.flows.asic.target import LibertyTarget
from dse.flows.registry import LIBRARY_NAMES
from dse.results.row import ResultRow, flatten_record
from dse.runtime.cache import CacheEntry, compute_digest, compute_source_digest
from dse.runtime.outputs import protect_inputs
from dse.study.design import Design
from dse.study.hardware import CoreHardware, require_core
from dse.study.study import StudySource, load_design


def export_design(
    design: Design | StudySource,
    out: str | Path,
    *,
    name: str | None = None,
    force: bool = False,
    jobs: int | None = None,
    progress: bool = False,
) -> ResultRow:
    """Measure a core and return its row. If the status is `ok`, write its bundle to the directory `out`.

    `name` is a prefix for every module name and driver symbol.
    """
    source, design = design, load_design(design)
    hardware = require_core(design.hardware, "an export")
    validate_prefix(name)
    protect_inputs(list_input_files(source, [design]), list_bundle_paths(out))
    require_writable_bundle(out, force, has_bus=hardware.has_registers, has_netlist=has_netlist(design))
    with open_evaluator(jobs, progress) as evaluator:
        record = measure_single_design(evaluator, design)
        row = flatten_record(record)
        if record.is_ok:
            write_bundle(build_bundle(evaluator, design, row, name), out, force)
    return row


def build_bundle(evaluator: Evaluator, design: Design, row: ResultRow, name: str | None = None) -> Bundle:
    """Return the bundle of `design`, with the same cached RTL and netlist that `row` was measured on."""
    hardware, target = require_core(design.hardware, "an export"), evaluator.targets.load_target(design)
    rtl, vectors = evaluator.load_rtl(hardware), evaluator.generate_testbench_vectors(hardware)
    library = target.get_library_constraints(float(row["area_um2"] or 0))
    netlist = None
    if isinstance(target, LibertyTarget):
        netlist_path = evaluator.make_netlist_entry(design, str(row["recipe"])).directory / "netlist.v"
        verilog = netlist_path.read_text(encoding="utf-8")
        netlist = MappedNetlist(verilog, target.cell_models(verilog), target.count_macros(rtl))
    structure = _load_structure(hardware)
    return Bundle(design, rtl, structure, vectors, row, target.tool_versions, name, library, netlist)


def has_netlist(design: Design) -> bool:
    """Return whether the target of `design` is a cell library, without loading it."""
    return design.target.name in (None, *LIBRARY_NAMES)


def _load_structure(hardware: CoreHardware) -> CoreStructure:
    """Return the structure of `hardware`. It is cached, because it needs the compiled program."""
    entry = CacheEntry("rtl", compute_digest(compute_source_digest(), hardware, "structure"), CoreStructure)
    return entry.get_or_compute(lambda _: describe_core(hardware.plan))
