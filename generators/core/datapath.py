"""The interface between a core and its datapath, full-width or word-serial."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Mapping, Sequence
from typing import NamedTuple

from amaranth import Module, Signal, Value

from generators.core.config import CoreConfig
from generators.core.encoding import MicrocodeEncoding
from generators.core.sequencer import Sequencer
from generators.units.key_cache import KeyCache
from generators.units.recoders import Recoder
from models.compiler.machine import Machine
from models.ecc.recoding import Recoding
from models.ir.operands import Destination, InputSlice
from models.ir.program import Program


class DatapathInterface(NamedTuple):
    """What a datapath connects to. It executes the sequencer's commands and drives the sequencer's flags."""

    encoding: MicrocodeEncoding
    sequencer: Sequencer
    recoders: Sequence[Recoder]
    inputs: Mapping[InputSlice, Value]
    #: A word for a recoder, an output or the key cache. The datapath drives it.
    write_data: Signal
    #: For each scalar of a recoder and each number on an output, one write enable for each word.
    write_enables: Mapping[Destination, Value]
    key_cache: KeyCache | None


class TracedSignal(NamedTuple):
    """A register whose value in every cycle must be independent of secrets."""

    #: The instance names from the core down, then the signal name. A path to an instance means all its state.
    path: tuple[str, ...]
    #: Values from this one up count as equal: they address no register but an input or a ROM. 0 is no limit.
    saturation: int = 0


class Datapath(ABC):
    """Registers and units: a machine model for the compiler, and the hardware for its microcode."""

    config: CoreConfig
    #: The width of a word of storage.
    word_width: int
    #: The words in one number.
    word_count = 1
    #: With several curves, how many low bits of an input each one reads. It is empty if they read all.
    curve_read_widths: tuple[int, ...] = ()

    @property
    @abstractmethod
    def machine(self) -> Machine: ...

    @property
    @abstractmethod
    def radices(self) -> tuple[int, int]:
        """Montgomery's R for products mod p and mod n, or 1 where products are plain."""

    @property
    @abstractmethod
    def machine_key(self) -> Hashable:
        """The multiplier's timing and number representation: with `CoreConfig`, they decide the schedule."""

    @abstractmethod
    def widen_registers(self) -> Datapath:
        """Return a copy with the next larger register width."""

    def bind_program(self, program: Program) -> Datapath:
        """Return the datapath for the lowered `program`, if its machine depends on the program's recoders."""
        return self

    def create_recoder(self, recoding: Recoding, curve_recodings: Sequence[Recoding]) -> Recoder:
        return Recoder(recoding, self.word_width, curve_recodings)

    @abstractmethod
    def build(self, m: Module, core: DatapathInterface) -> None:
        """Add the registers and units to `m`, the core's module, and connect them to `core`."""

    @abstractmethod
    def count_resources(self, encoding: MicrocodeEncoding) -> dict[str, int]:
        """Return the counts for the area model, which leave out the field multipliers and the inverter."""

    @abstractmethod
    def list_traced_signals(self, encoding: MicrocodeEncoding) -> list[TracedSignal]:
        """Return the registers that `build` adds to hold the operand addresses."""
