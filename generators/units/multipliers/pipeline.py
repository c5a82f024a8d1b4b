"""The pipeline of a full-width multiplier: its control signals, its registers and its common stages."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import data, enum

from generators.lib.logic import add_control_register, add_data_register, build_mux, split_limbs
from generators.lib.multi_operand import Row, build_scaled_rows, compress_rows, compute_scaling_bias, total
from generators.lib.naming import define_sequential_enum, name_value
from generators.options import MultiplierOptions
from generators.units.multipliers.tiles import multiply_tiles
from generators.units.reduction import estimate_barrett_quotient, multiply_by_constant, reduce_partially
from models.arithmetic.barrett import BarrettReduction
from models.arithmetic.folding import FoldingReduction
from models.arithmetic.signed_digits import recode_signed_digits

#: Independent sums in the same pipeline stage, each as its rows.
type ParallelSums = Sequence[Sequence[Row]]


@dataclass(frozen=True)
class PipelineSpec:
    """The parameters that a pipeline depends on. Each is the `Multiplier` member of the same name."""

    modulus: int
    addends: tuple[int, ...]
    interval: int
    round_count: int
    enabled_cuts: frozenset[str]
    limb_widths: tuple[int, int]
    basic_options: MultiplierOptions
    squares: bool
    is_gated: bool


def define_addend_enum(addends: Sequence[int]) -> enum.EnumType:
    """Return the shape of an index into the coefficients `addends`, with a name for each."""
    return define_sequential_enum("addend", [f"{'minus' if k < 0 else 'plus'}_{abs(k)}c" for k in addends])


class PipelineInputs(NamedTuple):
    """The input ports of a `MultiplierUnit`. They are valid only while `start` is high."""

    start: Value
    a: Value
    b: Value
    c: Value
    mode: Value
    tag: Value


class Pipeline:
    """Builds a multiplier's stages in order, and holds the control signals of the stage being built.

    An operation is `spec.round_count` rounds of steps, with one step in each cycle. `valid` is high while a
    step is in the current stage, and `round` and `step` are its indices. Each enabled cut, and each call of
    `advance_stage`, adds one cycle of latency and replaces these signals with delayed copies.
    """

    def __init__(
        self,
        m: Module,
        spec: PipelineSpec,
        inputs: PipelineInputs,
        allocate_register: Callable[[str, int], Value],
    ) -> None:
        self._m, self._spec, self.inputs = m, spec, inputs
        #: Returns a wide register, from the unit's `RegisterPool` if it has one.
        self.allocate_register = allocate_register
        self._stage_prefix = ""
        self._step_count = spec.interval // spec.round_count
        self.step: Value = Signal(range(self._step_count), name="step", reset_less=True)
        self.round: Value = Signal(range(spec.round_count), name="round", reset_less=True)
        self.valid: Value = Signal(name="running")
        with m.If(inputs.start):
            m.d.sync += [self.valid.eq(1), self.step.eq(0), self.round.eq(0)]
        with m.Elif(self.last):
            m.d.sync += self.valid.eq(0)
        with m.Elif(self.valid):
            next_step, next_round = self.next_indices
            m.d.sync += [self.step.eq(next_step), self.round.eq(next_round)]
        # `c`, `mode` and `tag`, valid while the operation's last step is in the current stage.
        layout = data.StructLayout(
            {"c": len(inputs.c), "mode": define_addend_enum(spec.addends), "tag": len(inputs.tag)}
        )
        sideband = Cat(inputs.c, inputs.mode, inputs.tag)
        self._sideband = add_data_register(m, "sideband", sideband, inputs.start, layout)
        # A sideband register holds its value for `interval` cycles, so it serves that many stages.
        self._sideband_slack = 0

    @property
    def ends_round(self) -> Value:
        """High while the last step of a round is in the current stage."""
        return name_value(f"{self._stage_prefix}last_step", self.valid & (self.step == self._step_count - 1))

    @property
    def last(self) -> Value:
        """High while the last step of the operation is in the current stage."""
        round_count = self._spec.round_count
        if round_count == 1:
            return self.ends_round
        return name_value(
            f"{self._stage_prefix}last_round_ends", self.ends_round & (self.round == round_count - 1)
        )

    @property
    def next_indices(self) -> tuple[Value, Value]:
        """The values of `step` and `round` for the next step."""
        if self._spec.round_count == 1:
            return self.step + 1, self.round
        wraps = self.step == self._step_count - 1
        return Mux(wraps, 0, self.step + 1)[: len(self.step)], (self.round + wraps)[: len(self.round)]

    @property
    def tag(self) -> Value:
        """The operation's tag, valid while `last` is high."""
        return self._sideband.tag

    def advance_stage(self, name: str) -> None:
        """Start the next stage: delay the control signals through registers with the prefix `name`."""
        m = self._m
        if not self._sideband_slack:
            self._sideband = add_data_register(m, f"{name}_sideband", self._sideband, self.last)
            self._sideband_slack = self._spec.interval
        self._sideband_slack -= 1
        self._stage_prefix = f"{name}_"
        self.valid = add_control_register(m, f"{name}_valid", self.valid)
        self.step = add_data_register(m, f"{name}_step", self.step)
        self.round = add_data_register(m, f"{name}_round", self.round)

    def cut(self, name: str, rows: Sequence[Row], max_rows: int | None = None, width: int = 0) -> list[Row]:
        """If `name` is an enabled cut, register `rows` and start the next stage. Otherwise return `rows`.

        With `max_rows`, the rows are first compressed to that many carry-save operands mod 2^`width`.
        """
        return self._cut_sums(name, [rows], max_rows, width)[0]

    def _cut_sums(
        self, name: str, sums: ParallelSums, max_rows: int | None = None, width: int = 0
    ) -> list[list[Row]]:
        """Apply one `cut` to all of `sums`."""
        if name not in self._spec.enabled_cuts:
            return [list(rows) for rows in sums]
        enable = self.valid if self._spec.is_gated else None
        self.advance_stage(name)
        prefixes = [f"{name}{index}" for index in range(len(sums))] if len(sums) > 1 else [name]
        if max_rows:
            sums = [
                compress_rows(self._m, prefix, rows, max_rows, width)
                for prefix, rows in zip(prefixes, sums, strict=True)
            ]
        return [
            [
                Row(add_data_register(self._m, f"{prefix}_row{i}", row.bits, enable), row.shift)
                for i, row in enumerate(rows)
            ]
            for prefix, rows in zip(prefixes, sums, strict=True)
        ]

    def add_and_cut(self, name: str, sums: ParallelSums, width: int) -> list[list[Row]]:
        """Return each of `sums` as one row mod 2^`width`, registered if `name` is an enabled cut."""
        return self._cut_sums(name, [[Row(total(self._m, name, rows, width))] for rows in sums])

    def partial_product(self, a: Value, b: Value, order: Sequence[tuple[int, int]]) -> list[Row]:
        """Return rows whose sum is limb i of `a` times limb j of `b`, where (i, j) = `order[step]`."""
        m, factors = self._m, []
        for side, (name, operand) in enumerate((("a", a), ("b", b))):
            index = build_mux(m, f"{name}_index", self.step, [pair[side] for pair in order])
            operand_limbs = split_limbs(operand, self._spec.limb_widths[side])
            factors.append(build_mux(m, f"{name}_limb", index, operand_limbs))
        return self.multiply_pairs([factors])[0]

    def multiply_pairs(self, pairs: Sequence[Sequence[Value]]) -> list[list[Row]]:
        """Return the product of each of `pairs` as rows, with one basic multiplier for each pair.

        The products pass the cuts `limbs`, `tiles` and `partial`.
        """
        spec, width = self._spec, sum(map(len, pairs[0]))
        sums = []
        for x, y in self._cut_sums("limbs", [[Row(factor) for factor in pair] for pair in pairs]):
            rows = multiply_tiles(self._m, x.bits, y.bits, spec.basic_options, spec.squares)
            sums.append([row.truncate_to(width) for row in rows])
        return self._cut_sums("partial", self._cut_sums("tiles", sums), max_rows=2, width=width)

    def reduce(self, rows: Sequence[Row], reduction: FoldingReduction | BarrettReduction) -> list[Row]:
        """Return rows whose sum, truncated to the width of `reduction.largest`, is congruent to `rows`' sum.

        A Barrett reduction passes the cut `quotient`.
        """
        m, width = self._m, reduction.largest.bit_length()
        if isinstance(reduction, FoldingReduction):
            rows, constant = reduce_partially(m, rows, reduction.modulus, force_tables=reduction.force_tables)
            return [*rows, Row(Const(constant + reduction.offset, width))]
        low_bits = total(m, "unreduced", [row.truncate_to(width) for row in rows], width)
        estimate = estimate_barrett_quotient(m, rows, reduction)
        (quotient, _), unreduced = self.cut("quotient", [Row(estimate), Row(low_bits)])
        modulus_digits = recode_signed_digits(-reduction.modulus)
        return [unreduced, *multiply_by_constant(quotient, modulus_digits, width, reduction.offset)]

    def addend(self) -> list[Row]:
        """Return rows whose sum is congruent to k·c, valid while `last` is high."""
        m, addends, width = self._m, self._spec.addends, len(self.inputs.c)
        if not any(addends):
            return []
        mode = self._sideband.mode
        corrections = [-compute_scaling_bias(k, width) % self._spec.modulus for k in addends]
        bias_correction = build_mux(m, "bias_correction", mode, corrections)
        return [*build_scaled_rows(m, "addend", self._sideband.c, addends, mode), Row(bias_correction)]


def mask_operands(enable: Value, rows: Sequence[Row]) -> list[Row]:
    """Return `rows` while `enable` is high, and zero rows otherwise."""
    return [Row(Mux(enable, row.bits, 0), row.shift) for row in rows]
