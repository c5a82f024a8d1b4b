"""Lowering of Amaranth's memories. A RAM starts unknown, as on an ASIC, and a ROM is a `case` statement."""

from collections.abc import Sequence

from amaranth.hdl import MemoryInstance, Shape, Value

from dse.rtl.logic_builder import LogicBuilder
from dse.rtl.netlist import Assignment, Bits, Module, Net, Opcode, Operator, Statement
from dse.rtl.value_lowering import ValueLowering, build_branch


def list_memory_inputs(memory: MemoryInstance) -> list[Value]:
    ports = (*memory._read_ports, *memory._write_ports)
    return [value for port in ports for value in (port._addr, port._data, port._en)]


def lower_memory(
    memory: MemoryInstance,
    name: str,
    row_comments: Sequence[str],
    module: Module,
    builder: LogicBuilder,
    lowering: ValueLowering,
) -> None:
    """Add `memory` and its ports to `module`. `row_comments` describe the words of a ROM."""

    def lower(value: Value) -> Bits:
        return lowering.lower_value(value).bits

    def lower_address(value: Value) -> Bits:
        return lower(value).resize(max(1, len(value)))

    def read_word(address: Bits) -> Bits:
        if memory._write_ports:
            return builder.build_operator(Opcode.INDEX, [Bits.from_node(array), address], width)
        rows = [Bits.from_constant(row, width) for row in (*memory._data.init._raw, 0)]
        labels = tuple((index,) for index in range(array.depth))
        return Bits.from_node(
            Operator(Opcode.CASE, (address, *rows), width, False, labels, row_comments, "addressed_word")
        )

    def add_register(net: Net, statements: list[Statement]) -> None:
        module.nets.append(net)
        module.clocked_statements += statements

    width = Shape.cast(memory._data.shape).width
    array = Net(name, width, 0, module, is_register=True, depth=memory._data.depth, attributes=memory._attrs)
    #: For each write port, the enable, the address, the first bit and the data of each lane.
    writes = [
        [
            (
                lower(port._en).select(lane, lane + 1),
                lower_address(port._addr),
                start,
                lower(port._data).select(start, start + port._granularity),
            )
            for lane, start in enumerate(range(0, width, port._granularity))
        ]
        for port in memory._write_ports
    ]
    for enable, address, start, data in (lane for lanes in writes for lane in lanes):
        module.clocked_statements += _build_if(enable, [Assignment(array, start, data, address)])
    module.nets += [array] * bool(writes)

    for index, port in enumerate(memory._read_ports):
        address, enable = lower_address(port._addr), lower(port._en)
        is_transparent = bool(writes) and len(port._transparent_for) == len(writes) and enable.constant == 1
        if is_transparent:
            # One register on the address replaces those on the read data, the write data and the bypass.
            register = Net(f"read_address{index}", address.width, 0, module, is_register=True)
            add_register(register, [Assignment(register, 0, address)])
            address = Bits.from_node(register)
        word = read_word(address)
        for write_index in () if is_transparent else port._transparent_for:
            for write_enable, write_address, start, data in writes[write_index]:
                is_same_word = builder.build_comparison(Opcode.EQUAL, write_address, address)
                is_written = builder.build_binary(Opcode.AND, write_enable, is_same_word)
                lane = builder.build_mux(is_written, data, word.select(start, stop := start + data.width))
                word = Bits.concatenate([word.select(0, start), lane, word.select(stop, width)])
        assignments: list[Statement] = []
        offset = 0
        for chunk in lower(port._data).chunks:
            net = chunk.source
            assert isinstance(net, Net)
            value, offset = word.select(offset, offset + net.width), offset + net.width
            net.reset_value, net.is_register = None, port._domain != "comb" and not is_transparent
            if net.is_register:
                assignments.append(Assignment(net, 0, value))
            else:
                net.value = value
        if assignments:
            module.clocked_statements += _build_if(enable, assignments)


def _build_if(condition: Bits, body: list[Statement]) -> list[Statement]:
    return build_branch(condition, [(1,)], [body, []])
