"""What the shared FPGA flow needs to know about a family of devices."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from dse.flows.fpga.netlist import FpgaNetlist
from dse.flows.sum_extraction import BitVector
from dse.flows.word_netlist import Bit, WordCell


class FpgaResources(NamedTuple):
    """Resource counts, under the names of their metrics."""

    luts: int
    ffs: int
    dsps: int
    brams: int


class FpgaDevice(NamedTuple):
    #: The resources of the device, as nextpnr counts them.
    capacity: FpgaResources
    #: The nextpnr options that select the device and its package.
    nextpnr_options: tuple[str, ...]


@dataclass(frozen=True)
class FpgaPrimitives:
    """The cell types of a family, and the functions that instantiate them."""

    lut: str
    flip_flop: str
    dsp: str
    block_ram: str
    #: The number of LUTs in a cell, for each cell type that occupies any.
    lut_counts: Mapping[str, int]
    #: The operand width of a DSP block, in bits.
    dsp_width: int
    #: An adder with fewer columns is faster in LUTs than on a carry chain.
    min_chain_length: int
    #: The approximate output arrival time in ns of the slow cell types, which orders the bits of a sum.
    arrival_times: Mapping[str, float]
    #: (netlist, clock, data, output): adds a flip-flop without enable or reset.
    add_flip_flop: Callable[[FpgaNetlist, Bit, Bit, Bit], None]
    #: (netlist, a, b): adds a DSP block, and returns it and its product bits, least significant first.
    add_multiplier: Callable[[FpgaNetlist, BitVector, BitVector], tuple[WordCell, list[int]]]
    #: (netlist, operand bit pairs, carry in): adds a carry chain, and returns the sum bits and the carry out.
    add_carry_chain: Callable[[FpgaNetlist, Sequence[tuple[int, int]], int], list[int]]

    def count_resources(self, netlist: FpgaNetlist) -> FpgaResources:
        counts = Counter(cell.type for cell in netlist.cells.values())
        luts = sum(counts[cell_type] * lut_count for cell_type, lut_count in self.lut_counts.items())
        return FpgaResources(luts, counts[self.flip_flop], counts[self.dsp], counts[self.block_ram])


@dataclass(frozen=True)
class SynthesisSteps:
    """The family's part of synthesis. In the Yosys commands, `{top}` stands for the top module."""

    #: The commands that map the memories of a word-level design.
    memory_commands: str
    #: The commands that map the remaining logic. The cells of type `DELAY_BOX` must be removed after ABC,
    #: with `techmap -map wire.v`.
    logic_commands: str
    #: The alternatives for `{abc_options}` in `logic_commands`. The mapping with the fewest LUTs is kept.
    abc_options: tuple[str, ...]
    #: The delay in ps that ABC assumes at the outputs of DSP blocks and block RAMs.
    hard_block_delay_ps: int
    #: Optimises the mapped netlist in place.
    pack_cells: Callable[[FpgaNetlist], None]


@dataclass(frozen=True)
class NextpnrBackend:
    """The family's build of nextpnr."""

    #: The suffix of the PyPI package `yowasp-nextpnr-<architecture>`.
    architecture: str
    speed_grade: int
    #: The options that select the placer and the router.
    algorithm_options: tuple[str, ...]
    #: The BEL type in the utilisation report for each field of `FpgaResources`.
    bel_types: tuple[str, str, str, str]
    #: A regular expression for the suffix of the parts into which nextpnr splits a cell.
    split_cell_suffix: str
    #: (netlist, device, command, directory): sets `BEL` attributes. `command` runs nextpnr for the device.
    constrain_placement: Callable[[FpgaNetlist, FpgaDevice, Sequence[str], Path], None]


@dataclass(frozen=True)
class FpgaFamily:
    """A family of devices that share their primitives and tools."""

    #: The devices, by target name.
    devices: Mapping[str, FpgaDevice]
    primitives: FpgaPrimitives
    synthesis: SynthesisSteps
    nextpnr: NextpnrBackend
