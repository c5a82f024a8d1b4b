"""The data dependence graph of a basic block."""

from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

from models.compiler.machine import Machine
from models.ir.program import BasicBlock
from models.ir.resources import Resource

#: For each resource, the cycles after the end of a block by which it must be ready to delay no successor.
type ExitSlack = Mapping[Resource, int]


class DependenceEdge(NamedTuple):
    successor: int
    #: True for a flow or output dependence. An anti-dependence only waits for the predecessor's issue.
    waits_for_result: bool


class DependenceGraph:
    """The dependences among the operations of `block`. A node is an index into `block.ops`."""

    def __init__(self, block: BasicBlock, machine: Machine) -> None:
        self.block, self.ops = block, block.ops
        self.bindings = [machine.get_bindings(op) for op in self.ops]
        self.latencies = [machine.get_min_latency(op) for op in self.ops]
        self.out_edges: list[list[DependenceEdge]] = [[] for _ in self.ops]
        self.in_degrees = [0] * len(self.ops)
        #: For each node, the resources that it accesses before the block writes them.
        self.upward_exposed: list[list[Resource]] = []
        self.last_writers: dict[Resource, int] = {}
        readers: dict[Resource, list[int]] = defaultdict(list)
        for node, op in enumerate(self.ops):
            accessed = [*op.get_reads(), *op.get_writes()]
            self.upward_exposed.append(
                [resource for resource in accessed if resource not in self.last_writers]
            )
            writers = {self.last_writers[resource] for resource in accessed if resource in self.last_writers}
            for writer in writers:
                self._add_edge(writer, node, waits_for_result=True)
            for resource in op.get_writes():
                for reader in readers.pop(resource, ()):
                    self._add_edge(reader, node, waits_for_result=False)
                self.last_writers[resource] = node
            for resource in op.get_reads():
                readers[resource].append(node)

    def compute_heights(self, exit_slack: ExitSlack) -> list[int]:
        """Return the critical-path length from each node to the end of the block, given `exit_slack`."""
        heights = [1] * len(self.ops)
        for resource, node in self.last_writers.items():
            if resource in exit_slack:
                heights[node] = max(heights[node], self.latencies[node] - exit_slack[resource])
        for node in reversed(range(len(self.ops))):
            for successor, waits_for_result in self.out_edges[node]:
                heights[node] = max(
                    heights[node], heights[successor] + waits_for_result * self.latencies[node]
                )
        return heights

    def _add_edge(self, predecessor: int, successor: int, waits_for_result: bool) -> None:
        self.out_edges[predecessor].append(DependenceEdge(successor, waits_for_result))
        self.in_degrees[successor] += 1
