"""Design-space exploration for ECDSA hardware. The names here are the whole public API."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from dse.api.check import check as check
    from dse.api.component import Core as Core
    from dse.api.explore import explore as explore
    from dse.api.export import export_design as export_design
    from dse.api.inspection import count_operations as count_operations
    from dse.api.inspection import schedule as schedule
    from dse.api.measure import measure as measure
    from dse.api.packets import PacketCodec as PacketCodec
    from dse.api.sweep import sweep as sweep
    from dse.errors import InputError as InputError
    from dse.errors import ToolError as ToolError
    from dse.report.writer import plot as plot
    from dse.report.writer import write_report as write_report
    from dse.results.csv_file import read_results as read_results
    from dse.results.pareto import pareto_front as pareto_front
    from dse.results.selection import Choice as Choice
    from dse.results.selection import choose as choose
    from dse.study.default import write_default_study as write_default_study
    from dse.study.design import Design as Design
    from dse.study.extensions import register as register
    from dse.study.study import Study as Study
    from dse.study.study import load_design as load_design
    from dse.study.study import load_study as load_study
    from dse.verification.conformance.variants import check_variant as check_variant
    from generators.lib.multi_operand import Row as Row
    from generators.lib.multi_operand import total as total
    from generators.units.inverters import Inverter as Inverter
    from generators.units.multipliers import Multiplier as Multiplier
    from models.errors import Impossible as Impossible
    from models.programs.formulas import Formulas as Formulas
    from models.programs.formulas import Jacobian as Jacobian

#: Each name is imported on first use, so that `dse --help` does not wait for pandas and Amaranth.
_DEFINING_MODULES = {
    "Choice": "dse.results.selection",
    "Core": "dse.api.component",
    "Design": "dse.study.design",
    "Formulas": "models.programs.formulas",
    "Impossible": "models.errors",
    "InputError": "dse.errors",
    "Inverter": "generators.units.inverters",
    "Jacobian": "models.programs.formulas",
    "Multiplier": "generators.units.multipliers",
    "PacketCodec": "dse.api.packets",
    "Row": "generators.lib.multi_operand",
    "Study": "dse.study.study",
    "ToolError": "dse.errors",
    "check": "dse.api.check",
    "check_variant": "dse.verification.conformance.variants",
    "choose": "dse.results.selection",
    "count_operations": "dse.api.inspection",
    "explore": "dse.api.explore",
    "export_design": "dse.api.export",
    "load_design": "dse.study.study",
    "load_study": "dse.study.study",
    "measure": "dse.api.measure",
    "pareto_front": "dse.results.pareto",
    "plot": "dse.report.writer",
    "read_results": "dse.results.csv_file",
    "register": "dse.study.extensions",
    "schedule": "dse.api.inspection",
    "sweep": "dse.api.sweep",
    "total": "generators.lib.multi_operand",
    "write_default_study": "dse.study.default",
    "write_report": "dse.report.writer",
}
__all__ = list(_DEFINING_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _DEFINING_MODULES:
        raise AttributeError(f"module 'dse' has no attribute {name!r}")
    return getattr(import_module(_DEFINING_MODULES[name]), name)


def __dir__() -> list[str]:
    return __all__
