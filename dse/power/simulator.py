"""Bit-parallel simulation of a netlist over windows of a recorded RTL run, which also checks the netlist."""

import ctypes
import re
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import product
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from dse.errors import ToolError
from dse.flows.asic.arrays import Ints, Mask, expand_rows
from dse.power.circuit import Circuit
from dse.runtime import subprocesses
from dse.runtime.cache import CacheEntry, compute_digest
from dse.verification.simulation.build import require_compiler
from dse.verification.simulation.recording import Bits, Cycles, RtlRecorder

#: The kernel simulates this many groups of lanes at once, and counts each group separately.
GROUP_COUNT, LANES_PER_GROUP = 8, 64
#: The register that selects the read data of one bank of macros. The RTL has no banks.
_BANK_REGISTER = re.compile(r"\.read_bank\[\d+\]$")
_KERNEL_FLAGS = ("-std=c++23", "-O3", "-march=native", "-Wno-psabi")

type Words = NDArray[np.uint64]


class NetlistMismatch(Exception):
    """The netlist's outputs or state differ from the RTL's."""


@dataclass(frozen=True)
class WindowBatch:
    """One window of consecutive cycles for each lane. All have the same length."""

    #: By lane, the cycle in which the netlist takes the RTL's state.
    starts: Cycles
    #: By step and lane, whether the cycle counts. Step 0 does not, since its toggles are unknown.
    is_counted: Mask

    @property
    def ends(self) -> Cycles:
        return self.starts + len(self.is_counted) - 1

    @property
    def cycle_counts(self) -> Cycles:
        """The counted cycles of each group."""
        return self.is_counted.sum(axis=0).reshape(GROUP_COUNT, -1).sum(axis=1)


@dataclass(frozen=True)
class ToggleCounts:
    #: By net and group.
    toggles: NDArray[np.float32]
    #: By net, over all groups: the cycles for which it is high.
    high_cycles: NDArray[np.float32]


class NetlistSimulator:
    """Simulates `circuit` from the snapshots and on the inputs that `recorder` has collected."""

    def __init__(self, circuit: Circuit, recorder: RtlRecorder) -> None:
        self._circuit, self._recorder, state = circuit, recorder, recorder.layout.state
        programs = [_encode_function(*function) for function in circuit.functions]
        self._code = np.concatenate(programs).astype(np.int32)
        self._gates = circuit.gates.copy()
        self._gates[:, 0] = np.cumsum([0, *map(len, programs)])[circuit.gates[:, 0]]
        self._port_positions = np.array([recorder.layout.ports.positions[bit] for bit in circuit.port_bits])
        positions = [state.find_position(name) for name in circuit.register_bits]
        first_flop = len(positions) - len(circuit.next_state)
        # A macro can be larger than its memory, so only its first bit must be in the RTL.
        first_stored_bits = circuit.macros[:, 4] - (circuit.source_count - len(positions))
        for index in (*first_stored_bits, *range(first_flop, len(positions))):
            name = circuit.register_bits[index]
            if positions[index] is None and name not in state.constants and not _BANK_REGISTER.search(name):
                raise ToolError(f"the netlist stores {name}, which the simulation of the RTL does not have")
        self._state_positions = np.array([position or 0 for position in positions])
        self._is_variable = np.array([position is not None for position in positions])
        # Each macro of a memory starts with the RTL's read register, but only the addressed one follows it.
        self._is_compared = self._is_variable.copy()
        self._is_compared[:first_flop] &= np.array(
            [".words[" in n for n in circuit.register_bits[:first_flop]], bool
        )
        self._is_flipped = circuit.is_inverted ^ np.array(
            [state.constants.get(name) == 1 for name in circuit.register_bits]
        )

    def count_toggles(self, batch: WindowBatch) -> ToggleCounts:
        """Return the activity in `batch`. Raise `NetlistMismatch` if an output or a final state is wrong."""
        circuit, ports = self._circuit, self._recorder.ports
        state = slice(circuit.source_count - len(circuit.register_bits), circuit.source_count)
        values = _allocate_lanes(circuit.source_count + len(circuit.gates))
        counters = _allocate_lanes(len(circuit.gates))
        values[1] = ~np.uint64(0)
        first_records = ports.find_records(batch.starts)
        values[2 : state.start] = _pack_lanes(ports.extract_bits(self._port_positions, first_records).T)
        values[state] = self._read_state(batch.starts)
        arguments: list[NDArray[np.generic] | int] = [
            *(self._code, self._gates, len(self._gates), circuit.source_count),
            *(circuit.next_state, len(circuit.next_state)),
            *(circuit.macros, len(circuit.macros), circuit.macro_pins, self._list_events(batch)),
            *(_pack_lanes(batch.is_counted), len(batch.is_counted), values, counters),
        ]
        _load_kernel().simulate_steps(
            *(ctypes.c_size_t(item) if isinstance(item, int) else item.ctypes for item in arguments)
        )

        for name, gate in circuit.mismatch_gates.items():
            if counters[gate].any():
                raise NetlistMismatch(f"the output {name} of the netlist differs from the RTL's")
        is_wrong = (values[state] != self._read_state(batch.ends)).any(axis=1) & self._is_compared
        if len(wrong := np.flatnonzero(is_wrong)):
            name = circuit.register_bits[wrong[0]]
            raise NetlistMismatch(f"the register bit {name} of the netlist differs from the RTL's")
        halves = counters.view(np.uint32)
        toggles, ones = (halves[circuit.net_gate, half::2].astype(np.float32) for half in (0, 1))
        # A clock pulse has two edges, and lasts half a cycle.
        toggles[circuit.is_clock_net] = 2 * ones[circuit.is_clock_net]
        ones[circuit.is_clock_net] /= 2
        return ToggleCounts(toggles, ones.sum(axis=1))

    def _read_state(self, cycles: Cycles) -> Words:
        """Return the state variables that the RTL's state implies, in each lane's element of `cycles`."""
        snapshots, words = self._recorder.snapshots, []
        for records in np.split(snapshots.find_records(cycles), GROUP_COUNT):
            bits = snapshots.extract_bits(self._state_positions, records)
            words.append(_pack_lanes((bits & self._is_variable ^ self._is_flipped).T))
        return np.hstack(words)

    def _list_events(self, batch: WindowBatch) -> Ints:
        """Return the step, signal and lane of each change of a port in `batch`, and then a sentinel."""
        ports = self._recorder.ports
        first_records = ports.find_records(batch.starts)
        lanes, offsets = expand_rows(ports.find_records(batch.ends) - first_records)
        records = first_records[lanes] + offsets + 1
        changes, bits = np.nonzero(
            ports.extract_bits(self._port_positions, records)
            != ports.extract_bits(self._port_positions, records - 1)
        )
        steps = ports.cycles[records] - batch.starts[lanes]
        events = np.stack([steps[changes], bits + 2, lanes[changes]], axis=1)
        return np.vstack([events[np.argsort(events[:, 0], kind="stable")], [-1, 0, 0]]).astype(np.int32)


def _allocate_lanes(signal_count: int) -> Words:
    """Return zeros by signal and group, with each signal in one cache line."""
    words = np.zeros((signal_count + 1) * GROUP_COUNT, np.uint64)
    offset = -words.ctypes.data // words.itemsize % GROUP_COUNT
    return words[offset:][: signal_count * GROUP_COUNT].reshape(-1, GROUP_COUNT)


def _pack_lanes(bits: Bits | Mask) -> Words:
    """Return `bits`, which has a column for each lane, with a word for each group."""
    return np.ascontiguousarray(np.packbits(bits, axis=1, bitorder="little")).view(np.uint64)


@cache
def _encode_function(input_count: int, truth_table: int) -> list[int]:
    """Return the kernel's code for `truth_table`: the shorter sum of products of it and its complement."""
    programs = []
    for is_complemented in (0, 1):
        rows = {row for row in range(1 << input_count) if truth_table >> row & 1 != is_complemented}
        products = list(_cover_rows(input_count, rows))
        programs.append([is_complemented, len(products), *(x for p in products for x in (len(p), *p))])
    return min(programs, key=len)


def _cover_rows(input_count: int, rows: set[int]) -> Iterator[list[int]]:
    """Yield the literals of products, the shortest first, whose sum is true in exactly `rows`."""
    uncovered = set(rows)
    for cube in sorted(product((None, 1, 0), repeat=input_count), key=lambda cube: -cube.count(None)):
        fixed = {index: value for index, value in enumerate(cube) if value is not None}
        care, level = (sum(bit << i for i, bit in bits.items()) for bits in (dict.fromkeys(fixed, 1), fixed))
        covered = {row for row in range(1 << input_count) if row & care == level}
        if covered <= rows and covered & uncovered:
            uncovered -= covered
            yield [2 * index + 1 - value for index, value in fixed.items()]
        if not uncovered:
            return


@cache
def _load_kernel() -> ctypes.CDLL:
    """Return kernel.cc as a library, which is compiled once for each compiler and kind of processor."""
    source, command = Path(__file__).with_name("kernel.cc"), [*require_compiler(), *_KERNEL_FLAGS]
    macros = subprocess.run(
        [*command, "-dM", "-E", "-xc++", "-"], input=b"", capture_output=True, check=False
    )

    def compile_kernel(directory: Path) -> str:
        subprocesses.run_tool(
            "compiler", [*command, "-shared", "-fPIC", source, "-o", "kernel.so"], directory
        )
        return "kernel.so"

    entry = CacheEntry("simulators", compute_digest(source.read_text(), command, macros.stdout), str)
    return ctypes.CDLL(str(entry.directory / entry.get_or_compute(compile_kernel)))
