"""Line breaking of Verilog text."""

import textwrap
from collections.abc import Iterator

LINE_WIDTH = 110
#: Wide enough that a line of a docstring is not wrapped again.
_COMMENT_WIDTH = 116
INDENT = "  "
#: In a `Group`, a space if the group fits on its line, and otherwise a line break.
BREAK = "\n"
#: Some EDA tools reject files that are not ASCII, so the mathematical symbols in comments are spelled out.
_ASCII_SYMBOLS = str.maketrans(
    {"·": "*", "×": "x", "−": "-", "±": "+/-", "≡": "==", "≤": "<=", "≥": ">=", "≠": "!="}
    | {"²": "^2", "³": "^3", "⌈": "ceil(", "⌉": ")", "⌊": "floor(", "⌋": ")", "Σ": "sum of"}
)


class Group:
    """Text whose breaks are either all spaces or all line breaks, aligned with its first character.

    If `is_filled`, it instead breaks only where a line is full.
    """

    def __init__(self, *parts: str | Group, is_filled: bool = False) -> None:
        self.parts, self._is_filled = parts, is_filled
        self.flat: str = "".join(
            part.flat if isinstance(part, Group) else part.replace(BREAK, " ") for part in parts
        )

    def render(self, column: int) -> str:
        """Return the text for a start in `column`."""
        if column + len(self.flat) < LINE_WIDTH - 1:
            return self.flat
        text, indentation = "", "\n" + " " * column
        for part, following in zip(self.parts, (*self.parts[1:], ""), strict=True):
            _, line_break, last_line = text.rpartition("\n")
            position = len(last_line) + (0 if line_break else column)
            if isinstance(part, Group):
                text += part.render(position)
                continue
            fits = self._is_filled and position + len(Group(part, following).flat) < LINE_WIDTH - 2
            text += part.replace(BREAK, " " if fits else indentation)
        return text


def join_groups(separator: str, groups: list[Group]) -> Group:
    return Group(*[part for group in groups for part in (separator, group)][1:])


def format_statement(depth: int, prefix: str, value: Group, suffix: str = ";") -> str:
    """Return `prefix`, `value` and `suffix` at indentation `depth`. A long value starts on its own line."""
    line = INDENT * depth + prefix
    if len(line.rpartition("\n")[2] + value.flat + suffix) <= LINE_WIDTH or not prefix.endswith(" "):
        return line + value.render(len(line.rpartition("\n")[2])) + suffix
    indentation = INDENT * (depth + 2)
    return f"{line.rstrip()}\n{indentation}{value.render(len(indentation))}{suffix}"


def format_comment(text: str, depth: int = 0) -> Iterator[str]:
    """Yield `text` as comment lines at indentation `depth`. No tool reads a directive after three slashes."""
    for line in text.translate(_ASCII_SYMBOLS).splitlines():
        for wrapped in textwrap.wrap(line, _COMMENT_WIDTH) or [""]:
            yield f"{INDENT * depth}/// {wrapped}".rstrip("\\ ")
