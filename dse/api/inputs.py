"""The input files of a command, which its outputs must never replace."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from dse.study.curves import split_curve_setting
from dse.study.design import Design


def list_input_files(source: object, designs: Iterable[Design]) -> list[Path]:
    """Return `source` if it is a path, and the curve, library and extension files that `designs` use."""
    paths = [Path(source)] if isinstance(source, str | Path) else []
    # Few of a large study's designs differ in the settings that name files.
    distinct = {
        (design.curve_setting, design.target, design.hardware.extensions): design for design in designs
    }
    for design in distinct.values():
        paths += _find_absolute_paths({**design.settings, "curve": split_curve_setting(design.curve_setting)})
    return paths


def _find_absolute_paths(setting: object) -> Iterator[Path]:
    if isinstance(setting, str) and Path(setting).is_absolute():
        yield Path(setting)
    elif isinstance(setting, Mapping | list):
        for item in setting.values() if isinstance(setting, Mapping) else setting:
            yield from _find_absolute_paths(item)
