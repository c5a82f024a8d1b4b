"""From an Amaranth component to the Verilog that is simulated, measured and exported."""

from collections.abc import Iterator, Mapping

from amaranth.hdl import Value
from amaranth.lib import wiring

from dse.rtl.hierarchy import HierarchyLowering
from dse.rtl.liveness import Liveness
from dse.rtl.module_writer import ModuleWriter
from dse.rtl.netlist import ClockAndReset, Net
from dse.rtl.scope import Scope
from dse.rtl.source import Rtl

#: For each value of the study key `reset`, whether it is asynchronous and whether it is active low.
_RESET_STYLES = {
    "sync-high": (False, False),
    "sync-low": (False, True),
    "async-high": (True, False),
    "async-low": (True, True),
}


def get_reset_port_name(reset: str) -> str:
    _, is_active_low = _RESET_STYLES[reset]
    return "rst_n" if is_active_low else "rst"


class VerilogDesign:
    """`component` as Verilog-2005 with no initial values. Its submodule `unit` is module `<name>__<unit>`.

    A constant that is a key of `constant_names` becomes a local parameter of that name.
    """

    def __init__(
        self,
        component: wiring.Component,
        name: str,
        reset: str = "sync-high",
        constant_names: Mapping[int, str] | None = None,
    ) -> None:
        clocking = ClockAndReset(
            Net("clk", 1, 0), Net(get_reset_port_name(reset), 1, 0), *_RESET_STYLES[reset]
        )
        self._lowering = HierarchyLowering(component, clocking)
        #: What Amaranth elaborated.
        self.fragment = self._lowering.fragment
        self._top = Scope(self._lowering.top, Liveness(self._lowering.top, clocking))
        modules = (
            ModuleWriter(scope, name, constant_names or {}).write_module()
            for scope in self._top.iterate_hierarchy()
        )
        self.rtl = Rtl(name, "\n".join(modules), clocking.reset.name)

    def iterate_registers(self) -> Iterator[tuple[str, Value | None]]:
        """Yield the hierarchical name of each register, with its signal bits unless it is in a memory."""
        for scope in self._top.iterate_hierarchy():
            for net in scope.nets:
                if net.is_register:
                    yield (
                        ".".join((*scope.instance_path, scope.names[net])),
                        self._lowering.signals.origins.get(net),
                    )


def emit_verilog(
    component: wiring.Component,
    name: str,
    reset: str = "sync-high",
    constant_names: Mapping[int, str] | None = None,
) -> Rtl:
    return VerilogDesign(component, name, reset, constant_names).rtl
