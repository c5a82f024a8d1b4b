"""Lowers word-level registers, memories and ROMs to flip-flops and the logic around them."""

from collections.abc import Sequence

from dse.errors import ToolError
from dse.flows.asic.frontend import ElaboratedDesign, strip_generated_suffix
from dse.flows.asic.synthesis import storage
from dse.flows.asic.synthesis.logic_graph import FALSE, TRUE, LogicGraph, NetLiterals
from dse.flows.word_netlist import WordCell


class SequentialLowering:
    """Adds the flip-flops of `design` to `graph`, and their outputs to `literals`.

    `units` has the name of each unit number.
    """

    def __init__(
        self, design: ElaboratedDesign, graph: LogicGraph, literals: NetLiterals, units: Sequence[str]
    ) -> None:
        self._design, self._graph, self._literals, self._units = design, graph, literals, units
        self._registers = {register: self._add_register(register) for register in design.registers}
        self._memory_words = {memory.name: self._add_memory(memory) for memory in design.memories}

    def connect_storage(self) -> list[storage.FlipFlop]:
        """Return all flip-flops with their inputs assigned. The combinational cells must be lowered first."""
        for register, flops in self._registers.items():
            self._connect_register(register, flops)
        for memory in self._design.memories:
            self._connect_memory(memory)
        words = [word for words in self._memory_words.values() for word in words.values()]
        return [flop for word in (*self._registers.values(), *words) for flop in word]

    def _check_clock(self, operation: WordCell, port: str) -> None:
        clocks, edges = operation.inputs[port], operation.parameters[f"{port}_POLARITY"]
        if clocks and (
            set(clocks) != set(self._design.inputs.get("clk", ())) or "1" * len(clocks) not in edges
        ):
            raise ToolError(f"a register in {operation.unit} is not clocked by the rising edge of `clk`")

    def _add_register(self, register: WordCell) -> list[storage.FlipFlop]:
        if register.kind not in ("dff", "dffe", "sdff", "sdffe", "sdffce", "adff", "adffe"):
            raise ToolError(f"the Liberty flow has no circuit for the `{register.kind}` in {register.unit}")
        self._check_clock(register, "CLK")
        self._graph.unit = self._units.index(register.unit)
        name, reset = strip_generated_suffix(register.name), register.get_integer_parameter("ARST_VALUE")
        flops = [
            storage.add_flip_flop(
                self._graph,
                name,
                self._design.register_bits.get(bit, ()),
                reset >> i & 1 if "ARST" in register.inputs else None,
            )
            for i, bit in enumerate(register.outputs)
        ]
        self._literals.assign_word(register.outputs, [flop.value for flop in flops])
        return flops

    def _connect_register(self, register: WordCell, flops: Sequence[storage.FlipFlop]) -> None:
        graph = self._graph
        graph.unit = self._units.index(register.unit)
        enable, clear, reset = (
            self._literals.get_word(register.inputs[port])[0]
            ^ register.get_integer_parameter(f"{port}_POLARITY")
            ^ 1
            if port in register.inputs
            else absent
            for port, absent in (("EN", TRUE), ("SRST", FALSE), ("ARST", FALSE))
        )
        if register.kind == "sdffe":
            enable = graph.build_or(enable, clear)
        is_not_cleared, value = (
            graph.buffer_fanout(clear ^ 1, len(flops)),
            register.get_integer_parameter("SRST_VALUE"),
        )
        for i, (flop, data) in enumerate(
            zip(flops, self._literals.get_word(register.inputs["D"]), strict=True)
        ):
            flop.data, flop.enable, flop.reset = (
                graph.build_mux(is_not_cleared, value >> i & 1, data),
                enable,
                reset,
            )

    def _add_memory(self, memory: WordCell) -> dict[int, list[storage.FlipFlop]]:
        if not memory.get_integer_parameter("WR_PORTS"):
            return {}
        self._check_clock(memory, "WR_CLK")
        self._graph.unit = self._units.index(memory.unit)
        first, width = memory.get_integer_parameter("OFFSET"), memory.get_integer_parameter("WIDTH")
        addresses = range(
            first,
            min(first + memory.get_integer_parameter("SIZE"), 1 << memory.get_integer_parameter("ABITS")),
        )
        return {
            i: [
                storage.add_flip_flop(
                    self._graph, f"{strip_generated_suffix(memory.name)}[{i}]", [f"{memory.name}[{i}][{bit}]"]
                )
                for bit in range(width)
            ]
            for i in addresses
        }

    def _connect_memory(self, memory: WordCell) -> None:
        graph, words = self._graph, self._memory_words[memory.name]
        graph.unit = self._units.index(memory.unit)
        width, address_bits = memory.get_integer_parameter("WIDTH"), memory.get_integer_parameter("ABITS")
        addresses, data, enables = (
            self._literals.get_word(memory.inputs[f"WR_{port}"]) for port in ("ADDR", "DATA", "EN")
        )
        for port in range(memory.get_integer_parameter("WR_PORTS")):  # a later port wins
            lines = storage.build_decoder(graph, addresses[port * address_bits : (port + 1) * address_bits])
            for i in range(width):
                value = graph.buffer_fanout(data[port * width + i], len(words))
                for address, word in words.items():
                    flop, write = word[i], graph.build_and(enables[port * width + i], lines[address])
                    flop.data = graph.build_mux(write, flop.data, value) if port else value
                    flop.enable = graph.build_or(flop.enable, write) if port else write

    def lower_read_port(self, port: WordCell) -> list[int]:
        address = self._literals.get_word(port.inputs["ADDR"])
        if words := self._memory_words[port.name]:
            return storage.build_memory_read(
                self._graph, {i: [f.value for f in word] for i, word in words.items()}, address
            )
        contents, width = port.parameters["INIT"].replace("x", "0"), port.get_integer_parameter("WIDTH")
        columns = [
            int(contents[width - 1 - j :: width], 2) << port.get_integer_parameter("OFFSET")
            for j in range(width)
        ]
        # A ROM masks no unknowns: the RTL's `case` needs the whole address too.
        with self._graph.allow_restructuring():
            return storage.build_rom(self._graph, columns, address)
