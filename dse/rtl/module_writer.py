"""The Verilog of one module: its ports, then each net just before its first reader."""

import math
import re
from collections.abc import Iterable, Mapping

from amaranth.hdl import Const

from dse.rtl.clocked_blocks import ClockedBlock, group_clocked_statements, merge_adjacent_blocks
from dse.rtl.expression_writer import ExpressionWriter, format_literal
from dse.rtl.layout import BREAK, INDENT, Group, format_comment, format_statement, join_groups
from dse.rtl.netlist import Bits, Chunk, ExternalInstance, Net, Opcode, Operator, iterate_inputs, list_targets
from dse.rtl.scope import Scope
from dse.rtl.statement_writer import write_case_block, write_clocked_block


def get_module_name(top_name: str, scope: Scope) -> str:
    return "__".join((top_name, *scope.instance_path))


class ModuleWriter:
    def __init__(self, scope: Scope, top_name: str, constant_names: Mapping[int, str]) -> None:
        self._scope, self._top_name = scope, top_name
        self._names, self._ranges = scope.names, scope.liveness.ranges
        self._expressions = ExpressionWriter(scope, constant_names)
        self._ports = {scope.resolve_alias(net) for net in scope.ports}
        self._lines: list[str] = []
        #: "wire" or "reg" for each node that has been declared.
        self._kinds: dict[Net | Operator, str] = {}
        self._visited: set[Net | Operator] = set()
        #: The wires that need a definition.
        self._wires = [
            net
            for net in scope.nets
            if net.value
            and net not in scope.inline_nets
            and (net not in scope.aliases or net in scope.outputs)
        ]
        #: Those that only select bits of other nets, by their signal's `creation_index`.
        self._slices: dict[int, list[Net]] = {}
        for net in self._wires:
            if net.value and not net.value.has_operators and net not in scope.aliases:
                self._slices.setdefault(net.creation_index, []).append(net)

    def write_module(self) -> str:
        scope = self._scope
        self._write_logic()
        for instance in scope.module.external_instances:
            self._write_external_instance(instance)
        self._write_unused_bits()
        parameters = [
            format_statement(
                1, f"localparam {_format_width(width)}{name} = ", Group(format_literal(value, width))
            )
            for (_, value, width), name in sorted(
                self._expressions.parameters.items(), key=lambda item: (item[1].partition("_")[0], item[0][1])
            )
        ]
        header = [
            *format_comment(scope.module.docstring),
            f"module {get_module_name(self._top_name, scope)} (",
        ]
        lines = [*header, self._format_ports(), ");", "", *parameters, "", *self._lines, "", "endmodule\n"]
        return re.sub(r"\n{3,}", "\n\n", "\n".join(lines))

    def _write_logic(self) -> None:
        """Write the logic in the order in which the generator created its signals, and the outputs last."""
        scope = self._scope

        def get_order(item: Net | ClockedBlock | Scope) -> float:
            if isinstance(item, Net):
                return math.inf if item in scope.outputs else item.creation_index
            return max(
                net.creation_index for net in (item.ports if isinstance(item, Scope) else item.registers)
            )

        items = sorted(
            [*self._wires, *group_clocked_statements(scope.statements), *scope.children], key=get_order
        )
        for item in merge_adjacent_blocks(items):
            if isinstance(item, Net):
                self._define_node(item, item.name)
            elif isinstance(item, Scope):
                self._write_child(item)
            else:
                self._write_clocked_block(item)

    def _write_child(self, child: Scope) -> None:
        inputs, outputs = (
            {child.names[net]: self._get_connection(net) for net in child.ports if net in nets}
            for nets in (child.inputs, child.outputs)
        )
        self._write_instance(get_module_name(self._top_name, child), child.instance_path[-1], inputs, outputs)

    def _write_clocked_block(self, block: ClockedBlock) -> None:
        self._define_sources(map(Bits.from_node, block.registers), "")
        for statement in block.statements:
            self._define_sources(iterate_inputs([statement]), self._names[list_targets([statement])[0]])
        self._lines += [
            "",
            *write_clocked_block(self._expressions, self._scope.liveness.clocking, *block),
            "",
        ]

    def _get_connection(self, net: Net) -> Bits:
        inline_value = self._scope.get_value(net) if net in self._scope.inline_nets else None
        return inline_value or Bits.from_node(net).select(*self._ranges[net])

    def _define_sources(self, values: Iterable[Bits], reader_name: str) -> None:
        for bits in values:
            for chunk in bits.chunks:
                if chunk.source:
                    self._define_node(chunk.source, reader_name)

    def _define_node(self, node: Net | Operator, reader_name: str) -> None:
        """Write the sources of `node` and then `node`, once. An unnamed operator takes `reader_name`."""
        node = self._scope.resolve_alias(node)
        if node in self._visited or (isinstance(node, Net) and node.parameter is not None):
            # Where different bits of a vector depend on each other, it is declared before its value.
            if node in self._names:
                self._declare_node(node, "wire")
            return
        # The fields that are slices of one word are written together, so that they show its layout.
        if isinstance(node, Net) and node in self._slices.get(node.creation_index, ()):
            for field in self._slices.pop(node.creation_index):
                self._define_node(field, reader_name)
            return
        self._visited.add(node)
        if isinstance(node, Operator):
            self._define_sources(node.select_operands(*self._ranges[node]), node.name or reader_name)
            if node in self._expressions.wire_operators:
                self._names[node] = self._scope.namespace.allocate_name(
                    node.name or f"{reader_name}_{node.opcode.noun}"
                )
                self._write_definition(node, node)
        elif value := self._scope.get_value(node):
            operator = self._claim_operator(node, value)
            self._define_sources(
                operator.select_operands(0, value.width) if operator else [value], self._names[node]
            )
            self._write_definition(node, operator or value)
        else:
            self._declare_node(
                node, "reg" if node.is_register and node.driver is self._scope.module else "wire"
            )

    def _claim_operator(self, net: Net, value: Bits) -> Operator | None:
        """If `value` is an operator that needs a wire and has none yet, make `net` that wire."""
        operator = value.chunks[0].source
        if (
            not isinstance(operator, Operator)
            or operator not in self._expressions.wire_operators
            or operator in self._visited
        ):
            return None
        if value.chunks != (Chunk(operator, 0, value.width),) or self._ranges[operator] != (0, value.width):
            return None
        self._scope.aliases[operator] = net
        return operator

    def _write_definition(self, node: Net | Operator, value: Bits | Operator) -> None:
        name, live = self._names[node], self._ranges[node]
        if isinstance(value, Operator) and value.opcode is Opcode.CASE:
            self._lines.append("")
            if is_declared := node in self._kinds:
                # It had to be declared early, as a wire, so the block needs a variable of its own.
                name = self._scope.namespace.allocate_name(f"{name}_{value.opcode.noun}")
                self._lines.append(f"{INDENT}reg {_format_width(live[1] - live[0])}{name};")
            self._declare_node(node, "reg")
            self._lines += write_case_block(self._expressions, value, name, *live)
            self._lines += [f"{INDENT}assign {self._names[node]} = {name};"] * is_declared + [""]
            return
        text = (
            self._expressions.format_operator(value, *live)
            if isinstance(value, Operator)
            else self._expressions.format_bits(value, node)
        )
        if node in self._kinds or node in self._ports or (isinstance(node, Net) and node.attributes):
            self._declare_node(node, "wire")
            self._lines.append(format_statement(1, f"assign {name} = ", text))
        else:
            self._lines.append(format_statement(1, f"{self._begin_declaration(node, 'wire')} = ", text))

    def _declare_node(self, node: Net | Operator, kind: str) -> None:
        if node in self._ports:
            self._kinds.setdefault(node, kind)
        elif node not in self._kinds:
            remark = "  // signed" if isinstance(node, Net) and node.is_signed else ""
            self._lines.append(f"{INDENT}{self._begin_declaration(node, kind)};{remark}")

    def _begin_declaration(self, node: Net | Operator, kind: str) -> str:
        """Write the comment of `node`, and return its declaration without a value or a semicolon."""
        self._kinds[node] = kind
        text = f"{kind} {_format_width(self._scope.liveness.get_width(node))}{self._names[node]}"
        self._lines += format_comment(node.comment, depth=1)
        if isinstance(node, Operator):
            return text
        attributes = "".join(
            f"(* {key} = {_format_parameter(value)} *) " for key, value in node.attributes.items()
        )
        return attributes + text + f" [0:{node.depth - 1}]" * bool(node.depth)

    def _format_ports(self) -> str:
        scope, lines = self._scope, []
        widths = [_format_width(scope.liveness.get_width(net)) for net in scope.ports]
        for net, width in zip(scope.ports, widths, strict=True):
            direction, kind = (
                ("input", "wire")
                if net in scope.inputs
                else ("output", self._kinds.get(scope.resolve_alias(net), "wire"))
            )
            declaration = (
                f"{INDENT}{direction:<6} {kind:<4} {width:<{max(map(len, widths))}}{self._names[net]}"
            )
            comment = net.comment or scope.resolve_alias(net).comment
            lines.append("\n".join([*format_comment(comment, depth=1), declaration]))
        return ",\n".join(lines)

    def _write_instance(
        self, module_name: str, name: str, inputs: Mapping[str, Bits], outputs: Mapping[str, Bits]
    ) -> None:
        self._lines.append("")
        self._define_sources([*inputs.values(), *outputs.values()], name)
        connections = {port: self._expressions.format_bits(bits) for port, bits in inputs.items()}
        connections |= {port: self._expressions.format_target(bits) for port, bits in outputs.items()}
        column = max(map(len, connections))
        lines = [format_statement(2, f".{port:<{column}}(", text, ")") for port, text in connections.items()]
        self._lines += ["", f"{INDENT}{module_name} {name} (", ",\n".join(lines), f"{INDENT});", ""]

    def _write_external_instance(self, instance: ExternalInstance) -> None:
        parameters = ", ".join(
            f".{key}({_format_parameter(value)})" for key, value in instance.parameters.items()
        )
        module_name = instance.module_name + f" #({parameters})" * bool(parameters)
        self._write_instance(
            module_name, self._scope.namespace.allocate_name(instance.name), instance.inputs, instance.outputs
        )

    def _write_unused_bits(self) -> None:
        """List the bits that nothing reads, in a wire whose name tells lint tools that this is intended."""
        unused = []
        for node in {**self._scope.inputs, **self._kinds}:
            if node in self._scope.inputs or node not in self._ports:
                start, stop = self._ranges[node]
                is_read = f"{self._expressions.read_masks[node]:0{stop}b}"[::-1]
                runs = re.compile("0+").finditer(is_read, start)
                unused += [Group(self._expressions.format_range(node, *run.span())) for run in runs]
        if unused:
            prefix = f"(* unused *) wire {self._scope.namespace.allocate_name('unused_bits')} = "
            self._lines += [
                "",
                format_statement(1, prefix, Group("^{", join_groups(f",{BREAK}", unused), "}")),
            ]


def _format_width(width: int) -> str:
    return f"[{width - 1}:0] " if width > 1 else ""


def _format_parameter(value: object) -> str:
    """Return the value of an attribute or of an instance's parameter: a string or a number."""
    if isinstance(value, str):
        return '"{}"'.format(re.sub(r'["\\]', r"\\\g<0>", " ".join(value.split())))
    if isinstance(value, Const):
        return format_literal(value.value % 2 ** len(value), len(value))
    return str(int(value) if isinstance(value, bool) else value)
