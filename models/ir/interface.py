"""The external interface of a program: its ports, its operations, and requests to execute one."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Protocol

#: The input that selects one of several curves, and its width.
CURVE_SELECT, CURVE_SELECT_BITS = "curve_select", 3
MAX_CURVE_COUNT = 2**CURVE_SELECT_BITS

#: By port name, the bit width of each integer on the port, most significant first.
type PortWidths = Mapping[str, tuple[int, ...]]
#: By port name, the integers on the port, most significant first.
type PortValues = Mapping[str, tuple[int, ...]]


class PortSpec(NamedTuple):
    """A port that carries one integer for each of `widths`, most significant first."""

    name: str
    widths: tuple[int, ...]
    #: Whether the port is a source for taint analysis.
    is_secret: bool = False
    #: Whether bits above the selected curve's width are ignored. On other inputs they cause a reject.
    ignores_high_bits: bool = False


class OperationSpec(NamedTuple):
    """An operation, and the names of its ports. Unless it is the default, `name` is also its mode pin."""

    name: str
    inputs: tuple[str, ...]
    output: str | None = None


@dataclass(frozen=True)
class CoreInterface:
    """The mode pins and data ports of a core. The mode pins are sampled with `start`."""

    modes: tuple[str, ...]
    input_ports: tuple[PortSpec, ...]
    output_ports: tuple[PortSpec, ...] = ()
    #: With several curves, the interface of a core for each one alone, by curve index.
    curve_interfaces: tuple[CoreInterface, ...] = ()

    @property
    def curve_count(self) -> int:
        """The number of curves. With more than one, the core samples `curve_select` with `start`."""
        return len(self.curve_interfaces) or 1

    @property
    def inputs(self) -> PortWidths:
        return {port.name: port.widths for port in self.input_ports}

    @property
    def outputs(self) -> PortWidths:
        return {port.name: port.widths for port in self.output_ports}

    @property
    def secret_inputs(self) -> frozenset[str]:
        return frozenset(port.name for port in self.input_ports if port.is_secret)

    @property
    def has_secrets(self) -> bool:
        return bool(self.secret_inputs)

    def pack_port(self, name: str, values: Iterable[int]) -> int:
        """Return the concatenation of `values` as the port `name` carries it."""
        bits = 0
        for value, width in zip(values, {**self.inputs, **self.outputs}[name], strict=True):
            if not 0 <= value < 2**width:
                raise ValueError(f"{value:#x} does not fit the {width} bits of its field in the port {name}")
            bits = bits << width | value
        return bits

    def truncate_inputs(self, request: OperationRequest) -> tuple[PortValues, bool]:
        """Return the inputs of `request` cut to its curve's widths, and whether no number was too large."""
        values, curve_index = dict(request.port_values), get_curve_index(request)
        fits_curve = True
        for interface in self.curve_interfaces[curve_index : curve_index + 1]:
            for port in (port for port in interface.input_ports if port.name in values):
                numbers = tuple(values[port.name])
                values[port.name] = tuple(map(_truncate_number, numbers, port.widths, strict=True))
                fits_curve &= port.ignores_high_bits or values[port.name] == numbers
        return values, fits_curve


def merge_interfaces(interfaces: Sequence[CoreInterface]) -> CoreInterface:
    """Return the interface of one core for the curves of `interfaces`. Each integer gets its widest field."""
    first, *others = interfaces
    if not others:
        return first

    def merge_ports(*ports: PortSpec) -> PortSpec:
        return ports[0]._replace(widths=tuple(map(max, *(port.widths for port in ports), strict=True)))

    return replace(
        first,
        input_ports=tuple(map(merge_ports, *(each.input_ports for each in interfaces), strict=True)),
        output_ports=tuple(map(merge_ports, *(each.output_ports for each in interfaces), strict=True)),
        curve_interfaces=tuple(interfaces),
    )


def _truncate_number(number: int, width: int) -> int:
    return number % 2**width


class OperationRequest(Protocol):
    """One invocation: the mode pins that are high with `start`, and the values on the operation's inputs."""

    @property
    def modes(self) -> Collection[str]: ...

    @property
    def port_values(self) -> PortValues: ...


class CurveRequest(NamedTuple):
    """`request` with `curve_index` on `curve_select`. It must be the outermost wrapper of a request."""

    request: OperationRequest
    curve_index: int

    @property
    def modes(self) -> Collection[str]:
        return self.request.modes

    @property
    def port_values(self) -> PortValues:
        return self.request.port_values


def get_curve_index(request: OperationRequest) -> int:
    """Return the value of `curve_select` for `request`: 0 unless it is a `CurveRequest`."""
    return request.curve_index if isinstance(request, CurveRequest) else 0
