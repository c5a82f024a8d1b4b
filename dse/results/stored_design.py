"""The design of a result row, which is data until it is built."""

from dataclasses import fields
from functools import cached_property

from dse.results.row import ResultRow, extract_settings
from dse.study.design import Design
from dse.study.study import load_design


class StoredDesign(Design):
    """A design whose `settings`, TOML, display and comparison use only the cells of `row`.

    Its extensions are run, and its curve and library files are opened, only when it is passed to
    `load_design` (as `measure`, `check` and `export_design` do) or a field of `Design` is read.
    """

    def __init__(self, row: ResultRow) -> None:
        self._row = dict(row)

    @property
    def settings(self) -> dict[str, object]:
        return extract_settings(self._row)

    @cached_property
    def _loaded(self) -> Design:
        return load_design(self.settings)

    def __getattr__(self, name: str) -> object:
        if name not in (field.name for field in fields(Design)):
            raise AttributeError(name)
        return getattr(self._loaded, name)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Design) and self.settings == other.settings

    def __hash__(self) -> int:
        return hash(self._loaded)

    def __repr__(self) -> str:
        return f"StoredDesign({self.settings!r})"
