"""The interface of a flow: its input, its result, and the `Target` that runs it."""

import re
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import ClassVar

from dse.rtl.source import Rtl


@dataclass(frozen=True)
class Implementation:
    """The metrics of one netlist. Those that do not apply to the target are None."""

    recipe: str
    min_period_ns: float
    area_um2: float | None = None
    area_kge: float | None = None
    #: The part of `area_um2` that is SRAM macros.
    macro_area_um2: float | None = None
    clock_gates: int | None = None
    luts: int | None = None
    ffs: int | None = None
    dsps: int | None = None
    brams: int | None = None
    #: kGE (or LUTs) of each unit. `Hierarchy.get_unit` gives the names.
    area_by_unit: Mapping[str, float] = field(default_factory=dict)
    #: The worst path as (unit or register, ns spent there), from its start to its end.
    critical_path: Sequence[tuple[str, float]] = ()
    #: What else the metrics depend on: corners and wire load, or an FPGA's speed grade, seed and harness.
    conditions: Mapping[str, str | int | float] = field(default_factory=dict)


@dataclass(frozen=True)
class LibraryConstraints:
    """What an SDC file needs to know about a cell library to reproduce a netlist's timing."""

    time_unit_ns: float
    #: The name of the wire-load model, if the timing used one.
    wire_load: str | None
    #: Whether `target.wire_load` turned off the library's models, one of which a timer may apply by default.
    disables_wire_load: bool

    @property
    def wire_load_tcl_word(self) -> str:
        """`wire_load` with each character that Tcl could interpret escaped."""
        return re.sub(
            r"[^\w.+-]", lambda match: "\\" + (match[0] if match[0] != "\n" else "n"), self.wire_load or ""
        )


class Target(ABC):
    """A technology, with the flow that measures RTL in it. Targets can be pickled."""

    #: The metric that `area` stands for, and all metrics that the flow's results can have.
    area_metric: ClassVar[str]
    supported_metrics: ClassVar[frozenset[str]]

    name: str
    #: True for a library that only models a real one. Output must say so.
    is_model: bool = False

    @property
    @abstractmethod
    def fingerprint(self) -> str:
        """A hash of what decides a result, besides RTL and recipe: library, flow source, tools, seed."""

    @property
    @abstractmethod
    def tool_versions(self) -> Mapping[str, str]:
        """The tools that the flow runs, by name."""

    @abstractmethod
    def choose_next_recipe(self, period_ns: float | None, tried: Sequence[Implementation]) -> str | None:
        """Return the next recipe to run for `period_ns` (None is the fastest), or None if `tried` suffices.

        The caller keeps the smallest of `tried` that meets the period, or else the fastest.
        """

    @abstractmethod
    def implement_rtl(self, rtl: Rtl, recipe: str, directory: Path) -> Implementation:
        """Run `recipe` on `rtl`, and write logs and `netlist.v` to the empty `directory`."""

    def get_library_constraints(self, area_um2: float) -> LibraryConstraints | None:
        """Return the SDC settings for a netlist of cell area `area_um2`, or None without a cell library."""
        return None
