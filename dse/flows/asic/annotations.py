"""What power analysis needs to know about a netlist besides its text."""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dse.flows.asic.arrays import Floats, Ints
from dse.flows.asic.liberty.library import OUTPUT
from dse.flows.asic.ties import TieNetwork
from dse.flows.asic.timing.sta import StaticTimingAnalysis

_FILE_NAME = "cells.npz"


class CellAnnotations(NamedTuple):
    """The unit and the output nets of each instance, in the order of the netlist's text."""

    unit_names: NDArray[np.str_]
    #: By instance, an index into `unit_names`.
    unit: Ints
    #: By instance, output and edge: the load in fF, and the slew at the sinks in ns.
    load: Floats
    slew: Floats

    @classmethod
    def from_timing(
        cls,
        timing: StaticTimingAnalysis,
        ties: TieNetwork,
        units: Sequence[str],
        macros: Collection[list[int]],
    ) -> CellAnnotations:
        """Return the annotations of `timing.netlist`, `ties` and `macros`, at the corner of `timing`.

        `macros` has the gates of each macro's pins. Its row has the mean over its read-data bits.
        """
        netlist, is_instance = timing.netlist, timing.netlist.cell > OUTPUT
        is_instance[netlist.list_macro_pins()] = False
        read_gates = [
            [gate for gate in gates if timing.library.interfaces[netlist.cell[gate]].outputs]
            for gates in macros
        ]
        other_units = [unit for _, unit in ties.instances] + [netlist.unit[gates[0]] for gates in macros]
        load, slew = (
            np.concatenate(
                [
                    values[is_instance],
                    np.zeros((len(ties.instances), 2, 2), values.dtype),
                    *(values[gates].mean(axis=0, keepdims=True) for gates in read_gates),
                ]
            )
            for values in (timing.parasitics.load.reshape(-1, 2, 2), timing.slew.reshape(-1, 2, 2))
        )
        unit = np.concatenate([netlist.unit[is_instance], np.array(other_units, np.int32)])
        return cls(np.array(units), unit, load, slew)

    @classmethod
    def concatenate(cls, parts: Sequence[CellAnnotations]) -> CellAnnotations:
        """Return the annotations of a netlist that has the instances of each of `parts` in turn."""
        names, units, loads, slews = zip(*parts, strict=True)
        unit_names = np.unique(np.concatenate(names))
        units = tuple(np.searchsorted(unit_names, own)[unit] for own, unit in zip(names, units, strict=True))
        return cls(unit_names, np.concatenate(units), np.concatenate(loads), np.concatenate(slews))

    @classmethod
    def read_from(cls, directory: Path) -> CellAnnotations:
        with np.load(directory / _FILE_NAME) as arrays:
            return cls(**arrays)

    def write_to(self, directory: Path) -> None:
        np.savez(directory / _FILE_NAME, **self._asdict())
