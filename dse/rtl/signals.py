"""The nets of Amaranth's signals: one for each field, and for each run of bits with one driver."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import groupby
from typing import NamedTuple

from amaranth.hdl import _ast as ast

from dse.rtl.netlist import Bits, Module, Net
from models.errors import Impossible


class SignalDriver(NamedTuple):
    #: None for an input of the top module.
    module: Module | None
    is_clocked: bool = False


class SignalField(NamedTuple):
    suffix: str
    start: int
    stop: int
    is_signed: bool
    value_names: Mapping[int, str]


class SignalTable:
    """All drivers are recorded first. Bits that have none then read as the signal's initial value."""

    def __init__(self) -> None:
        self._drivers: dict[int, list[SignalDriver | None]] = {}
        self._bits: dict[int, Bits] = {}
        #: The initial value of each net, which a combinational one has where no statement assigns it.
        self.initial_values: dict[Net, Bits] = {}
        #: The bits of a signal that each net stands for.
        self.origins: dict[Net, ast.Value] = {}

    def record_driver(self, target: ast.Value | ast.Statement, driver: SignalDriver) -> None:
        """Record `driver` for every bit that the value or statement `target` can assign."""
        for signal, start, stop in _iterate_targets(target):
            drivers = self._drivers.setdefault(signal.duid, [None] * len(signal))
            if set(drivers[start:stop]) - {None, driver}:
                raise Impossible(f"the signal {signal.name} is driven from two modules or clock domains")
            drivers[start:stop] = [driver] * (stop - start)

    def read_signal(self, signal: ast.Signal) -> Bits:
        if signal.duid not in self._bits:
            self._bits[signal.duid] = Bits.concatenate(self._create_nets(signal))
        return self._bits[signal.duid]

    def list_nets(self, signal: ast.Signal) -> list[Net]:
        return [chunk.source for chunk in self.read_signal(signal).chunks if isinstance(chunk.source, Net)]

    def _create_nets(self, signal: ast.Signal) -> Iterator[Bits]:
        drivers = self._drivers.get(signal.duid, [None] * len(signal))
        initial = Bits.from_constant(signal.init, len(signal))
        for field in _iterate_fields(signal._format, "", 0, len(signal), signal.shape().signed):
            field_drivers = drivers[field.start : field.stop]
            distinct = list(set(filter(None, field_drivers)))
            if len(distinct) == 1 and not distinct[0].is_clocked:
                field_drivers = [distinct[0]] * len(field_drivers)
            start = field.start
            for driver, run in groupby(field_drivers):
                stop = start + len(list(run))
                value = initial.select(start, stop)
                if driver:
                    suffix = field.suffix + (f"_from{start - field.start}" if start > field.start else "")
                    net = Net(
                        (signal.name or "internal") + suffix,
                        stop - start,
                        signal.duid,
                        driver.module,
                        is_register=driver.is_clocked,
                        reset_value=value.constant if driver.is_clocked and not signal.reset_less else None,
                        is_signed=field.is_signed,
                        value_names=field.value_names or _list_state_names(signal),
                        attributes={
                            key: setting for key, setting in signal.attrs.items() if key != "comment"
                        },
                        comment=signal.attrs.get("comment", "") if start == 0 else "",
                    )
                    self.initial_values[net], self.origins[net] = value, signal[start:stop]
                    value = Bits.from_node(net)
                    if driver.module:
                        driver.module.nets.append(net)
                yield value
                start = stop


def _iterate_targets(
    target: ast.Value | ast.Statement, start: int = 0, stop: int | None = None
) -> Iterator[tuple[ast.Signal, int, int]]:
    """Yield the signal bit ranges behind bits `start` to `stop` of `target`."""
    match target:
        case ast.Assign():
            yield from _iterate_targets(target.lhs)
        case ast.Switch():
            for _, body, _ in target.cases:
                for statement in body:
                    yield from _iterate_targets(statement)
        case ast.Signal():
            yield target, start, len(target) if stop is None else stop
        case ast.Slice():
            yield from _iterate_targets(
                target.value, target.start + start, target.stop if stop is None else target.start + stop
            )
        case ast.Operator():
            yield from _iterate_targets(target.operands[0], start, stop)
        case ast.Part():
            yield from _iterate_targets(target.value)
        case ast.SwitchValue():
            for _, choice in target.cases:
                yield from _iterate_targets(choice)
        case ast.Concat():
            stop = len(target) if stop is None else stop
            for part in target.parts:
                if max(start, 0) < min(stop, len(part)):
                    yield from _iterate_targets(part, max(start, 0), min(stop, len(part)))
                start, stop = start - len(part), stop - len(part)


def _iterate_fields(
    layout: ast.Format, suffix: str, start: int, stop: int, is_signed: bool
) -> Iterator[SignalField]:
    """Yield the leaves of a signal's format, which is where Amaranth keeps its layout."""
    if isinstance(layout, ast.Format.Struct | ast.Format.Array):
        members = layout._fields
        named = (
            {f"_{name}": member for name, member in members.items()}
            if isinstance(members, dict)
            else {str(index): member for index, member in enumerate(members)}
        )
        shapes = [_get_formatted_value(member).shape() for member in named.values()]
        # The members of a union overlap, so it stays one net.
        if sum(shape.width for shape in shapes) == stop - start:
            for (name, member), shape in zip(named.items(), shapes, strict=True):
                yield from _iterate_fields(member, suffix + name, start, start + shape.width, shape.signed)
                start += shape.width
            return
    names = {}
    if isinstance(layout, ast.Format.Enum):
        names = {value: f"{layout._name or ''} {name}" for value, name in layout._variants.items()}
    yield SignalField(suffix, start, stop, is_signed, names)


def _get_formatted_value(layout: ast.Format) -> ast.Value:
    if isinstance(layout, ast.Format):
        return next(chunk[0] for chunk in layout._chunks if not isinstance(chunk, str))
    return layout._value


def _list_state_names(signal: ast.Signal) -> dict[int, str]:
    """Return the states of the register of an Amaranth FSM, whose decoder gives "NAME/encoding"."""
    names = {}
    if signal.decoder and signal.name.endswith("_state"):
        with suppress(KeyError):
            for value in range(2 ** len(signal)):
                names[value] = f"{signal.name} {signal.decoder(value).rpartition('/')[0]}"
    return names
