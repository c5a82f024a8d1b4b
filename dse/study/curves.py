"""The `curve` key: a standard curve, a toy curve or a curve file, or several of them joined by `+`."""

import re
from dataclasses import dataclass, replace
from itertools import combinations
from pathlib import Path

from dse.errors import InputError
from dse.study.curve_files import read_curve_file
from dse.study.sources import is_path, resolve_existing_path
from models.ecc.curves import Curve
from models.ecc.standard_curves import get_curve
from models.ecc.toy_curves import find_toy_curve
from models.ir.interface import MAX_CURVE_COUNT

#: The suffix selects p ≡ 3 mod 4, which compressed keys require.
_TOY_NAME = re.compile(r"toy-(?P<bits>\d{1,2})(?P<suffix>-3mod4)?")
#: Between the curves of one core, in the canonical form of the key.
CURVE_SEPARATOR = " + "
#: A path may contain this many plus signs.
_MAX_PLUS_SIGNS_IN_PATH = 16


@dataclass(frozen=True)
class CurveSource:
    """A curve, and in `setting` the name or absolute path by which a design file refers to it."""

    curve: Curve
    setting: str


@dataclass(frozen=True)
class CurveSetSource:
    """The curves of one design, and in `setting` their names or paths, joined by `CURVE_SEPARATOR`."""

    curves: tuple[Curve, ...]
    setting: str


def parse_curve_set(value: object, base_directory: Path) -> CurveSetSource:
    """Return the curves that `value` names, joined by `+`. Paths are relative to `base_directory`."""
    names = split_curve_setting(str(value), base_directory)
    if len(names) > MAX_CURVE_COUNT:
        raise InputError(f"a core has at most {MAX_CURVE_COUNT} curves, and this one names more")
    if len(names) > 1 and not all(names):
        raise InputError(f'{value!r} lacks a curve on one side of a +; write "P-256 + P-384"')
    sources = [parse_curve(name, base_directory) for name in names]
    if len(sources) > 1:
        # Results name each curve as the study does. A toy curve's own name has its constants.
        sources = [
            source
            if is_path(source.setting)
            else replace(source, curve=replace(source.curve, name=source.setting))
            for source in sources
        ]
    for first, second in combinations(sources, 2):
        if first.curve == second.curve:
            raise InputError(f"{first.setting} and {second.setting} are the same curve; name it once")
        if format_curve_label(first.curve) == format_curve_label(second.curve):
            raise InputError(
                f"{first.setting} and {second.setting} are both named {first.curve.name}, so results could "
                "not tell them apart; change the name in a curve file"
            )
    curves = tuple(source.curve for source in sources)
    return CurveSetSource(curves, CURVE_SEPARATOR.join(source.setting for source in sources))


def split_curve_setting(text: str, base_directory: Path = Path()) -> list[str]:
    """Return the names and paths that `+` joins in `text`. It splits no path of an existing file.

    Splitting stops after one more than `MAX_CURVE_COUNT`.
    """
    pieces, names = text.split("+"), list[str]()
    while pieces and len(names) <= MAX_CURVE_COUNT:
        counts = range(min(len(pieces), _MAX_PLUS_SIGNS_IN_PATH + 1), 1, -1)
        count = next((n for n in counts if _is_curve_file("+".join(pieces[:n]).strip(), base_directory)), 1)
        names.append("+".join(pieces[:count]).strip())
        del pieces[:count]
    return names


def format_curve_label(curve: Curve) -> str:
    """Return the name of `curve` as a key of a breakdown: on one line, and without the separator `;`."""
    return " ".join(curve.name.replace(";", ",").split())


def _is_curve_file(text: str, base_directory: Path) -> bool:
    return is_path(text) and (base_directory / Path(text).expanduser()).is_file()


def parse_curve(value: object, base_directory: Path) -> CurveSource:
    """Return the curve that `value` names. A relative path is resolved against `base_directory`."""
    text = str(value).strip()
    if is_path(text):
        path = resolve_existing_path(text, base_directory, "curve file")
        return CurveSource(read_curve_file(path), str(path))
    try:
        if match := _TOY_NAME.fullmatch(text.casefold()):
            curve = find_toy_curve(int(match["bits"]), p_above_n=True, p_mod_4=3 if match["suffix"] else None)
            return CurveSource(curve, match[0])
        curve = get_curve(text)
    except ValueError as error:
        raise InputError(f"{error}. Give another curve as the path of a .toml, .pem or .der file") from None
    return CurveSource(curve, curve.name)
