"""Wires, registers and multiplexers that all generators use.

A function with parameters `m` and `name` adds its logic to the module `m`, and returns a signal of that name.
"""

from collections.abc import Callable, Iterable, Sequence
from operator import or_

from amaranth import Const, Module, Mux, Shape, Signal, Value
from amaranth.hdl import ShapeLike


def add_wire(m: Module, name: str, value: Value, shape: ShapeLike | None = None) -> Signal:
    """Return a combinational signal driven by `value`, truncated or extended to `shape`."""
    signal = Signal(Value.cast(value).shape() if shape is None else shape, name=name)
    m.d.comb += signal.eq(value)
    return signal


def add_data_register(
    m: Module, name: str, value: Value, enable: Value | None = None, shape: ShapeLike | None = None
) -> Signal:
    """Return a register without reset that loads `value` if `enable` is high, by default in every cycle."""
    signal = Signal(value.shape() if shape is None else shape, name=name, reset_less=True)
    with m.If(1 if enable is None else enable):
        m.d.sync += signal.eq(value)
    return signal


def add_control_register(m: Module, name: str, value: Value, shape: ShapeLike | None = None) -> Signal:
    """Return a register that loads `value` in every cycle and resets to 0."""
    signal = Signal(value.shape() if shape is None else shape, name=name)
    m.d.sync += signal.eq(value)
    return signal


def split_limbs(value: Value, width: int) -> list[Value]:
    """Return `value` in slices of `width` bits, least significant first. The last may be narrower."""
    return [value[start : start + width] for start in range(0, len(value), width)]


def reduce_tree(operator: Callable[[Value, Value], Value], values: Sequence[Value]) -> Value:
    """Return `values` combined by a balanced tree of `operator`, or 0 if there are none."""
    if len(values) < 2:
        return values[0] if values else Const(0)
    half = len(values) // 2
    return operator(reduce_tree(operator, values[:half]), reduce_tree(operator, values[half:]))


def build_one_hot_mux(cases: Iterable[tuple[Value, Value | int]]) -> Value:
    """Return the value of the (select, value) pair in `cases` whose select is high, or 0 if none is.

    At most one select may be high.
    """
    return reduce_tree(or_, [Mux(select, value, 0) for select, value in cases])


def matches_any(index: Value, flags: Iterable[object]) -> Value:
    """Return a bit that is high if `index` equals the position of any true element of `flags`."""
    return reduce_tree(or_, [index == position for position, flag in enumerate(flags) if flag])


def build_mux(m: Module, name: str, index: Value, values: Sequence[Value | int]) -> Signal:
    """Return a signal equal to `values[index]`. An `index` out of range selects the last value."""
    shapes = [Value.cast(value).shape() for value in values]
    is_signed = any(shape.signed for shape in shapes)
    width = max(shape.width + (is_signed and not shape.signed) for shape in shapes)
    output = Signal(Shape(width, is_signed), name=name)
    with m.Switch(index):
        for position, value in enumerate(values[:-1]):
            with m.Case(position):
                m.d.comb += output.eq(value)
        with m.Default():
            m.d.comb += output.eq(values[-1])
    return output
