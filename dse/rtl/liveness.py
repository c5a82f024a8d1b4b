"""Which bits of the netlist can reach an output, and which nets cross each module's boundary."""

from collections import defaultdict
from collections.abc import Iterable

from dse.rtl.netlist import (
    BITWISE,
    MODULAR,
    Bits,
    ClockAndReset,
    Module,
    Net,
    Operator,
    Statement,
    filter_statements,
    iterate_inputs,
    list_targets,
)


class Liveness:
    """Dead logic is absent from `ranges`. A live register keeps all its bits, and a wire its low bits."""

    def __init__(self, top: Module, clocking: ClockAndReset) -> None:
        #: The live bits of each net and operator, as (start, stop).
        self.ranges: dict[Net | Operator, tuple[int, int]] = {}
        self.inputs: defaultdict[Module, dict[Net, None]] = defaultdict(dict)
        self.outputs: defaultdict[Module, dict[Net, None]] = defaultdict(dict)
        self.clocking = clocking
        self._pending: list[tuple[Bits, Module]] = []
        self._statements: defaultdict[Net, list[Statement]] = defaultdict(list)
        for module in top.iterate_hierarchy():
            for statement in module.clocked_statements:
                for target in list_targets([statement]):
                    self._statements[target].append(statement)
            for instance in module.external_instances:
                self._read_all([*instance.inputs.values(), *instance.outputs.values()], module)
        for net in (clocking.clock, clocking.reset, *top.interface.values()):
            (self.outputs if net.driver else self.inputs)[top][net] = None
            self._read_all([Bits.from_node(net)], top)
        while self._pending:
            bits, reader = self._pending.pop()
            for chunk in bits.chunks:
                if isinstance(chunk.source, Net):
                    self._mark_net(chunk.source, chunk.stop, reader)
                elif chunk.source:
                    self._mark_operator(chunk.source, chunk.start, chunk.stop, reader)

    def get_width(self, node: Net | Operator) -> int:
        start, stop = self.ranges[node]
        return stop - start

    def _read_all(self, values: Iterable[Bits], reader: Module) -> None:
        self._pending += [(bits, reader) for bits in values]

    def _mark_net(self, net: Net, stop: int, reader: Module) -> None:
        if net.parameter is None:
            self._route_net(net, reader)
        stop = stop if net.value and not net.attributes else net.width
        if stop <= self.ranges.get(net, (0, 0))[1]:
            return
        self.ranges[net] = 0, stop
        if net.driver and net.value:
            self._read_all([net.value.select(0, stop)], net.driver)
        elif net.driver and net.is_register:
            controls = [self.clocking.clock, *[self.clocking.reset] * (net.reset_value is not None)]
            statements = filter_statements(self._statements[net], {net})
            self._read_all([*map(Bits.from_node, controls), *iterate_inputs(statements)], net.driver)

    def _mark_operator(self, operator: Operator, start: int, stop: int, reader: Module) -> None:
        if operator.opcode not in BITWISE:
            start, stop = 0, stop if operator.opcode in MODULAR else operator.width
        known = self.ranges.get(operator)
        live = (min(start, known[0]), max(stop, known[1])) if known else (start, stop)
        if live != known:
            self.ranges[operator] = live
            self._read_all(operator.select_operands(*live), reader)

    def _route_net(self, net: Net, reader: Module) -> None:
        """Make `net` a port of every module on the path from its driver to `reader`."""
        source: Module | None = net.driver
        sink: Module | None = reader
        while source is not sink:
            if sink and (source is None or len(sink.path) >= len(source.path)):
                self.inputs[sink][net], sink = None, sink.parent
            elif source:
                self.outputs[source][net], source = None, source.parent
