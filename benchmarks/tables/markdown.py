"""Markdown tables, and the markers between which a page holds generated text."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence

#: The header, followed by the body.
type TableRows = Iterable[Sequence[object]]
#: By marker name, a function that returns a table, or a phrase to go inside a sentence.
type FragmentBuilders = Mapping[str, Callable[[], TableRows | str]]

MARKER_PATTERN = re.compile(r"<!-- (?P<name>\w+) -->.*?<!-- end -->", re.DOTALL)


def format_cell(value: object) -> str:
    """Return `value` as text: a number below 1,000 has three significant digits, or four from 100."""
    if isinstance(value, float | int):
        return f"{value:,.0f}" if value >= 1000 else f"{value:.{4 if value >= 100 else 3}g}"
    return str(value or "")


def format_table(rows: TableRows) -> str:
    """Return `rows` in Markdown, or "" if they are only a header."""
    header, *body = rows
    lines = (header, ["---"] * len(header), *body) if body else ()
    return "".join(f"| {' | '.join(map(format_cell, line))} |\n" for line in lines)


def fill_markers(page: str, builders: FragmentBuilders) -> str:
    """Return `page` with the output of `builders[name]` between each `<!-- name -->` and `<!-- end -->`."""

    def build_fragment(match: re.Match[str]) -> str:
        fragment = builders[match["name"]]()
        text = fragment if isinstance(fragment, str) else f"\n{format_table(fragment)}"
        return f"<!-- {match['name']} -->{text}<!-- end -->"

    return MARKER_PATTERN.sub(build_fragment, page)
