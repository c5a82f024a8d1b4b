"""Names and comments for the emitted Verilog. None of these functions adds logic."""

import inspect
import types
from collections.abc import Mapping, Sequence

from amaranth import Const, Shape, Value
from amaranth.hdl import ShapeLike, ValueLike
from amaranth.lib import enum


def define_constant(name: str, value: int, shape: ShapeLike | None = None) -> Const:
    """Return the constant `value`, which the Verilog declares as the local parameter `name`."""
    constant = Const(value, None if shape is None else Shape.cast(shape))
    constant.name = name
    return constant


def define_enum(name: str, members: Mapping[str, int], value_count: int) -> enum.EnumType:
    """Return a shape for `value_count` values. The Verilog calls each of `members` `<NAME>_<MEMBER>`.

    Signals of this shape are plain integers. The value 0 must be one of `members`.
    """
    shape = Shape.cast(range(value_count))

    def add_members(namespace: dict[str, object]) -> None:
        for member, value in members.items():
            namespace[member] = Const(value, shape)

    return types.new_class(name, (enum.IntEnum,), {"shape": shape}, add_members)


def define_sequential_enum(name: str, members: Sequence[str]) -> enum.EnumType:
    """Return `define_enum` of `members` numbered from 0. A repeated member gets its number as a suffix."""
    numbers = {
        member if members.count(member) == 1 else f"{member}_code{number}": number
        for number, member in enumerate(members)
    }
    return define_enum(name, numbers, len(members))


def define_member(shape: enum.EnumType, value: int) -> Const:
    """Return `value` as a constant of the enumeration `shape`, with its name if it is a member."""
    if value not in shape:
        return Const(value, Shape.cast(shape))
    return define_constant(f"{shape.__name__}_{shape(value).name}", value, shape)


def name_value(name: str, value: Value, comment: str = "") -> Value:
    """Return the expression `value`, which the Verilog then computes in a wire `name` below `comment`.

    Unlike the assignment of a signal, this does not depend on an enclosing `m.If`.
    """
    value.wire_name, value.wire_comment = name, comment
    return value


def add_comment[T: ValueLike](signal: T, comment: str) -> T:
    """Return `signal`, which the Verilog then declares below `comment`."""
    Value.cast(signal).attrs["comment"] = comment
    return signal


def describe_variant(variant: object, unit_description: str) -> str:
    """Return the class name and docstring of `variant`, and then `unit_description`, as a module's header."""
    name, docstring = type(variant).__name__, inspect.cleandoc(type(variant).__doc__ or "")
    # A dataclass without a docstring gets its signature as one.
    summary = f"{name}.\n{docstring}" if docstring and not docstring.startswith(f"{name}(") else f"{name}."
    return f"{summary}\n\n{inspect.cleandoc(unit_description)}"


def name_linear_form(coefficients: Sequence[int]) -> str:
    """Return an identifier for the sum of operands a, b, ... with `coefficients`, such as `4a_minus_b`."""
    terms = (
        f"{'minus' if k < 0 else 'plus'}_{abs(k) if abs(k) != 1 else ''}{chr(ord('a') + index)}"
        for index, k in enumerate(coefficients)
    )
    return "_".join(terms).removeprefix("plus_") or "zero"
