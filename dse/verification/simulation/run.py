"""Running operations on compiled RTL."""

import re
import struct
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from dse.rtl.source import Rtl
from dse.runtime import subprocesses
from dse.runtime.cache import create_temporary_directory
from dse.verification.simulation.build import SimulatorName, build_simulator, format_ports_header
from dse.verification.simulation.recording import RtlRecorder
from generators.core.top import build_core_signature
from models.ir.interface import CURVE_SELECT_BITS, CoreInterface, OperationRequest, get_curve_index

#: A long run is split into batches of at most this many cycles, to stay well within the tool timeout.
_BATCH_CYCLES = 200_000_000
_UNIT_PORTS = ("start", "a", "b", "done", "result")


class CoreResult(NamedTuple):
    verdict: bool
    #: Edges after the one that samples `start`, through the one that raises `verif_ready`.
    cycles: int
    #: The same, counted from the edge that accepts the hash.
    cycles_after_hash: int
    #: The value of each output port that is not zero.
    outputs: dict[str, int]


class UnitResult(NamedTuple):
    result: int
    #: Edges after the one that samples `start`, through the one that raises `done`.
    cycles: int


class ProtocolViolation(Exception):
    """The design violated its port protocol in operation number `index`. `rule` describes how."""

    def __init__(self, index: int, rule: str) -> None:
        super().__init__(index, rule)
        self.index, self.rule = index, rule

    def __str__(self) -> str:
        return f"operation {self.index}: {self.rule}"


def run_core(
    rtl: Rtl,
    interface: CoreInterface,
    requests: Sequence[OperationRequest],
    *,
    max_cycles: int,
    simulator: SimulatorName = "cxxrtl",
    stress_seed: int | None = None,
    jobs: int = 1,
    models: Sequence[Path] = (),
    recorder: RtlRecorder | None = None,
) -> list[CoreResult]:
    """Run `requests` back to back. Raise ProtocolViolation if the core violates its port protocol.

    With a `stress_seed`, inputs arrive late and in any order, `start` pulses while the core is busy,
    and resets abort operations. The cycle counts then include the stalls.
    """
    header = _format_core_header(rtl, interface, simulator)
    executable = build_simulator(rtl, "core_bench.cc", simulator, header, models)
    batch_size = (
        len(requests) if recorder else max(1, min(-(-len(requests) // jobs), _BATCH_CYCLES // max_cycles))
    )

    def run_batch(first_index: int) -> list[CoreResult]:
        arguments = ((stress_seed or 0) + first_index, max_cycles, int(stress_seed is not None))
        values, bits = _encode_stimulus(interface, requests[first_index : first_index + batch_size])
        response, _ = run_simulator(executable, values, bits, arguments, first_index, recorder=recorder)
        layout = "<Q?Q" + f"{_compute_slot_bytes(bits)}s" * len(interface.outputs)
        return [
            CoreResult(verdict, cycles, cycles_after_hash, _decode_nonzero_outputs(interface, outputs))
            for cycles, verdict, cycles_after_hash, *outputs in struct.iter_unpack(layout, response)
        ]

    with ThreadPoolExecutor(jobs) as pool:
        return list(chain.from_iterable(pool.map(run_batch, range(0, len(requests), batch_size))))


def probe_core(
    rtl: Rtl, interface: CoreInterface, requests: Sequence[OperationRequest], max_cycles: int, probes: str
) -> str:
    """Run `requests` on a core with secrets, and return the reports of probes.h as configured by `probes`."""
    executable = build_probed_simulator(rtl, interface, "core_bench.cc")
    return run_requests(executable, interface, requests, (0, max_cycles, 0), probes)[1]


def build_probed_simulator(
    rtl: Rtl, interface: CoreInterface, testbench: str, kept_wires: Sequence[str] = ()
) -> Path:
    """Return the executable of `testbench` on a core with secrets. It can read all state and `kept_wires`."""
    header = _format_core_header(rtl, interface, "cxxrtl")
    return build_simulator(rtl, testbench, "cxxrtl", header, kept_wires=kept_wires)


def run_requests(
    executable: Path,
    interface: CoreInterface,
    requests: Sequence[OperationRequest],
    arguments: Sequence[int],
    probes: str,
) -> tuple[bytes, str]:
    """Run a core's `executable` on `requests`, with `arguments` and `probes`. Return its response and log."""
    values, bits = _encode_stimulus(interface, requests)
    return run_simulator(executable, values, bits, arguments, probes=probes)


def run_unit(
    rtl: Rtl,
    operands: Sequence[tuple[int, int]],
    *,
    bits: int,
    interval: int | None,
    max_cycles: int,
    simulator: SimulatorName = "cxxrtl",
    models: Sequence[Path] = (),
    recorder: RtlRecorder | None = None,
) -> list[UnitResult]:
    """Run a multiplier or an inverter, whose operand ports have at most `bits` bits, on `operands`.

    An operation starts every `interval` edges, with random gaps. If `interval` is None, each operation
    starts after the previous one is done.
    """
    if not operands:
        return []
    executable = build_simulator(
        rtl, "unit_bench.cc", simulator, format_ports_header(rtl, _UNIT_PORTS), models
    )
    response, _ = run_simulator(
        executable, chain.from_iterable(operands), bits, (0, max_cycles, interval or 0), recorder=recorder
    )
    layout = f"<Q{len(response) // len(operands) - 8}s"
    return [
        UnitResult(int.from_bytes(result, "little"), cycles)
        for cycles, result in struct.iter_unpack(layout, response)
    ]


def encode_request(interface: CoreInterface, request: OperationRequest) -> list[int]:
    """Return the stimulus record of `request`: a header, and then the value of each input port.

    The header's low byte has the mode pins, and `curve_select` in its top bits. Its next byte has a bit for
    each input that is used.
    """
    port_values = request.port_values
    mode_mask = sum(1 << interface.modes.index(mode) for mode in request.modes)
    input_mask = sum(1 << index for index, name in enumerate(interface.inputs) if name in port_values)
    values = (
        interface.pack_port(name, port_values[name]) if name in port_values else 0
        for name in interface.inputs
    )
    return [input_mask << 8 | get_curve_index(request) << 8 - CURVE_SELECT_BITS | mode_mask, *values]


def run_simulator(
    executable: Path,
    values: Iterable[int],
    bits: int,
    arguments: Sequence[int],
    first_index: int = 0,
    probes: str = "",
    recorder: RtlRecorder | None = None,
) -> tuple[bytes, str]:
    """Run `executable` on a stimulus of `values`, of at most `bits` bits each. Return its response and log.

    A ProtocolViolation in the log is raised, with operations numbered from `first_index`.
    """
    slot_bytes = _compute_slot_bytes(bits)
    with create_temporary_directory() as directory:
        (directory / "stimulus").write_bytes(
            b"".join([value.to_bytes(slot_bytes, "little") for value in values])
        )
        (directory / "probes").write_text(probes)
        with recorder.attach_to_run(executable, directory) if recorder else nullcontext():
            log = subprocesses.run_tool(
                "simulation", [executable, str(slot_bytes), *map(str, arguments)], directory
            )
        if match := re.search(r"^violation (\d+) (.*)", log, re.MULTILINE):
            raise ProtocolViolation(first_index + int(match[1]), match[2])
        return (directory / "response").read_bytes(), log


def _format_core_header(rtl: Rtl, interface: CoreInterface, simulator: SimulatorName) -> str:
    groups = {"MODES": interface.modes, "INPUTS": interface.inputs, "OUTPUTS": interface.outputs}
    macros = [
        f"{group}(X) " + " ".join(f"X({index}, {name})" for index, name in enumerate(names))
        for group, names in groups.items()
    ]
    if interface.curve_count > 1:
        macros.append("WITH_CURVE_SELECT")
    if interface.has_secrets and simulator == "cxxrtl":
        macros.append("WITH_PROBES")
    return format_ports_header(rtl, build_core_signature(interface).members, macros)


def _encode_stimulus(interface: CoreInterface, requests: Iterable[OperationRequest]) -> tuple[list[int], int]:
    """Return the values of core_bench.cc's records for `requests`, and the width of the widest port."""
    port_widths = [sum(field_widths) for field_widths in interface.inputs.values()]
    records = (encode_request(interface, request) for request in requests)
    return [0, *(2**width - 1 for width in port_widths), *chain.from_iterable(records)], max(port_widths)


def _decode_nonzero_outputs(interface: CoreInterface, slots: Sequence[bytes]) -> dict[str, int]:
    values = (int.from_bytes(slot, "little") for slot in slots)
    return {name: value for name, value in zip(interface.outputs, values, strict=True) if value}


def _compute_slot_bytes(bits: int) -> int:
    return -(-bits // 64) * 8
