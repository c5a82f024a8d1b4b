"""The ports and the state of the RTL during a run of a testbench, as recorder.h logs them."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from dse.verification.simulation.state_layout import CHUNK_BITS, ModelLayout, read_state_layout

type Cycles = NDArray[np.int64]
type Bits = NDArray[np.uint8]


@dataclass(frozen=True)
class RecordLog:
    """Records in order of time. A cycle's values are those just before the rising edge that ends it."""

    cycles: Cycles
    #: By record, its bytes.
    data: Bits

    @classmethod
    def read_file(cls, path: Path, record_bits: int) -> RecordLog:
        records = np.fromfile(path, [("cycle", "<i8"), ("data", "u1", (record_bits // 8,))])
        return cls(records["cycle"].copy(), records["data"])

    def find_records(self, cycles: Cycles) -> Cycles:
        """Return the index of the record that holds in each of `cycles`."""
        return np.searchsorted(self.cycles, cycles, "right") - 1

    def extract_bits(self, positions: Sequence[int] | Cycles, records: Cycles | slice = slice(None)) -> Bits:
        """Return the bits at `positions` of `records`, by record and position."""
        byte_indices, shifts = np.divmod(np.asarray(positions, np.int64), 8)
        return self.data[records][:, byte_indices] >> shifts.astype(np.uint8) & 1


class RtlRecorder:
    """Collects the logs of one run, to which it is passed as `recorder`.

    It logs each change of the ports and of the registers whose names end with one of `watched_suffixes`,
    and the whole state in `snapshot_cycles`.
    """

    layout: ModelLayout
    ports: RecordLog
    snapshots: RecordLog

    def __init__(self, watched_suffixes: Sequence[str] = (), snapshot_cycles: Sequence[int] = ()) -> None:
        self._watched_suffixes, self._snapshot_cycles = tuple(watched_suffixes), sorted(set(snapshot_cycles))

    @property
    def cycle_count(self) -> int:
        return int(self.ports.cycles[-1])

    @contextmanager
    def attach_to_run(self, executable: Path, directory: Path) -> Iterator[None]:
        """Record the run of the simulator `executable` in `directory` that the block makes."""
        self.layout = read_state_layout(executable)
        state = self.layout.state
        watched = {
            name: position
            for name, position in state.positions.items()
            if name.rpartition("[")[0].endswith(self._watched_suffixes)
        }
        chunks = sorted({position // CHUNK_BITS for position in watched.values()})
        self._watched_positions = {
            name: chunks.index(position // CHUNK_BITS) * CHUNK_BITS + position % CHUNK_BITS
            for name, position in watched.items()
        }
        numbers = [len(chunks), *chunks, *self._snapshot_cycles]
        (directory / "recorder").write_text(" ".join(map(str, numbers)))
        yield
        self.ports = RecordLog.read_file(directory / "ports", self.layout.ports.size)
        self.snapshots = RecordLog.read_file(directory / "snapshots", state.size)
        self._watched = RecordLog.read_file(directory / "watched", len(chunks) * CHUNK_BITS)

    def find_watched_registers(self, suffix: str) -> list[str]:
        """Return the names that end with `suffix`, which is one of `watched_suffixes`, in sorted order."""
        names = {name.rpartition("[")[0] for name in self._watched_positions}
        return sorted(name for name in names if name.endswith(suffix))

    def trace_register(self, name: str) -> tuple[Cycles, Bits]:
        """Return the cycles in which the watched register `name` may change, and its bits from each on."""
        constants, columns = self.layout.state.constants, list[Bits]()
        while (bit_name := f"{name}[{len(columns)}]") in self._watched_positions or bit_name in constants:
            if bit_name in constants:
                columns.append(np.full((len(self._watched.cycles), 1), constants[bit_name], np.uint8))
            else:
                columns.append(self._watched.extract_bits([self._watched_positions[bit_name]]))
        return self._watched.cycles, np.hstack(columns)

    def find_high_cycles(self, *ports: str) -> Cycles:
        """Return the cycles in which all of the one-bit `ports` are high."""
        positions = [self.layout.ports.positions[f"{port}[0]"] for port in ports]
        is_high = self.ports.extract_bits(positions).all(axis=1)[:-1]
        return np.flatnonzero(np.repeat(is_high, np.diff(self.ports.cycles)))
