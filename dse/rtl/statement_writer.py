"""The `always` blocks of one module."""

import textwrap
from collections.abc import Iterator, Sequence

from dse.rtl.expression_writer import ExpressionWriter
from dse.rtl.layout import INDENT, LINE_WIDTH, Group, format_comment, format_statement
from dse.rtl.names import format_constant_name
from dse.rtl.netlist import Assignment, Bits, Branch, ClockAndReset, Net, Operator, Statement


def write_case_block(
    writer: ExpressionWriter, operator: Operator, name: str, start: int, stop: int
) -> Iterator[str]:
    """Yield the block that assigns bits `start` to `stop` of the `CASE` `operator` to the variable `name`."""
    selector, *values, default = operator.select_operands(start, stop)
    yield f"{INDENT}always @* begin"
    yield format_statement(2, "case (", writer.format_bits(selector), ")")
    for index, (label, value) in enumerate(zip(operator.labels, values, strict=True)):
        if operator.comments:
            yield from format_comment(operator.comments[index], depth=3)
        yield format_statement(
            3, f"{_format_label(writer, selector, label)}: {name} = ", writer.format_bits(value)
        )
    if isinstance(selector.node, Net):
        labelled = {value for label in operator.labels for value in label}
        others = [text for value, text in selector.node.value_names.items() if value not in labelled]
        yield from format_comment(", ".join(map(format_constant_name, others)), depth=3)
    yield format_statement(3, f"default: {name} = ", writer.format_bits(default))
    yield from (f"{INDENT * 2}endcase", f"{INDENT}end")


def write_clocked_block(
    writer: ExpressionWriter,
    clocking: ClockAndReset,
    registers: Sequence[Net],
    statements: Sequence[Statement],
) -> Iterator[str]:
    """Yield the block of `statements`. Either all of their `registers` have a reset, or none."""
    events = f"posedge {writer.format_bits(Bits.from_node(clocking.clock)).flat}"
    if registers[0].reset_value is None:
        yield f"{INDENT}always @({events}) begin"
        yield from _write_statements(writer, statements, 2)
    else:
        reset, is_low = writer.format_bits(Bits.from_node(clocking.reset)).flat, clocking.is_reset_active_low
        events += f" or {'negedge' if is_low else 'posedge'} {reset}" * clocking.is_reset_async
        resets = [
            Assignment(net, 0, Bits.from_constant(net.reset_value or 0, net.width)) for net in registers
        ]
        yield f"{INDENT}always @({events}) begin"
        yield f"{INDENT * 2}if ({'!' * is_low}{reset}) begin"
        yield from _write_statements(writer, resets, 3)
        yield from _write_else(writer, statements, 2)
    yield f"{INDENT}end"


def _write_statements(writer: ExpressionWriter, statements: Sequence[Statement], depth: int) -> Iterator[str]:
    for statement in _merge_branches(statements):
        if isinstance(statement, Assignment):
            yield format_statement(
                depth,
                f"{_format_target(writer, statement)} <= ",
                writer.format_bits(statement.value, statement.target),
            )
        elif statement.selector.width == 1:
            yield from _join_short_if(list(_write_if(writer, statement, depth, "if (")))
        else:
            yield format_statement(depth, "case (", writer.format_bits(statement.selector), ")")
            labels = [_format_label(writer, statement.selector, label) for label in statement.labels]
            for label, body in zip([*labels, "default"], statement.bodies, strict=True):
                lines = list(_write_statements(writer, body, depth + 2))
                if len(lines) > 1 or "\n" in "".join(lines):
                    yield from (f"{INDENT * (depth + 1)}{label}: begin", *lines, f"{INDENT * (depth + 1)}end")
                elif lines or label == "default" or statement.bodies[-1]:
                    yield f"{INDENT * (depth + 1)}{label}: {''.join(lines).lstrip() or ';'}"
            yield f"{INDENT * depth}endcase"


def _merge_branches(statements: Sequence[Statement]) -> list[Statement]:
    """Return the clocked `statements`, with adjacent branches on the same condition as one."""
    merged: list[Statement] = []
    for statement in statements:
        last = merged[-1] if merged else None
        if isinstance(statement, Branch) and isinstance(last, Branch) and last[:2] == statement[:2]:
            bodies = tuple(a + b for a, b in zip(last.bodies, statement.bodies, strict=True))
            merged[-1] = last._replace(bodies=bodies)
        else:
            merged.append(statement)
    return merged


def _join_short_if(lines: list[str]) -> list[str]:
    """Return the `lines` of an `if`, as one line if its body is a single short assignment."""
    line = lines[0].removesuffix("begin") + lines[1].lstrip()
    is_short = len(lines) == 3 and len(line) <= LINE_WIDTH and "\n" not in line and " if (" not in lines[1]
    return [line] if is_short else lines


def _write_if(writer: ExpressionWriter, branch: Branch, depth: int, prefix: str) -> Iterator[str]:
    then_body, else_body = branch.bodies
    if then_body:
        condition = writer.format_bits(branch.selector)
    else:
        condition, then_body, else_body = Group("~", writer.format_operand(branch.selector)), else_body, []
    yield format_statement(depth, prefix, condition, ") begin")
    yield from _write_statements(writer, then_body, depth + 1)
    yield from _write_else(writer, else_body, depth)


def _write_else(writer: ExpressionWriter, body: Sequence[Statement], depth: int) -> Iterator[str]:
    """Yield the end of an `if`, with `body` as its `else`."""
    if len(body) == 1 and isinstance(body[0], Branch) and body[0].selector.width == 1:
        yield from _write_if(writer, body[0], depth, "end else if (")
        return
    if body:
        yield f"{INDENT * depth}end else begin"
        yield from _write_statements(writer, body, depth + 1)
    yield f"{INDENT * depth}end"


def _format_target(writer: ExpressionWriter, assignment: Assignment) -> str:
    target, start, stop = assignment.target, assignment.start, assignment.start + assignment.value.width
    text = writer.format_range(target, start, stop)
    if assignment.address is None:
        return text
    name = writer.format_range(target, 0, target.width)
    return f"{name}[{writer.format_bits(assignment.address).flat}]{text.removeprefix(name)}"


def _format_label(writer: ExpressionWriter, selector: Bits, label: Sequence[int]) -> str:
    values = (Bits.from_constant(value, selector.width) for value in label)
    text = ", ".join(writer.format_bits(value, selector.node).flat for value in values)
    return f"\n{INDENT * 3}".join(textwrap.wrap(text, LINE_WIDTH - 30))
