"""The syntax of Liberty files: nested groups of attributes."""

import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field

_STRING = r'"(?:[^"\\]++|\\[\s\S])*+"'
_COMMENT = r"/\*[\s\S]*?\*/|//[^\n]*"
_STRING_OR_COMMENT = re.compile(rf"({_STRING})|{_COMMENT}")
_INCLUDE = re.compile(rf'{_STRING}|{_COMMENT}|\binclude_file\s*\(\s*(?P<path>"[^"]*"|[^)]*?)\s*\)[ \t]*;?')
# Power tables are over half of a library, and only those of a netlist's cells are needed.
_POWER_GROUP = re.compile(r"\b(?:internal|leakage)_power\s*\([^)]*\)\s*\{(?:[^{}]++|\{[^{}]*+\})*+\}")
_STRING_OR_BRACE = re.compile(rf"{_STRING}|[{{}}]")
_STATEMENT = re.compile(
    rf"""[\s;]*+(?:
        (?P<close>\}})
      | (?P<name>[\w.]+)\s*+(?: :\s*+(?P<value>{_STRING}|[^;\n}}]*+)
                              | \((?P<arguments>(?:{_STRING}|[^)"]++)*+)\)\s*+(?P<open>\{{)? )
    )""",
    re.VERBOSE,
)


class LibertyError(ValueError):
    """The text is not Liberty, or describes a library that the flow cannot use."""


@dataclass
class LibertyGroup:
    """``kind (name) { ... }``. Values are unquoted, and those of a repeated complex attribute are joined."""

    kind: str
    name: str
    attributes: dict[str, str] = field(default_factory=dict)
    groups: list[LibertyGroup] = field(default_factory=list)

    @property
    def names(self) -> list[str]:
        """The group's arguments, of which ``pin (A, B)`` and ``ff (IQ, IQN)`` have several."""
        return self.name.replace(",", " ").split()

    def iter_groups(self, kind: str) -> Iterator[LibertyGroup]:
        return (group for group in self.groups if group.kind == kind)

    def find_group(self, kind: str, name: str | None = None) -> LibertyGroup | None:
        return next((group for group in self.iter_groups(kind) if name in (None, group.name)), None)

    def get_text(self, attribute: str) -> str:
        return self.attributes.get(attribute, "")

    def is_true(self, attribute: str) -> bool:
        return self.get_text(attribute).casefold() == "true"

    def get_numbers(self, attribute: str) -> list[float]:
        try:
            return [float(token) for token in self.get_text(attribute).replace(",", " ").split()]
        except ValueError:
            raise LibertyError(f"`{attribute}` of {self.kind} {self.name} is not a number") from None

    def get_number(self, attribute: str, default: float = 0.0) -> float:
        return next(iter(self.get_numbers(attribute)), default)


def expand_includes(text: str, read_file: Callable[[str], str]) -> str:
    """Return `text` with each ``include_file (path)`` statement replaced by `read_file(path)`."""
    return _INCLUDE.sub(
        lambda match: match[0] if match["path"] is None else read_file(match["path"].strip('"')) + "\n", text
    )


def parse_liberty(text: str, power_cells: Collection[str] | None = None) -> LibertyGroup:
    """Return the `library` group of a Liberty file's `text`.

    Power groups are left out, unless `power_cells` is given. Then all other cells are left out instead.
    """
    text = _STRING_OR_COMMENT.sub(r"\1", re.sub(r"\\[ \t\r]*\n", "", text))
    text = (_POWER_GROUP.sub("", text) if power_cells is None else text).rstrip("; \t\r\n")
    stack = [LibertyGroup("file", "")]
    position = 0
    while position < len(text):
        match = _STATEMENT.match(text, position)
        if not match or (match["close"] and len(stack) == 1):
            raise LibertyError(f"syntax error at {text[position : position + 60].strip()[:30]!r}")
        position = match.end()
        close, name, value, arguments, opens_group = match.groups()
        # An escaped quote delimits a pin name that begins with a digit.
        content = (value or arguments or "").replace('\\"', "").replace('"', "").strip()
        if close:
            stack.pop()
        elif opens_group and name == "cell" and power_cells is not None and content not in power_cells:
            position = _find_group_end(text, position)
        elif opens_group:
            stack[-1].groups.append(LibertyGroup(name, content))
            stack.append(stack[-1].groups[-1])
        elif value is None and name in stack[-1].attributes:
            stack[-1].attributes[name] += f", {content}"
        else:
            stack[-1].attributes[name] = content
    if len(stack) > 1:
        raise LibertyError(f"unexpected end of file in {stack[-1].kind} {stack[-1].name}".strip())
    libraries = list(stack[0].iter_groups("library"))
    if len(libraries) != 1:
        raise LibertyError(f"expected one `library` group, found {len(libraries)}")
    return libraries[0]


def _find_group_end(text: str, position: int) -> int:
    """Return the position after the brace that closes the group whose body starts at `position`."""
    depth = 1
    for match in _STRING_OR_BRACE.finditer(text, position):
        if not (depth := depth + (match[0] == "{") - (match[0] == "}")):
            return match.end()
    raise LibertyError("unexpected end of file in a cell")
