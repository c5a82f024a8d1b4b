"""Inspection of the operation counts of point formulas, and of a core's microcode schedule."""

from pathlib import Path

import pandas as pd

from dse.errors import resolve_name
from dse.study.curves import parse_curve
from dse.study.design import Design
from dse.study.extensions import build_variant_tables
from dse.study.hardware import require_core
from dse.study.study import StudySource, load_design
from models.compiler.disassembly import format_expression
from models.ir import operands as ir
from models.ir.ops import Op, Sum
from models.programs.operation_counts import count_formula_ops

_OPERAND_LABELS = {
    ir.Flag: "flag",
    ir.TableLookup: "table",
    ir.KeyCacheWord: "key_cache",
    ir.RecoderScalar: "scalar",
    ir.DividerNumerator: "numerator",
    ir.DividerDenominator: "denominator",
}


def count_operations(*formulas: str, curve: str = "P-256") -> pd.DataFrame:
    """Return the traced field operations in a DBL and an ADD on `curve`, for `formulas` or else for all."""
    parsed_curve = parse_curve(curve, Path()).curve
    classes = build_variant_tables().formulas
    names = [resolve_name("formulas", name, classes) for name in formulas or classes]
    counts = {
        (name, step): count
        for name in names
        for step, count in count_formula_ops(parsed_curve, classes[name]).items()
    }
    return pd.DataFrame(list(counts.values()), pd.MultiIndex.from_tuples(counts, names=["formulas", "step"]))


def schedule(design: Design | StudySource, phase: str | None = None) -> pd.DataFrame:
    """Return the microcode of `design`, or its `phase`, with a row per instruction and a column per unit."""
    microcode = require_core(load_design(design).hardware, "a schedule").plan.microcode
    rows = [
        {
            "phase": instruction.phase,
            "cycles": instruction.cycles,
            **dict.fromkeys((unit.name for unit in microcode.machine.units), ""),
            **{unit.name: _format_op(item.op) for item in instruction.scheduled_ops if (unit := item.unit)},
        }
        for instruction in microcode.instructions
    ]
    frame = pd.DataFrame(rows).rename_axis("address")
    return frame[frame["phase"] == resolve_name("phase", phase, frame["phase"].unique())] if phase else frame


def _format_op(op: Op) -> str:
    text = format_expression(op, _format_operand).replace("*", "·").replace("- ", "− ")
    is_conditional = isinstance(op, Sum) and op.selector is not None
    suffix = " (conditional)" * is_conditional
    return f"{_format_operand(op.destination)} = {text}{suffix}"


def _format_operand(operand: object) -> str:
    match operand:
        case ir.VirtualRegister(index):
            return f"r{index}"
        case ir.InputSlice(name) | ir.OutputSlice(name):
            return name
        case int():
            return str(operand) if abs(operand) < 1000 else "constant"
    return _OPERAND_LABELS[type(operand)]
