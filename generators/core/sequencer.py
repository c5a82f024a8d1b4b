"""The microcode sequencer: the ROM, the branch logic and the loop counter."""

import inspect
from collections.abc import Iterable
from functools import partial
from typing import assert_never

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import data, enum, wiring
from amaranth.lib.wiring import In, Out

from generators.core.control_store import (
    ControlStore,
    IndirectValue,
    KeyCacheOffset,
    LoopCount,
    ModeSelection,
)
from generators.core.fault_monitor import add_sequencer_monitor
from generators.lib.logic import add_wire, build_mux, build_one_hot_mux
from generators.lib.memories import add_rom
from generators.lib.naming import add_comment, define_member, name_value
from generators.units.key_cache import KEY_CACHE_ACTIONS
from generators.units.recoders import build_digit_layout
from models.compiler.machine import FunctionalUnit
from models.ir import conditions
from models.ir.conditions import Condition
from models.ir.interface import CURVE_SELECT_BITS
from models.ir.operands import Flag, Operand, TableLookup
from models.ir.ops import LoadLoopCounter

_HASH_PORT = "msg_hash"
_CURVE_PORTS_DESCRIPTION = """Ports for several curves:
    curve_select, curve: The curve's index, which is sampled with `start` and then held.
    input_too_large: For each input, whether a number exceeds that curve's width. If it is high
        when the input is accepted, the verdict is a reject."""


class Sequencer(wiring.Component):
    """Runs the microcode from `start` to a verdict.

    An instruction issues its commands in its first cycle, idles, and selects its successor in its last cycle.
    It holds both successors, so a branch takes no extra cycle. A wait is a branch to the same instruction.

    Ports, of which those that the program does not use are absent:
        start, modes: Start an operation with these mode pins. `start` is ignored during an operation.
        start_accepted: High in the cycle in which `start` takes effect.
        input_valid, input_accept: The handshake, with one port for each input of the core.
        hash_wait: High while the program is stalled on `msg_hash`.
        flags, divider_idle, key_slot_valid, digit<i>: The branch conditions. A digit also indexes tables.
        <unit>_command: For each unit, `valid`, the `mode`, and the numbers of the `sources` and the `target`.
        recoder_prepare, recoder_step, key_cache_action: Strobes for the recoders and the key cache.
        ready, result: The verdict, held until the next operation starts.

    Latency: a command is combinational in the cycle of issue. `input_accept` and the strobes take 1 cycle.
    """

    def __init__(self, store: ControlStore) -> None:
        self._store, self._encoding, microcode = store, store.encoding, store.encoding.microcode
        self._interface = microcode.program.interface
        input_bits = data.StructLayout(dict.fromkeys(self._interface.inputs, 1))
        digits = {
            f"digit{index}": In(build_digit_layout(recoding))
            for index, recoding in enumerate(microcode.program.recodings)
        }
        commands = {
            f"{unit.name}_command": Out(self._encoding.build_command_layout(unit))
            for unit in self._encoding.units
        }
        self._has_curves = self._interface.curve_count > 1
        if self._has_curves:
            self.__doc__ = f"{inspect.cleandoc(Sequencer.__doc__ or '')}\n\n{_CURVE_PORTS_DESCRIPTION}"
        scripts = data.StructLayout({script.name: 1 for script in microcode.list_generator_scripts()})
        super().__init__(
            {
                "start": In(1),
                "curve_select": In(CURVE_SELECT_BITS * self._has_curves),
                "curve": Out(CURVE_SELECT_BITS * self._has_curves),
                "input_too_large": In(input_bits),
                "modes": In(data.StructLayout(dict.fromkeys(self._interface.modes, 1))),
                "input_valid": In(input_bits),
                "flags": In(microcode.flag_count),
                "divider_idle": In(1),
                "generator_idle": In(1),
                "key_slot_valid": In(1),
                **digits,
                **commands,
                "input_accept": Out(input_bits),
                "recoder_prepare": Out(len(digits)),
                "recoder_step": Out(len(digits)),
                "key_cache_action": Out(KEY_CACHE_ACTIONS),
                "generator_command": Out(scripts),
                "output_blocked": Out(1),
                "start_accepted": Out(1),
                "hash_wait": Out(1),
                "ready": Out(1),
                "result": Out(1),
            }
        )
        max_loop_count = max(
            (op.initial_value for op in microcode.iterate_unit_ops(None) if isinstance(op, LoadLoopCounter)),
            default=0,
        )
        self._loop_counter = Signal(range(max_loop_count + 1), name="loop_counter", reset_less=True)
        self._current_modes = Signal.like(self.modes, name="current_modes", reset_less=True)
        self._request_pending = Signal(name="request_pending")
        self._mask_bits: dict[conditions.CounterBitSet, Value] = {}

    def get_command(self, unit: FunctionalUnit) -> data.View:
        return getattr(self, f"{unit.name}_command")

    def get_digit(self, recoder_index: int) -> data.View:
        return getattr(self, f"digit{recoder_index}")

    def elaborate(self, platform: object) -> Module:
        m, store = Module(), self._store

        # Fetch: the ROM's output register is the instruction register.
        running = Signal()
        last_cycle = Signal()
        next_address = Signal(range(len(self._encoding.microcode.instructions)))
        fetch_enable = name_value("fetch_enable", last_cycle | ~running)
        rom_data = add_rom(m, "microcode", store.create_rom(), next_address, fetch_enable)
        word = add_comment(
            add_wire(m, "word", rom_data, store.layout),
            "The fields of the current instruction. An `if_*` bit selects the condition of a branch.",
        )
        elapsed_cycles = add_comment(
            Signal.like(word.idle_cycles, name="elapsed_cycles", reset_less=True),
            "The cycles since the current instruction issued its commands.",
        )
        first_cycle = add_wire(m, "first_cycle", running & (elapsed_cycles == 0))
        if self._has_curves:
            self._add_mask_table(m)
        branches = (
            (store.get_condition_bit(word, condition), self._evaluate_condition(condition))
            for condition in store.conditions
        )
        branch_taken = add_wire(m, "branch_taken", build_one_hot_mux(branches))
        m.d.comb += [
            last_cycle.eq(running & (elapsed_cycles == word.idle_cycles)),
            next_address.eq(Mux(running, Mux(branch_taken, word.branch_target, word.fallthrough), 0)),
        ]
        m.d.sync += elapsed_cycles.eq(Mux(fetch_enable, 0, elapsed_cycles + 1))

        # Start and halt.
        busy = self._add_reset_zeroization(m, running) if self._interface.has_secrets else running
        m.d.comb += self.start_accepted.eq(self.start & ~busy)
        active_bits = [running] if busy is running else [running, busy]
        with m.If(self.start_accepted):
            m.d.sync += [*(bit.eq(1) for bit in active_bits), self._current_modes.eq(self.modes)]
            m.d.sync += [self.ready.eq(0), self.result.eq(0)]
        verdict = word.verdict & ~self._add_curve_registers(m) if self._has_curves else word.verdict
        with m.If(last_cycle & word.halt):
            m.d.sync += [*(bit.eq(0) for bit in active_bits), self.ready.eq(1), self.result.eq(verdict)]

        if store.has_parity:
            output_blocked = add_sequencer_monitor(
                m,
                word=word,
                is_running=running,
                is_busy=busy,
                start_accepted=self.start_accepted,
                is_rejecting=last_cycle & (word.halt & ~verdict),
                sampled_pins=Cat(self.modes, self.curve_select),
                held_pins=Cat(self._current_modes, self.curve),
            )
            m.d.comb += self.output_blocked.eq(output_blocked)

        # The loop counter.
        with m.If(last_cycle & store.get_condition_bit(word, conditions.LoopContinues())):
            m.d.sync += self._loop_counter.eq(self._loop_counter - 1)
        loop_count = self._decode_field(m, word, "loop_count")
        with m.If(first_cycle & store.get_field(word, "loop_count").any()):
            m.d.sync += self._loop_counter.eq(loop_count)

        self._drive_strobes(m, word, first_cycle)
        with m.If(
            last_cycle & store.get_condition_bit(word, conditions.InputValid(_HASH_PORT)) & ~branch_taken
        ):
            m.d.sync += self.hash_wait.eq(1)
        with m.If(self.input_accept[_HASH_PORT]):
            m.d.sync += self.hash_wait.eq(0)
        self._drive_commands(m, word, first_cycle)
        return m

    def _add_mask_table(self, m: Module) -> None:
        """Look up the masks of all exponents in one table, which a simulator turns into a memory.

        Several curves have dozens of masks. With a decoder for each, a core simulates several times slower.
        """
        masks = [each for each in self._store.conditions if isinstance(each, conditions.CounterBitSet)]
        rows = [
            Const(sum((each.mask >> count & 1) << index for index, each in enumerate(masks)), len(masks))
            for count in range(max((each.mask.bit_length() for each in masks), default=0) + 1)
        ]
        bits = add_comment(
            build_mux(m, "mask_bits", self._loop_counter, rows),
            "Bit i is high in the iterations of the loop in which the condition `mask<i>_bit` holds.",
        )
        self._mask_bits = dict(zip(masks, bits, strict=True))

    def _add_curve_registers(self, m: Module) -> Signal:
        """Hold `curve`. Return a register that is high once the operation has taken too large a number."""
        saw_too_large = Signal(name="saw_too_large")
        with m.If((self.input_accept.as_value() & self.input_too_large.as_value()).any()):
            m.d.sync += saw_too_large.eq(1)
        with m.If(self.start_accepted):
            m.d.sync += [self.curve.eq(self.curve_select), saw_too_large.eq(0)]
        return saw_too_large

    def _add_reset_zeroization(self, m: Module, running: Signal) -> Signal:
        """Run the zeroization microcode after reset. Return a register that is high during an operation.

        An operation that starts meanwhile waits for the full length of the zeroization, so its time is fixed.
        """
        zeroization_cycles = self._encoding.microcode.zeroization_cycles
        busy = add_comment(
            Signal(name="busy"), "High during an operation. `running` also covers zeroization."
        )
        after_reset = Signal(init=1)
        start_delay = Signal(range(zeroization_cycles + 1))
        add_comment(
            start_delay, "Each operation waits for the length of a zeroization, so its time is fixed."
        )
        m.d.sync += [after_reset.eq(0), start_delay.eq(start_delay - start_delay.any())]
        with m.If(after_reset):
            m.d.sync += running.eq(1)
        with m.If(self.start_accepted):
            m.d.sync += start_delay.eq(zeroization_cycles)
        m.d.comb += self._request_pending.eq(busy & ~start_delay.any())
        return busy

    def _drive_strobes(self, m: Module, word: data.View, first_cycle: Value) -> None:
        def register_strobes(port: Value, fields: Iterable[str]) -> None:
            bits = Cat(first_cycle & self._store.get_field(word, field) for field in fields)
            m.d.sync += port.eq(bits)

        recoders = range(len(self.recoder_step))
        register_strobes(self.input_accept, (f"accept_{name}" for name in self._interface.inputs))
        register_strobes(self.recoder_prepare, (f"prepare_recoder{index}" for index in recoders))
        register_strobes(self.recoder_step, (f"step_recoder{index}" for index in recoders))
        register_strobes(self.key_cache_action, (f"key_cache_{name}" for name in KEY_CACHE_ACTIONS.members))
        scripts = self.generator_command.shape().members
        register_strobes(self.generator_command, (f"generator_{name}" for name in scripts))

    def _drive_commands(self, m: Module, word: data.View, first_cycle: Value) -> None:
        for unit in self._encoding.units:
            command, name = self.get_command(unit), unit.name
            mode_enum = command.shape()["mode"].shape
            m.d.comb += [
                command.valid.eq(first_cycle & word[f"{name}_valid"]),
                command.target.eq(
                    self._decode_address(m, word, f"{name}_target", self._encoding.target_enum)
                ),
                command.mode.eq(self._decode_field(m, word, f"{name}_mode", mode_enum)),
            ]
            for port, source in enumerate(command.sources):
                m.d.comb += source.eq(
                    self._decode_address(m, word, f"{name}_source{port}", self._encoding.source_enum)
                )

    def _decode_field(
        self, m: Module, word: data.View, name: str, shape: enum.EnumType | None = None
    ) -> Value:
        return self._store.decode_field(
            m, word, name, partial(self._evaluate_indirect_value, m, shape), shape
        )

    def _decode_address(self, m: Module, word: data.View, name: str, shape: enum.EnumType) -> Value:
        """Return the source or target number in field `name` of `word`, plus its key cache offset if any."""
        base = self._decode_field(m, word, name, shape)
        if f"{name}_offset" not in self._store.layout.members:
            return base
        return base + self._decode_field(m, word, f"{name}_offset")

    def _evaluate_indirect_value(
        self, m: Module, shape: enum.EnumType | None, value: IndirectValue
    ) -> Value | int:
        match value:
            case LoopCount(count):
                return count
            case ModeSelection(selector, default, alternative):
                modes = (define_member(shape, number) for number in (alternative, default))
                return Mux(self._evaluate_condition(selector), *modes)
            case KeyCacheOffset(stride, recoder):
                if recoder is not None:
                    return self.get_digit(recoder).entry
                return name_value("counter_offset", stride * self._loop_counter)
            case TableLookup():
                return self._select_table_source(m, value)
            case _:
                assert_never(value)

    def _select_table_source(self, m: Module, table: TableLookup) -> Value:
        """Return the source number of the entry of `table` that its recoder's digit selects."""
        encoding, index = self._encoding, self.get_digit(table.recoder).entry

        def define_source(source: Operand) -> Const:
            return define_member(encoding.source_enum, encoding.encode_source(source))

        if table in encoding.constant_tables:
            assert table.stride in (0, 2 ** len(index))
            return define_source(table) + (Cat(index, self._loop_counter) if table.stride else index)
        return build_mux(m, "table_source", index, list(map(define_source, table.entries)))

    def _evaluate_condition(self, condition: Condition) -> Value:
        match condition:
            case Flag(index):
                return self.flags[index]
            case conditions.InputValid(name):
                return self.input_valid[name]
            case conditions.DigitNonzero(recoder):
                return self.get_digit(recoder).nonzero
            case conditions.DigitNegative(recoder):
                return self.get_digit(recoder).negative
            case conditions.CounterBitSet() if condition in self._mask_bits:
                return self._mask_bits[condition]
            case conditions.CounterBitSet(mask):
                bit = Const(mask, 2 ** len(self._loop_counter)).bit_select(self._loop_counter, 1)
                comment = "The iterations of the loop in which this condition holds."
                return name_value(self._store.condition_names[condition], bit, comment)
            case conditions.LoopContinues():
                return self._loop_counter.any()
            case conditions.ModePinHigh(name):
                return self._current_modes[name]
            case conditions.CurveSelected(curve_index):
                return self.curve == curve_index
            case conditions.OperationStarted():
                return self._request_pending
            case conditions.KeySlotValid():
                return self.key_slot_valid
            case conditions.DividerIdle():
                return self.divider_idle
            case conditions.GeneratorIdle():
                return self.generator_idle
            case _:
                assert_never(condition)
