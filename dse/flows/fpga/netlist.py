"""A netlist that the FPGA flow edits between runs of Yosys."""

from collections.abc import Mapping, Sequence
from itertools import count, zip_longest
from pathlib import Path

from dse.flows.word_netlist import Bit, Operation, WordNetlist


class FpgaNetlist(WordNetlist):
    """A `WordNetlist` to which nets and cells can be added."""

    def __init__(self, path: Path, top: str) -> None:
        super().__init__(path, top)
        self._stage = path.stem
        self.wires = {self._qualify_name(name): wire for name, wire in self.wires.items()}
        for cell in self.cells.values():
            cell.name = self._qualify_name(cell.name)
        self.cells = {cell.name: cell for cell in self.cells.values()}
        nets = [bit for wire in self.wires.values() for bit in wire["bits"] if isinstance(bit, int)]
        self._unused_ids = count(max(nets, default=1) + 1)
        #: The `src` attribute of the cells that are added next: their location in the Verilog.
        self.source_location = ""

    def add_net(self) -> int:
        return next(self._unused_ids)

    def add_cell(
        self, cell_type: str, inputs: Mapping[str, Bit], outputs: Mapping[str, Bit], **parameters: str
    ) -> Operation:
        """Add a cell whose ports have one bit each. The bits 0 and 1 are constants, as in a `BitVector`."""
        input_ports, output_ports = (
            {port: [str(bit) if bit in (0, 1) else bit] for port, bit in pins.items()}
            for pins in (inputs, outputs)
        )
        name = self._qualify_name(f"${next(self._unused_ids)}")
        attributes = {"src": self.source_location}
        self.cells[name] = Operation(name, cell_type, parameters, input_ports, output_ports, attributes)
        return self.cells[name]

    def add_gate(self, kind: str, *inputs: int) -> int:
        """Add a NOT, AND, OR or XOR gate, or a MUX of (if low, if high, select), and return its output."""
        output = self.add_net()
        self.add_cell(f"$_{kind}_", dict(zip("ABS", inputs, strict=False)), {"Y": output})
        return output

    def drive_nets(self, nets: Sequence[Bit], values: Sequence[int]) -> None:
        """Drive `nets` from `values`, which are zero-extended."""
        for net, value in zip_longest(nets, values, fillvalue=0):
            self.add_cell("$_BUF_", {"A": value}, {"Y": net})

    def _qualify_name(self, name: str) -> str:
        """Prefix a private `name` with the stage, since each run of Yosys numbers such names from 1."""
        return f"${self._stage}{name}" if name.startswith("$") else name
