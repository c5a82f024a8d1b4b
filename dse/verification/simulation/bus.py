"""Operations as scripts of bus transfers, and the check of a bus wrapper against them."""

import struct
from collections.abc import Iterator, Sequence
from enum import IntEnum
from functools import partial
from itertools import batched
from typing import NamedTuple

from dse.rtl.source import Rtl
from dse.verification.simulation.build import SimulatorName, build_simulator, format_ports_header
from dse.verification.simulation.recording import RtlRecorder
from dse.verification.simulation.run import ProtocolViolation, run_simulator
from dse.verification.vectors.bus_cases import BusCase
from generators.bus.register_map import (
    ACCEPT,
    CORE_ID,
    NO_VERDICT,
    PORT_REGISTERS,
    REJECT,
    VERSION,
    WORD_BITS,
    WORD_BYTES,
    RegisterConfig,
    build_register_map,
)
from generators.bus.wrapper import build_bus_signature
from generators.plan.core_plan import CorePlan
from models.ir.interface import get_curve_index
from models.programs.operations import MSG_HASH, get_output_port


class BusAction(IntEnum):
    READ = 0
    WRITE = 1
    AWAIT_IRQ = 2
    DELAY = 3


class BusTransfer(NamedTuple):
    """One step of a script. `data` is the word to write, the word that a read must return, or a delay."""

    action: BusAction
    offset: int = 0
    data: int = 0
    expects_error: bool = False


def generate_bus_script(config: RegisterConfig, case: BusCase) -> Iterator[BusTransfer]:
    """Yield the transfers that run `case` and check its result.

    They also check that inputs read back as 0, and that a write during the operation gets an error response.
    """
    registers, (vector, message, abort_delay) = build_register_map(config), case
    request = vector.inputs
    assert request

    def access(
        action: BusAction, name: str, value: int = 0, expects_error: bool = False
    ) -> Iterator[BusTransfer]:
        for index in range(registers[name].words):
            word = value >> WORD_BITS * index & 2**WORD_BITS - 1
            yield BusTransfer(action, registers[name].offset + WORD_BYTES * index, word, expects_error)

    read, write = partial(access, BusAction.READ), partial(access, BusAction.WRITE)
    fields = dict.fromkeys(["START", *map(str.upper, request.modes), *["MESSAGE"] * (message is not None)], 1)
    fields["CURVE"] = get_curve_index(request)
    command = sum(fields.get(field.name, 0) << field.low for field in registers["COMMAND"].fields)

    def start_operation() -> Iterator[BusTransfer]:
        for port, values in request.port_values.items():
            for name, value in zip(PORT_REGISTERS[port], values, strict=True):
                # With a message, the core must not use HASH.
                yield from write(name, value ^ (port == MSG_HASH and message is not None))
                yield BusTransfer(BusAction.READ, registers[name].offset, 0)
        yield from read("VERDICT", NO_VERDICT)
        yield from write("COMMAND", command)
        yield BusTransfer(BusAction.WRITE, registers["HASH"].offset, 0x1234_5678, expects_error=True)
        for word in batched(message or b"", WORD_BYTES, strict=False):
            if len(word) == WORD_BYTES:
                yield from write("MESSAGE_DATA", int.from_bytes(word, "little"))

    yield from write("IRQ_ENABLE", 1)
    if abort_delay is not None:
        for name, value in (("ID", CORE_ID), ("VERSION", VERSION), ("FINGERPRINT", config.fingerprint)):
            yield from read(name, value)
        yield from start_operation()
        yield BusTransfer(BusAction.DELAY, data=abort_delay)
        yield from write("ABORT", 1)
        yield from write("COMMAND", command, expects_error=True)
        yield BusTransfer(BusAction.DELAY, data=config.abort_cycles)
        yield from read("STATUS", 1 << registers["STATUS"].get_field("REFUSED").low)
        yield from (*read("VERDICT", NO_VERDICT), *read("IRQ_PENDING", 0))
    yield from start_operation()
    if message is not None:
        tail = message[len(message) - len(message) % WORD_BYTES :]
        count = len(tail) << registers["MESSAGE_END"].get_field("COUNT").low
        yield from write("MESSAGE_END", count | int.from_bytes(tail, "little"))
    if config.hash_config:
        yield from write("MESSAGE_DATA", expects_error=True)
    yield BusTransfer(BusAction.AWAIT_IRQ)
    yield from read("VERDICT", ACCEPT if vector.valid else REJECT)
    if config.hash_config:
        yield from read("DIGEST", 0 if message is None else request.port_values[MSG_HASH][0])
    if output_port := get_output_port(request):
        for name, value in zip(
            PORT_REGISTERS[output_port], vector.output if vector.valid else (0, 0), strict=True
        ):
            yield from read(name, value)


def check_bus_wrapper(
    rtl: Rtl,
    plan: CorePlan,
    config: RegisterConfig,
    bus: str,
    cases: Sequence[BusCase],
    simulator: SimulatorName,
    recorder: RtlRecorder | None = None,
) -> list[str]:
    """Run `cases` on the `bus` wrapper in `rtl`. Return the failure messages."""
    steps = [(case.vector.name, transfer) for case in cases for transfer in generate_bus_script(config, case)]
    header = format_ports_header(rtl, build_bus_signature(bus).members, [get_bus_macro(bus)])
    executable = build_simulator(rtl, "bus_bench.cc", simulator, header)
    values = [value for _, transfer in steps for value in transfer[:3]]
    try:
        response, _ = run_simulator(executable, values, WORD_BITS, (0, plan.cycles_worst), recorder=recorder)
    except ProtocolViolation as violation:
        return [f"{steps[violation.index][0]}, over the bus: {violation.rule}"]
    failures = []
    for (name, transfer), (has_error, data) in zip(steps, struct.iter_unpack("<QI", response), strict=True):
        subject = f"{name}, over the bus: a {transfer.action.name.lower()} at {transfer.offset:#x}"
        if has_error != transfer.expects_error:
            failures.append(f"{subject} gets {'an' if has_error else 'no'} error response")
        elif transfer.action == BusAction.READ and data != transfer.data:
            failures.append(f"{subject} gives {data:#x}, not {transfer.data:#x}")
    return failures


def get_bus_macro(bus: str) -> str:
    """Return the macro that selects `bus` in bus_manager.h."""
    return f"BUS_{bus.upper().replace('-', '_')}"
