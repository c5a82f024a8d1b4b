"""A study: the designs that its lists span, and the goal that chooses among them."""

import itertools
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from dse.errors import InputError, error_context
from dse.runtime.files import read_toml
from dse.study.design import Design
from dse.study.goal import Goal
from dse.study.hardware import build_hardware
from dse.study.migrations import read_manifest_design
from dse.study.parser import DEFAULTS, SearchBudget, Space, StudySettings
from models.errors import Impossible

#: The most combinations that a study may span.
MAX_COMBINATIONS = 250_000

#: A study file, or its contents as a dict.
type StudySource = str | Path | Mapping[str, object]


@dataclass(frozen=True)
class Study:
    name: str
    #: The distinct designs that can exist, with their options resolved.
    designs: tuple[Design, ...] = field(repr=False)
    #: The combinations that cannot, with the reason.
    impossible: Mapping[Design, str] = field(repr=False)
    goal: Goal
    search: SearchBudget


def load_study(source: StudySource, overrides: Mapping[str, object] | None = None) -> Study:
    """Return the study in the file or dict `source`. `overrides` are values by dotted key."""
    settings = StudySettings().apply_document(DEFAULTS, Path())
    if isinstance(source, Mapping):
        settings = settings.apply_document(source, Path())
    else:
        path = Path(source)
        document = read_manifest_design(path) if path.suffix.casefold() == ".json" else read_toml(path)
        with error_context(path):
            if not document:
                raise InputError("the file has no keys; `dse init` writes a study to start from")
            settings = replace(settings, name=path.stem).apply_document(document, path.parent)
    settings = settings.apply_document(overrides or {}, Path())

    spaces = [{**settings.shared, **space} for space in settings.spaces]
    combination_count = sum(math.prod(map(len, space.values())) for space in spaces)
    if combination_count > MAX_COMBINATIONS:
        raise InputError(
            f"the study spans {combination_count:,} combinations, and the limit is {MAX_COMBINATIONS:,}; "
            "shorten its lists, or split it into [[space]] tables that leave out what you do not need"
        )
    points = dict(point for space in spaces for point in _iterate_points(space))
    designs = tuple(design for design, reason in points.items() if reason is None)
    impossible = {design: reason for design, reason in points.items() if reason is not None}
    if not designs:
        first = "" if len(impossible) == 1 else "no point of the study can exist. The first: "
        raise InputError(first + next(iter(impossible.values())))
    return Study(settings.name, designs, impossible, settings.goal, settings.search)


def load_design(source: StudySource | Design, overrides: Mapping[str, object] | None = None) -> Design:
    """Return the design in `source`: a study with one value for each key, or the manifest of an export."""
    if isinstance(source, Design):
        # The design of a `Choice` is a subclass that holds only settings until it is loaded here.
        return source if type(source) is Design and not overrides else load_design(source.settings, overrides)
    study = load_study(source, overrides)
    if len(settings := [design.settings for design in (*study.designs, *study.impossible)]) > 1:
        keys = dict.fromkeys(key for point in settings for key in point)
        swept = [key for key in keys if len({str(point[key]) for point in settings if key in point}) > 1]
        raise InputError(
            f"this is a study of {len(settings)} points, and one design is needed; "
            f"use `dse sweep`, or --set one value for each of {', '.join(swept or keys)}"
        )
    return study.designs[0]


def ensure_study(source: StudySource | Study) -> Study:
    return source if isinstance(source, Study) else load_study(source)


def _iterate_points(space: Space) -> Iterator[tuple[Design, str | None]]:
    """Yield each design of `space`, with the reason if it is impossible."""
    keys = [key for key in space if key not in ("kind", "curve", "target", "clock")]
    for kind, curve, *values in itertools.product(
        space["kind"], space["curve"], *map(space.__getitem__, keys)
    ):
        hardware, reason = build_hardware(kind, curve.curves, dict(zip(keys, values, strict=True))), None
        try:
            hardware = hardware.resolve_options()
        except Impossible as error:
            reason = str(error)
        for target, clock in itertools.product(space["target"], space["clock"]):
            yield Design(hardware, curve.setting, target, clock), reason
