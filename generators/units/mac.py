"""The multiply-accumulate (MAC) unit, which executes the steps of `models.arithmetic.word_serial`."""

from collections.abc import Sequence
from enum import IntEnum
from itertools import accumulate
from typing import NamedTuple

from amaranth import Cat, Module, Mux, Signal, Value, signed
from amaranth.hdl import ShapeLike
from amaranth.lib import data, enum, wiring
from amaranth.lib.wiring import In, Out

from generators.lib.logic import add_control_register, add_data_register, add_wire, build_mux
from generators.lib.memories import Ram, Rom, add_rom
from generators.lib.naming import add_comment, define_sequential_enum, name_linear_form, name_value
from generators.lib.sequences import deduplicate
from models.arithmetic.word_serial import (
    AccumulatorMode,
    LeftOperandSelect,
    LimbFormat,
    MacStep,
    WordDestination,
)


class MacMode(NamedTuple):
    """One operation of the unit: its sequence of steps and, for a sum, the coefficient of each operand."""

    steps: tuple[MacStep, ...]
    coefficients: tuple[int, ...] = ()
    product_name: str = "product"

    @property
    def word_count(self) -> int:
        """The words of each operand and of the result. A smaller curve has fewer."""
        return sum(step.store == WordDestination.RESULT for step in self.steps)


def define_mac_mode_enum(modes: Sequence[MacMode]) -> enum.EnumType:
    """Return the shape of an index into `modes`, with a name for each."""
    names = [
        name_linear_form(mode.coefficients) if mode.coefficients else mode.product_name for mode in modes
    ]
    if len({mode.word_count for mode in modes}) > 1:
        names = [f"{name}_in_{mode.word_count}_words" for name, mode in zip(names, modes, strict=True)]
    return define_sequential_enum("mac_mode", names)


class MacUnit(wiring.Component):
    """The multiply-accumulate unit: Montgomery products and linear combinations of operands a, b, ...

    Each mode is a sequence of steps in a ROM. A step multiplies two words, and passes five pipeline stages.

    Ports:
        start, mode, tag: Start the operation `mode`. `tag` is returned on `result_tag`.
        x_index: Stage 0 requests this word of operand 0.
        y_index, y_operand: Stage 0 requests word `y_index` of operand `y_operand`.
        x, y: The requested words, in stage 1. Stage 2 multiplies them, and stage 3 accumulates.
        write, result, result_index: With `write` high in stage 4, `result` is word `result_index`.
        negative: The sign of the result, valid with its last word.

    Latency: step k of a mode is in stage s at 1 + k + s cycles after `start`. The next `start` may come while
    the last step is in stage 0.
    """

    def __init__(
        self,
        limb_format: LimbFormat,
        modes: Sequence[MacMode],
        tag_shape: ShapeLike,
        *,
        restarts_index: bool = False,
    ) -> None:
        """With `restarts_index`, each operation resets the result's word index, so no fault persists."""
        self._restarts_index = restarts_index
        self._limb_format, self._modes = limb_format, modes
        self._mode_enum = define_mac_mode_enum(modes)
        self._has_short_modes = any(mode.word_count < limb_format.count for mode in modes)
        self._operand_count = max(2, *(len(mode.coefficients) for mode in modes))
        #: The right factors of the steps that multiply by a word of Montgomery's quotient.
        self._constants = deduplicate(
            step.constant for mode in modes for step in mode.steps if step.x == LeftOperandSelect.QUOTIENT
        )
        super().__init__(
            {
                "start": In(1),
                "mode": In(self._mode_enum),
                "tag": In(tag_shape),
                "x_index": Out(range(limb_format.count)),
                "y_index": Out(range(limb_format.count)),
                "y_operand": Out(range(self._operand_count)),
                "x": In(limb_format.width),
                "y": In(limb_format.width),
                "write": Out(1),
                "result": Out(limb_format.width),
                "result_index": Out(range(limb_format.count)),
                "result_tag": Out(tag_shape),
                "negative": Out(1),
                "result_top_index": Out(range(limb_format.count)),
            }
        )

    def is_top_word(self, index: Value) -> Value:
        """Return whether `index` is that of the most significant word of the result in stage 4."""
        return index == (self.result_top_index if self._has_short_modes else self._limb_format.count - 1)

    def elaborate(self, platform: object) -> Module:
        m, width, word_count = Module(), self._limb_format.width, self._limb_format.count

        # Stage 0: fetch the step and request its operands.
        step, running = self._add_step_rom(m)
        quotient = self._add_quotient_ram(m, step, running)
        coefficient = self._select_coefficient(m, step.i)
        m.d.comb += [
            self.x_index.eq(step.i),
            quotient.address[0].eq(step.i),
            self.y_index.eq(step.j),
            self.y_operand.eq(Mux(step.left == LeftOperandSelect.COEFFICIENT, step.i, 1)),
        ]

        # The control pipeline, indexed by stage.
        steps, valid, tags = (
            [step],
            [running],
            [add_data_register(m, "stage0_tag", self.tag, self.start)],
        )
        for stage in range(1, 5):
            steps.append(add_data_register(m, f"stage{stage}", steps[-1]))
            valid.append(add_control_register(m, f"stage{stage}_valid", valid[-1]))
            tags.append(add_data_register(m, f"stage{stage}_tag", tags[-1]))

        # Stages 1 and 2: select the factors and multiply.
        product = self._add_multiplier(m, steps[1], quotient.data[0], coefficient)

        # Stage 3: accumulate. A column has at most two products a word, and a carry below one product.
        accumulator = Signal(signed(len(product) + (2 * word_count).bit_length()), reset_less=True)
        add_comment(
            accumulator, "Stage 3: the signed sum of the products in the current column, and the carry."
        )
        accumulator_mode = steps[3].accumulate
        feedback = Mux(
            accumulator_mode == AccumulatorMode.CLEAR,
            0,
            Mux(accumulator_mode == AccumulatorMode.CARRY, accumulator.shift_right(width), accumulator),
        )
        bypass = add_wire(m, "bypass", valid[3] & (accumulator_mode == AccumulatorMode.BYPASS))
        add_comment(bypass, "The low word of the product goes straight to the quotient RAM.")
        with m.If(valid[3] & ~bypass):
            m.d.sync += accumulator.eq(name_value("feedback", feedback) + product)

        # Stage 4: store the accumulator's low word in the quotient or the result.
        store_enable = add_wire(m, "store_enable", valid[4] & (steps[4].store != WordDestination.NONE))
        store_index = Signal(range(word_count))
        with m.If(store_enable):
            m.d.sync += store_index.eq(Mux(self.is_top_word(store_index), 0, store_index + 1))
        if self._restarts_index:
            with m.If(valid[3] & (accumulator_mode == AccumulatorMode.CLEAR)):
                m.d.sync += store_index.eq(0)
        m.d.comb += [
            quotient.write.eq(bypass | store_enable & (steps[4].store == WordDestination.QUOTIENT)),
            quotient.write_address.eq(Mux(bypass, steps[3].i, store_index)),
            quotient.write_data.eq(Mux(bypass, product[:width], accumulator[:width])),
            self.write.eq(valid[4] & (steps[4].store == WordDestination.RESULT)),
            self.result.eq(accumulator),
            self.result_index.eq(store_index),
            self.result_tag.eq(tags[4]),
            self.negative.eq(accumulator[-1]),
        ]
        if self._has_short_modes:
            m.d.comb += self.result_top_index.eq(steps[4].top_index)
        return m

    def _add_quotient_ram(self, m: Module, step: data.View, running: Value) -> wiring.Component:
        """Add and return a memory with the ports of a `Ram`. `step` is in stage 0 if `running` is high."""
        width, word_count = self._limb_format.width, self._limb_format.count
        m.submodules.quotient = quotient = Ram(
            width, word_count, read_port_count=1, description="The words of Montgomery's quotient."
        )
        return quotient

    def _add_step_rom(self, m: Module) -> tuple[data.View, Value]:
        """Return the step in stage 0 and its valid bit. In a quotient step, `j` indexes the constants."""
        word_count, sequences = self._limb_format.count, deduplicate(mode.steps for mode in self._modes)
        layout = data.StructLayout(
            {
                "left": _copy_enum("left", LeftOperandSelect),
                "i": range(max(word_count, self._operand_count)),
                "j": range(max(word_count, len(self._constants))),
                "accumulate": _copy_enum("accumulate", AccumulatorMode),
                "store": _copy_enum("store", WordDestination),
                "last": 1,
                **({"top_index": range(word_count)} if self._has_short_modes else {}),
            }
        )
        contents, comments = [], []
        for sequence in sequences:
            top_index = [MacMode(sequence).word_count - 1] * self._has_short_modes
            for number, (x, i, j, constant, entry, store) in enumerate(sequence, 1):
                j = self._constants.index(constant) if x == LeftOperandSelect.QUOTIENT else j
                values = map(int, (x, i, j, entry, store, number == len(sequence), *top_index))
                contents.append(layout.const(dict(zip(layout.members, values, strict=True))).as_bits())
            names = [
                name
                for name, mode in zip(self._mode_enum.__members__, self._modes, strict=True)
                if mode.steps == sequence
            ]
            first, *others = map(_describe_step, sequence)
            comments += [f"---- {', '.join(names)} ----\n{first}", *others]
        start_addresses = dict(zip(sequences, accumulate(map(len, sequences), initial=0), strict=False))

        running = Signal()
        next_address = Signal(range(len(contents) + 1), reset_less=True)
        start_address = build_mux(
            m, "start_address", self.mode, [start_addresses[mode.steps] for mode in self._modes]
        )
        address = add_wire(m, "address", Mux(self.start, start_address, next_address))
        description = "The steps of each mode. The unit's `stage0_*` wires are the fields of a word."
        rom_data = add_rom(m, "steps", Rom(contents, layout.size, description, comments), address)
        step = add_comment(
            add_wire(m, "stage0", rom_data, layout),
            "Stage 0: the step. `i` and `j` index the words of the left and the right factor.",
        )
        m.d.sync += running.eq(self.start | running & ~step.last)
        with m.If(self.start | running):
            m.d.sync += next_address.eq(address + 1)
        return step, running

    def _select_coefficient(self, m: Module, operand_index: Value) -> Value:
        """Return the current mode's coefficient of operand `operand_index`, or 0 if it has none."""
        current_mode = add_data_register(m, "current_mode", self.mode, self.start, self._mode_enum)
        by_operand = [
            [(*mode.coefficients[index:], 0)[0] for mode in self._modes]
            for index in range(self._operand_count)
        ]
        candidates = [
            build_mux(m, f"operand{index}_coefficient", current_mode, by_mode)
            for index, by_mode in enumerate(by_operand)
        ]
        add_comment(candidates[0], "The coefficients of the operands, in two's complement.")
        return build_mux(m, "coefficient", operand_index, candidates)

    def _add_multiplier(self, m: Module, step: data.View, quotient_word: Value, coefficient: Value) -> Value:
        """Return the product, in stage 3, of the factors that `step` selects in stage 1."""
        width = self._limb_format.width

        def sign_extend(word: Value, index: Value) -> Value:
            """Only the most significant word of a number is signed."""
            top_index = step.top_index if self._has_short_modes else self._limb_format.count - 1
            return Cat(word, word[-1] & (index == top_index)).as_signed()

        candidates = [
            0,
            sign_extend(self.x, step.i),
            quotient_word,
            add_data_register(m, "stage1_coefficient", coefficient),
        ]
        constant = build_mux(m, "constant", step.j, self._constants)
        add_comment(constant, "The right factor of a quotient step, which is derived from the modulus.")
        left = add_wire(
            m, "next_left", build_mux(m, "selected_left", step.left, candidates), signed(width + 1)
        )
        # A step that multiplies by zero reads a constant, so that no uninitialised word reaches the product.
        right = Mux(
            (step.left == LeftOperandSelect.OPERAND) | (step.left == LeftOperandSelect.COEFFICIENT),
            sign_extend(self.y, step.j),
            constant,
        )
        product = add_data_register(m, "stage2_left_factor", left) * add_data_register(
            m, "stage2_right_factor", right
        )
        return add_data_register(
            m, "stage3_product", add_wire(m, "next_product", product, signed(2 * width + 1))
        )


def _copy_enum(name: str, source: type[IntEnum]) -> enum.EnumType:
    return define_sequential_enum(name, [member.name for member in source])


def _describe_step(step: MacStep) -> str:
    product = {
        LeftOperandSelect.ZERO: "0",
        LeftOperandSelect.OPERAND: f"a[{step.i}] * b[{step.j}]",
        LeftOperandSelect.QUOTIENT: f"quotient[{step.i}] * {step.constant:#x}",
        LeftOperandSelect.COEFFICIENT: f"coefficient[{step.i}] * {chr(ord('a') + step.i)}[{step.j}]",
    }[step.x]
    update = {
        AccumulatorMode.ADD: f"accumulator += {product}",
        AccumulatorMode.CARRY: f"accumulator = carry + {product}",
        AccumulatorMode.CLEAR: f"accumulator = {product}",
        AccumulatorMode.BYPASS: f"quotient[{step.i}] = {product}",
    }[step.accumulator_mode]
    return f"{update}; store a word of the {step.store.name.lower()}" if step.store else update
