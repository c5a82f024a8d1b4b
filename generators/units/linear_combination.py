"""The simple arithmetic unit (SAU): linear combinations of a few operands with small coefficients."""

import inspect
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from amaranth import Module, Mux, Value
from amaranth.lib import data, enum, wiring
from amaranth.lib.wiring import In, Out

from generators.lib.logic import add_control_register, add_data_register, build_mux, matches_any
from generators.lib.multi_operand import (
    Row,
    build_scaled_rows,
    compress_rows,
    compute_scaled_tops,
    compute_scaling_bias,
    total,
)
from generators.lib.naming import add_comment, define_sequential_enum, name_linear_form
from generators.units.reduction import reduce_fully, reduce_partially
from models.arithmetic.folding import FoldingReduction
from models.arithmetic.intervals import Interval
from models.compiler.disassembly import format_operand


class LinearForm(NamedTuple):
    """Σ coefficient·operand + constant, mod `modulus`, or over the integers if that is None."""

    coefficients: tuple[int, ...]
    constant: int
    modulus: int | None


@dataclass(frozen=True)
class LinearCombinationSpec:
    """The parameters of a `LinearCombinationUnit` with `width`-bit operands, and the bounds that follow.

    A sum mod `prime` is folded, and then fully reduced if `reduces_fully`. Any other sum is not reduced.
    """

    prime: int
    width: int
    reduces_fully: bool
    stages: int

    def compute_addend(self, form: LinearForm) -> int:
        """Return the constant that the hardware adds for `form`."""
        exact = form.constant - self._compute_bias(form)
        if form.modulus is None:
            return exact
        offset = self._derive_reduction(form).offset if form.modulus == self.prime else 0
        return exact % form.modulus + offset

    def compute_largest_folded(self, form: LinearForm) -> int:
        """Return the maximum of `form`, a sum mod `prime`, after folding and before any full reduction."""
        reduction = self._derive_reduction(form)
        return reduction.largest - reduction.offset + self.compute_addend(form)

    def compute_result_range(self, form: LinearForm, operands: Sequence[Interval]) -> Interval:
        """Return the interval that holds the result of `form` for operands in the intervals `operands`."""
        if form.modulus == self.prime:
            return Interval(0, self.prime - 1 if self.reduces_fully else self.compute_largest_folded(form))
        low, high = Interval.bound_sum(form.coefficients, operands)
        constant = self._compute_bias(form) + self.compute_addend(form)
        return Interval(low + constant, high + constant)

    def define_mode_enum(self, forms: Sequence[LinearForm]) -> enum.EnumType:
        """Return the shape of an index into `forms`, with a name for each."""
        constant_names = {0: "", -1: "_minus_one", 1: "_plus_one", -self.prime: "_minus_p"}
        modulus_names = {None: "", self.prime: "_mod_p"}
        names = [
            name_linear_form(form.coefficients)
            + constant_names.get(form.constant, f"_plus_k{index}")
            + modulus_names.get(form.modulus, "_mod_n")
            for index, form in enumerate(forms)
        ]
        return define_sequential_enum("sau_mode", [name.removeprefix("zero_plus_") for name in names])

    def _compute_bias(self, form: LinearForm) -> int:
        """Return the excess that comes from complementing the negative terms of `form`."""
        return sum(compute_scaling_bias(k, self.width) for k in form.coefficients)

    def _derive_reduction(self, form: LinearForm) -> FoldingReduction:
        return FoldingReduction(
            self.prime, [top for k in form.coefficients for top in compute_scaled_tops(k, self.width)]
        )


class LinearCombinationUnit(wiring.Component):
    """The simple arithmetic unit (SAU): one linear combination of operands a, b, ... in each cycle.

    Each coefficient is a sum of shifted rows. A negative row is a complement, which `addend` corrects.

    Ports:
        start, operands, mode, tag: Start the combination `mode`. `tag` is returned on `done_tag`.
        done, result, done_tag: The result, valid while `done` is high.
        negative: The sign of a result over the integers.
    """

    def __init__(
        self,
        spec: LinearCombinationSpec,
        forms: Sequence[LinearForm],
        tag_width: int,
        mode_enum: enum.EnumType | None = None,
    ) -> None:
        self._spec, self._forms, self._mode_enum = spec, forms, mode_enum or spec.define_mode_enum(forms)
        #: The spec of each form. They differ only in a unit for several curves.
        self._form_specs = [spec] * len(forms)
        constants = [
            f"\n    K{index} = {format_operand(form.constant)}"
            for index, (name, form) in enumerate(zip(self._mode_enum.__members__, forms, strict=True))
            if f"k{index}" in name
        ]
        self.__doc__ = (
            f"{inspect.cleandoc(LinearCombinationUnit.__doc__ or '')}\n\n"
            f"Latency in cycles from `start` to `done`: {spec.stages}."
            + "\n\nThe constants in the names of the modes:" * bool(constants)
            + "".join(constants)
        )
        super().__init__(
            {
                "start": In(1),
                "operands": In(data.ArrayLayout(spec.width, max(len(form.coefficients) for form in forms))),
                "mode": In(self._mode_enum),
                "tag": In(tag_width),
                "done": Out(1),
                "result": Out(spec.width),
                "negative": Out(1),
                "done_tag": Out(tag_width),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m, spec, forms = Module(), self._spec, self._forms
        modes = list(zip(self._form_specs, forms, strict=True))
        self._decode_mode(m)

        # Stage 1: scale the operands, fold them, and add the constant.
        rows = []
        for port, operand in enumerate(self.operands):
            registered = add_data_register(m, f"operand{port}", operand, self.start)
            coefficients = [(*form.coefficients[port:], 0)[0] for form in forms]
            complement = self._complement_operand(registered)
            rows += build_scaled_rows(
                m, f"term{port}", registered, coefficients, self.mode, self.start, complement
            )
        is_mod_prime = matches_any(self.mode, (form.modulus == own.prime for own, form in modes))
        reduce_enable = add_data_register(m, "stage1_reduce", is_mod_prime, self.start)
        rows, constants = self._fold_rows(m, rows, reduce_enable)

        largest = max(own.compute_largest_folded(form) for own, form in modes if form.modulus == own.prime)
        width = max(spec.width + 1, largest.bit_length())
        addends = [
            (own.compute_addend(form) + constant) % 2**width
            for (own, form), constant in zip(modes, constants, strict=True)
        ]
        rows.append(
            Row(
                build_mux(
                    m,
                    "addend",
                    add_data_register(m, "stage1_mode", self.mode, self.start, self._mode_enum),
                    addends,
                )
            )
        )
        add_comment(
            rows[-1].bits, "The mode's constant, plus the corrections for complemented and folded rows."
        )
        valid, tag = (
            add_control_register(m, "stage1_valid", self.start),
            add_data_register(m, "stage1_tag", self.tag, self.start),
        )

        # Stage 2 has only the last carry chain: that of the full reduction, or else that of the sum.
        if spec.stages == 2:
            if spec.reduces_fully:
                rows = [Row(total(m, "unreduced_sum", rows, width))]
            else:
                rows = compress_rows(m, "compressed", rows, 2, width)
            rows = [
                Row(add_data_register(m, f"stage2_row{index}", row.bits), row.shift)
                for index, row in enumerate(rows)
            ]
            valid, tag = (
                add_control_register(m, "stage2_valid", valid),
                add_data_register(m, "stage2_tag", tag),
            )
            reduce_enable = add_data_register(m, "stage2_reduce", reduce_enable)

        result = total(m, "sum", rows, width)
        m.d.comb += [self.negative.eq(result[-1]), self.done.eq(valid), self.done_tag.eq(tag)]
        if spec.reduces_fully:
            result = Mux(reduce_enable, self._reduce_fully(m, result, largest), result)
        m.d.comb += self.result.eq(result)
        return m

    # A unit for several curves overrides the steps that depend on the prime or on the operand width.

    def _decode_mode(self, m: Module) -> None:
        """Add the stage 1 registers that those steps need."""

    def _complement_operand(self, operand: Value) -> Value:
        return ~operand

    def _fold_rows(self, m: Module, rows: Sequence[Row], enable: Value) -> tuple[list[Row], list[int]]:
        """Return `rows`, folded while `enable` is high, and the constant that each mode must add to them."""
        folded_rows, constant = reduce_partially(m, rows, self._spec.prime, enable)
        return folded_rows, [constant] * len(self._forms)

    def _reduce_fully(self, m: Module, value: Value, largest: int) -> Value:
        return reduce_fully(m, value, largest, self._spec.prime)
