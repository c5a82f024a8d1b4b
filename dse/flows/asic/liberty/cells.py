"""The flow's view of a library cell. Units are ns, fF and kΩ."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from math import inf
from typing import NamedTuple

from dse.flows.asic.arrays import DelaySlew, Floats

MAX_INPUTS = 6
EDGES = ("rise", "fall")


class CellRole(Enum):
    """What a cell does. The comments give the order of its inputs and outputs."""

    GATE = auto()  # one output, or a full adder's sum and carry
    FLOP = auto()  # clock, D → Q, and optionally its complement
    CLEAR_FLOP = auto()  # clock, D, an asynchronous reset that acts like loading D = 0
    PRESET_FLOP = auto()  # clock, D, an asynchronous reset that acts like loading D = 1
    CLOCK_GATE = auto()  # clock, enable → gated clock
    MACRO_PIN = auto()  # one bit of an SRAM macro's pin: clock, and then that input or that output
    TERMINAL = auto()  # not a cell: a port, or the constants


class TimingArc(NamedTuple):
    """An edge (0 rises, 1 falls) at a pin, and an edge that it can cause at an output.

    `pin` indexes the cell's inputs followed by its outputs, since one output may drive the other.
    """

    pin: int
    input_edge: int
    output: int
    output_edge: int


class AsyncControl(NamedTuple):
    """A flip-flop's clear or preset pin."""

    pin: str
    active_level: int
    #: The value that it forces on the state variable.
    state: int


@dataclass(frozen=True)
class FlipFlopBehavior:
    """A cell's `ff` group, over all its pins, from which its simulation model is written."""

    data_pins: tuple[str, ...]
    #: The truth table over `data_pins` followed by the state variable.
    next_state: int
    controls: tuple[AsyncControl, ...]
    #: For each output pin, whether it is the complement of the state variable.
    is_complement: Mapping[str, bool]


@dataclass(frozen=True)
class CellInterface:
    """One way to connect a cell. A flip-flop with both clear and preset has three."""

    role: CellRole
    inputs: tuple[str, ...] = ()
    outputs: tuple[str, ...] = ()
    #: A gate's truth table for each output.
    functions: tuple[int, ...] = ()
    is_reset_active_low: bool = False
    #: Whether a flip-flop's first output is the complement of what D loaded.
    is_inverting: bool = False
    #: The other inputs, each with the constant that disables it.
    tied_inputs: tuple[tuple[str, int], ...] = ()
    unused_outputs: tuple[str, ...] = ()
    flip_flop: FlipFlopBehavior | None = None

    @property
    def is_clocked(self) -> bool:
        return self.role not in (CellRole.GATE, CellRole.TERMINAL)


class InputPin(NamedTuple):
    #: By edge.
    capacitance: tuple[float, ...] = (0.0, 0.0)
    fanout_load: float = 0.0
    max_transition: float = inf


class OutputPin(NamedTuple):
    #: By edge. It loads the pin's own net.
    capacitance: tuple[float, ...] = (0.0, 0.0)
    max_capacitance: float = inf
    max_fanout: float = inf
    max_transition: float = inf
    #: The largest load of its delay tables.
    characterized_load: float = inf


@dataclass(frozen=True)
class CellTiming:
    """All tables of a cell, resampled on the union of their indices."""

    slews: tuple[float, ...] = (0.0, 1.0)
    loads: tuple[float, ...] = (0.0, 1.0)
    #: By load, then by input slew.
    arcs: Mapping[TimingArc, DelaySlew] = field(default_factory=dict)
    #: By input and edge, then by slew: the setup or recovery time, or a clock pin's minimum pulse width.
    checks: Mapping[tuple[int, int], Floats] = field(default_factory=dict)
    #: The shortest period of an ideal clock with a 50% duty cycle that the cell accepts.
    min_period: float = 0.0


@dataclass(frozen=True)
class TieCell:
    """A cell without inputs, used for its output `pin`, with that pin's limits."""

    name: str
    area: float
    #: The constant on each output pin.
    outputs: Mapping[str, int]
    pin: str
    max_capacitance: float
    max_fanout: float

    @property
    def interface(self) -> CellInterface:
        return CellInterface(CellRole.GATE, (), tuple(self.outputs), tuple(self.outputs.values()))


@dataclass(frozen=True)
class LibertyCell:
    name: str
    interface: CellInterface
    area: float = 0.0
    input_pins: tuple[InputPin, ...] = ()
    output_pins: tuple[OutputPin, ...] = ()
    timing: CellTiming = field(default_factory=CellTiming)
    #: The pins of `interface.tied_inputs`.
    tied_pins: tuple[InputPin, ...] = ()

    @property
    def role(self) -> CellRole:
        return self.interface.role
