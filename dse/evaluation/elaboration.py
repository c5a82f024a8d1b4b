"""The Verilog of a design's hardware: a unit, a core, or cores and their bus wrapper."""

from collections.abc import Callable
from dataclasses import replace

from amaranth import ClockSignal, Elaboratable, Instance, ResetInserter, ResetSignal, Value
from amaranth.lib import wiring

from dse.rtl.emit import emit_verilog, get_reset_port_name
from dse.rtl.source import CORE_MODULE, Rtl
from dse.study.hardware import CoreHardware, HardwareConfig, UnitHardware
from generators.bus.wrapper import BusWrapper
from generators.core.top import build_core_signature
from generators.stream.engine import StreamEngine
from models.ecc.curves import Curve

_MIN_NAMED_CONSTANT_BITS = 32


def get_top_module_name(hardware: HardwareConfig) -> str:
    if isinstance(hardware, UnitHardware):
        return hardware.kind
    return f"{CORE_MODULE}_{hardware.bus.replace('-', '_')}" if hardware.bus else CORE_MODULE


def emit_hardware(hardware: HardwareConfig) -> Rtl:
    """Return the Verilog of `hardware`. A core's modules are the same with and without a bus wrapper."""
    top = get_top_module_name(hardware)
    if isinstance(hardware, UnitHardware) or not hardware.bus:
        return emit_verilog(
            hardware.plan.create_component(), top, hardware.reset, _name_constants(hardware.curves)
        )
    core_rtl = emit_hardware(replace(hardware, bus=None))
    signature = build_core_signature(hardware.plan.interface)
    component = wrap_cores(hardware, lambda: _CoreInstance(signature, get_reset_port_name(hardware.reset)))
    wrapper_rtl = emit_verilog(component, top, hardware.reset)
    return replace(wrapper_rtl, verilog=f"{wrapper_rtl.verilog}\n{core_rtl.verilog}")


def wrap_cores(hardware: CoreHardware, create_core: Callable[[], wiring.Component]) -> wiring.Component:
    """Return the top component of `hardware`, with one call of `create_core` for each of its cores."""
    if hardware.has_stream:
        cores = [create_core() for _ in range(hardware.core_count)]
        return StreamEngine(cores, hardware.packet_format, hardware.hash_config)
    if hardware.bus:
        return BusWrapper(create_core(), hardware.register_config, hardware.bus, _insert_core_reset)
    return create_core()


def _insert_core_reset(core: wiring.Component, reset: Value) -> Elaboratable:
    """Return `core` with the further `reset`. An instance takes it on its port, in the design's style."""
    if not isinstance(core, _CoreInstance):
        return ResetInserter(reset)(core)
    core.reset |= reset
    return core


def _name_constants(curves: tuple[Curve, ...]) -> dict[int, str]:
    """Return the names of the parameters of `curves`, unless short enough to occur by chance."""
    labels = ("curve_b", "generator_x", "generator_y", "field_prime", "group_order")
    names = {
        value: f"{label}_{index}" if len(curves) > 1 else label
        for index, curve in enumerate(curves)
        for value, label in zip((curve.b, curve.gx, curve.gy, curve.p, curve.n), labels, strict=True)
    }
    return {value: name for value, name in names.items() if value.bit_length() >= _MIN_NAMED_CONSTANT_BITS}


class _CoreInstance(wiring.Component):
    """An instance of a core whose Verilog is emitted separately."""

    def __init__(self, signature: wiring.Signature, reset_port: str) -> None:
        self._reset_port, self.reset = reset_port, ResetSignal()
        super().__init__(signature)

    def elaborate(self, platform: object) -> Instance:
        ports = [
            ("i" if member.flow is wiring.In else "o", name.removesuffix("_"), getattr(self, name))
            for name, member in self.signature.members.items()
        ]
        reset = self.reset if self._reset_port == "rst" else ~self.reset
        return Instance(CORE_MODULE, ("i", "clk", ClockSignal()), ("i", self._reset_port, reset), *ports)
