"""Measuring one design."""

from pathlib import Path

from dse.api.inputs import list_input_files
from dse.errors import InputError
from dse.evaluation.energy import emit_saif
from dse.evaluation.evaluator import open_evaluator
from dse.evaluation.measurement import measure_single_design
from dse.metrics import ENERGY
from dse.results.row import ResultRow, flatten_record
from dse.runtime.ledger import FileKind
from dse.runtime.outputs import OutputFile, protect_inputs
from dse.study.design import Design
from dse.study.study import StudySource, load_design


def measure(
    design: Design | StudySource,
    *,
    netlist: str | Path | None = None,
    saif: str | Path | None = None,
    force: bool = False,
    jobs: int | None = None,
    progress: bool = False,
) -> ResultRow:
    """Return the row of `design`.

    Write the measured, mapped netlist to the file `netlist`, and the activity behind `energy_nj` to `saif`.
    """
    source, design = design, load_design(design)
    if saif and ENERGY in design.target.unsupported_metrics:
        raise InputError(f"cannot write the activity to {saif}: the target is not a cell library")
    if saif and netlist and Path(saif).resolve() == Path(netlist).resolve():
        raise InputError(f"cannot write both the netlist and the activity to {saif}; name two files")
    paths = {FileKind.NETLIST: netlist, FileKind.ACTIVITY: saif}
    outputs = {kind: OutputFile(path, kind, force) for kind, path in paths.items() if path}
    for kind, output in outputs.items():
        if output.path.is_dir() or not output.path.parent.is_dir():
            raise InputError(
                f"cannot write the {kind} to {paths[kind]}; name a file in an existing directory"
            )
        protect_inputs(list_input_files(source, [design]), [output.path])
        output.require_writable()
    with open_evaluator(jobs, progress) as evaluator:
        record = measure_single_design(evaluator, design)
        if record.recipe:
            directory = evaluator.make_netlist_entry(design, record.recipe).directory
            if netlist:
                outputs[FileKind.NETLIST].write_content((directory / "netlist.v").read_bytes())
            if saif and record.energy_note:
                raise InputError(f"cannot write the activity to {saif}: {record.energy_note}")
            if saif and record.is_ok:
                energy_directory = evaluator.make_energy_entry(design, record.recipe).directory
                text = emit_saif(energy_directory, directory, record.metrics["clock_mhz"])
                outputs[FileKind.ACTIVITY].write_content(text.encode())
    return flatten_record(record)
