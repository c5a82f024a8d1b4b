"""The two ways to divide a design into blocks: one flat block, or a replicated core and the top module."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Protocol

from dse.errors import ToolError
from dse.flows.asic import boundary
from dse.flows.asic.block import Block, synthesize_block
from dse.flows.asic.frontend import TOP_UNIT, elaborate_rtl
from dse.flows.asic.liberty.cells import TieCell
from dse.flows.asic.liberty.library import CellLibrary
from dse.flows.asic.netlist import GateNetlist
from dse.flows.asic.optimization.closure import Logger
from dse.flows.asic.stitching import extract_interface_logic, stitch_blocks
from dse.flows.asic.synthesis.lowering import Lowering
from dse.flows.hierarchy import CORES_UNIT, Hierarchy
from dse.rtl.source import CORE_MODULE, Rtl


@dataclass(frozen=True)
class TimingView:
    """A flat netlist to analyze, and the name in a critical path of a gate with a given unit and origin."""

    netlist: GateNetlist
    get_gate_name: Callable[[int, int], str]


class Partition(Protocol):
    """The steps of the flow, in order. They are repeated for each wire load that is tried."""

    def synthesize_logic(self, library: CellLibrary) -> float:
        """Map the largest block to `library`, and return the area of its instances before sizing."""

    def close_blocks(self, corners: Sequence[CellLibrary], tie_cells: Mapping[int, TieCell]) -> list[Block]:
        """Return the finished blocks. The last is the top module."""

    def iterate_timing_views(self) -> Iterator[TimingView]:
        """Yield netlists whose worst period and violated limits, together, are those of the whole design."""


def partition_design(rtl: Rtl, recipe: str, directory: Path, log: Logger) -> Partition:
    """Elaborate `rtl`, to be implemented with `recipe`. The tools' files are written below `directory`."""
    partition_class = _ArrayPartition if Hierarchy(rtl).replicated_cores else _FlatPartition
    return partition_class(rtl, recipe, directory, log)


class _FlatPartition:
    _block: Block

    def __init__(self, rtl: Rtl, recipe: str, directory: Path, log: Logger) -> None:
        self._recipe, self._directory, self._log = recipe, directory, log
        self._design = elaborate_rtl(rtl, directory)

    def synthesize_logic(self, library: CellLibrary) -> float:
        self._block = synthesize_block(self._design, library, self._recipe, self._directory, self._log)
        return self._block.area

    def close_blocks(self, corners: Sequence[CellLibrary], tie_cells: Mapping[int, TieCell]) -> list[Block]:
        self._block.close_timing(corners, tie_cells, self._log)
        return [self._block]

    def iterate_timing_views(self) -> Iterator[TimingView]:
        block = self._block
        yield TimingView(block.netlist, lambda unit, origin: block.names.get(origin, block.units[unit]))


class _ArrayPartition:
    """The core is closed once, with time left for the top module, which is then closed around it."""

    _core: Block
    _top: Block

    def __init__(self, rtl: Rtl, recipe: str, directory: Path, log: Logger) -> None:
        self._recipe, self._directory, self._log = recipe, directory, log
        self._core_directory = directory / "core"
        self._core_directory.mkdir()
        self._core_design = elaborate_rtl(replace(rtl, top=CORE_MODULE), self._core_directory)
        self._top_design = top = elaborate_rtl(rtl, directory, black_box=CORE_MODULE)
        for instance in top.black_boxes:
            if unconnected := set(self._core_design.port_order) - instance.ports.keys():
                raise ToolError(f"{instance.name} has unconnected ports: {', '.join(sorted(unconnected))}")
            if top.outputs[instance.ports["clk"]] != top.inputs.get("clk"):
                raise ToolError(f"{instance.name} is not clocked by `clk`")

    def synthesize_logic(self, library: CellLibrary) -> float:
        top = Lowering(self._top_design, library)
        design = replace(self._core_design, port_delays=boundary.estimate_port_delays(top))
        self._log(f"module {design.top}, with {len(top.design.black_boxes)} instances")
        core = synthesize_block(design, library, self._recipe, self._core_directory, self._log, top.period)
        core.instance_count = len(top.design.black_boxes)
        core.units = [CORES_UNIT if unit == TOP_UNIT else f"{CORES_UNIT}.{unit}" for unit in core.units]
        boundary.insert_boundary_buffers(core)
        self._core = core
        return core.area

    def close_blocks(self, corners: Sequence[CellLibrary], tie_cells: Mapping[int, TieCell]) -> list[Block]:
        core, instances = self._core, self._top_design.black_boxes
        result = core.close_timing(corners, tie_cells, self._log)
        core_delays = boundary.measure_port_delays(core, result.timing)
        delays = {instance.ports[port]: ns for instance in instances for port, ns in core_delays.items()}
        design = replace(self._top_design, port_delays=delays)
        self._log(f"module {design.top}")
        recipe = f"{max(core.target_period, result.period)}ns"
        self._top = top = synthesize_block(design, corners[0], recipe, self._directory, self._log)
        boundary.insert_boundary_buffers(top)
        top.close_timing(corners, tie_cells, self._log)
        boundary.remove_boundary_buffers(top)
        return [core, top]

    def iterate_timing_views(self) -> Iterator[TimingView]:
        """Yield one view for each core, in which the others have only their interface logic.

        This bounds the memory by that of one core. The timing of the complete core and the top is exact.
        """
        core, top = self._core, self._top
        instances = top.design.black_boxes

        def get_gate_name(unit: int, origin: int) -> str:
            if unit < len(top.units):
                return top.names.get(origin, top.units[unit])
            index, unit = divmod(unit - len(top.units), len(core.units))
            return (
                f"{instances[index].name}.{core.names[origin]}" if origin in core.names else core.units[unit]
            )

        interface = replace(core, netlist=extract_interface_logic(core.netlist))
        for complete in instances:
            cores = [core if instance is complete else interface for instance in instances]
            yield TimingView(stitch_blocks(top, cores), get_gate_name)
