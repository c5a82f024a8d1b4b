"""The registers behind a core's output ports and, with `core.verify_after_sign`, their guards."""

from collections.abc import Mapping
from itertools import combinations
from typing import NamedTuple

from amaranth import Cat, Module, Mux, Signal, Value

from generators.core.control_store import ControlStore
from generators.core.encoding import name_location
from generators.core.sequencer import Sequencer
from generators.lib.logic import add_wire, reduce_tree, split_limbs
from generators.lib.naming import add_comment, name_value
from models.ir.operands import Destination, InputSlice, OutputSlice, UnitRegister


class OutputRegisters(NamedTuple):
    #: High while the operation has succeeded and the outputs are driven.
    is_released: Value
    #: For each number on an output, one enable for each word.
    write_enables: dict[Destination, Value]
    #: The contents that the program reads back.
    readbacks: dict[InputSlice, Value]


def add_output_registers(
    m: Module, store: ControlStore, sequencer: Sequencer, outputs: Mapping[OutputSlice, Value], data: Value
) -> OutputRegisters:
    """Drive each of `outputs` from a register that takes words from `data`, and that each start clears.

    If `store` has parity, each word can be written once in an operation, so that a misdirected write cannot
    replace a value that the program has checked. A reject or a detected fault then clears the registers.
    """
    registers: dict[OutputSlice, Signal] = {}
    write_enables: dict[Destination, Value] = {}
    locks_by_port: dict[str, list[Signal]] = {}
    for location, output in outputs.items():
        name = name_location(location, store.encoding.microcode.program)
        registers[location] = register = Signal(len(output), name=f"held_{name}")
        words = split_limbs(register, len(data))
        write_enables[location] = enables = Signal(len(words), name=f"load_{name}")
        allowed_enables: Value = enables
        clear: Value = sequencer.start_accepted
        if store.has_parity:
            lock = add_comment(Signal(len(words), name=f"written_{name}"), "The words that are final.")
            m.d.sync += lock.eq(Mux(sequencer.start_accepted, 0, lock | enables))
            locks_by_port.setdefault(location.name, []).append(lock)
            allowed_enables = name_value(f"write_enable_{name}", enables & ~lock)
            clear = name_value("clear_outputs", clear | sequencer.output_blocked)
        for word, enable in zip(words, allowed_enables, strict=True):
            with m.If(enable):
                m.d.sync += word.eq(data)
        with m.If(clear):
            m.d.sync += register.eq(0)

    is_released: Value = sequencer.result
    is_driven: dict[str, Value] = dict.fromkeys((location.name for location in outputs), is_released)
    if store.has_parity:
        # Each port has two numbers, and so two locks or more. No single bit can mark it as unwritten.
        is_written = {
            port: add_wire(m, f"{port}_written", Cat(locks).any()) for port, locks in locks_by_port.items()
        }
        conflict = reduce_tree(
            Value.__or__, [first & second for first, second in combinations(is_written.values(), 2)]
        )
        is_released = add_comment(
            add_wire(
                m, "released", sequencer.result & sequencer.ready & ~sequencer.output_blocked & ~conflict
            ),
            "Success, with no parity error and no write to the output of another operation.",
        )
        is_driven = {
            port: add_wire(m, f"drive_{port}", is_released & bit) for port, bit in is_written.items()
        }
    for location, output in outputs.items():
        m.d.comb += output.eq(Mux(is_driven[location.name], registers[location], 0))
    readbacks: dict[InputSlice, Value] = {
        source: registers[OutputSlice(source.name, source.part)][: source.width]
        for source in store.encoding.ports
        if isinstance(source, UnitRegister) and source.is_output
    }
    return OutputRegisters(is_released, write_enables, readbacks)
