"""One datapath that executes the programs of several curves."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, cast

from generators.core.datapath import Datapath
from generators.core.encoding import MicrocodeEncoding
from generators.core.full_width.datapath import FullWidthDatapath
from generators.core.full_width.unit_models import FullWidthUnits, MultiplierModel
from generators.core.multi_curve.unit_models import (
    CurveMode,
    SharedLinearCombinationModel,
    SharedMacModel,
    SharedMultiplierModel,
)
from generators.core.word_serial.datapath import WordSerialDatapath
from generators.units.linear_combination import LinearForm
from generators.units.multi_curve.multiplier import share_multipliers
from models.compiler.machine import Machine


class CurveTarget(NamedTuple):
    """What the program of one curve is traced and lowered for, on a shared datapath."""

    machine: Machine
    radices: tuple[int, int]
    machine_key: Hashable


def share_datapaths(parts: Sequence[Datapath]) -> tuple[Datapath, list[CurveTarget]]:
    """Return one datapath for the curves whose own datapaths are `parts`, and the target of each curve.

    Its registers are those of the widest part. A curve uses their low bits, or their low words.
    """
    shared = parts[0]
    machines = [part.machine for part in parts]
    if len(parts) > 1 and isinstance(shared, WordSerialDatapath):
        shared = _share_word_serial(cast(Sequence[WordSerialDatapath], parts))
    elif len(parts) > 1:
        shared = SharedFullWidthDatapath.from_parts(cast(Sequence[FullWidthDatapath], parts))
        parts, machines = shared.parts, shared.list_curve_machines()
    targets = [
        CurveTarget(machine, part.radices, part.machine_key)
        for machine, part in zip(machines, parts, strict=True)
    ]
    return shared, targets


def _share_word_serial(parts: Sequence[WordSerialDatapath]) -> WordSerialDatapath:
    widest = max(parts, key=lambda part: part.word_count)
    shared = replace(widest)
    shared._mac_model = SharedMacModel([part._mac_model for part in parts], parts.index(widest))
    shared.curve_read_widths = tuple(part.word_width * part.word_count for part in parts)
    return shared


@dataclass(eq=False)
class SharedFullWidthDatapath(FullWidthDatapath):
    """A `FullWidthDatapath` whose units have modes for each of `parts`. `curve` has the largest prime."""

    parts: Sequence[FullWidthDatapath]

    @classmethod
    def from_parts(cls, parts: Sequence[FullWidthDatapath]) -> SharedFullWidthDatapath:
        variants = share_multipliers([part.field_multiplier for part in parts])
        parts = [
            replace(part, field_multiplier=variant, word_width=max(part.word_width, variant.width))
            for part, variant in zip(parts, variants, strict=True)
        ]
        largest = max(parts, key=lambda part: part.curve.p)
        word_width = max(part.word_width for part in parts)
        return cls(
            largest.curve, largest.field_multiplier, largest.inverter, largest.config, word_width, parts
        )

    def list_curve_machines(self) -> list[Machine]:
        """Return the machine for each curve: its own register range, and its view of the shared units."""
        return [
            replace(part.machine, units=units.list_all())
            for part, units in zip(self.parts, self._curve_units, strict=True)
        ]

    @cached_property
    def _curve_units(self) -> list[FullWidthUnits]:
        curve_units = [part.units for part in self.parts]
        if not self.config.mod_n_word:
            return curve_units
        models = [cast(MultiplierModel, units.scalar_multipliers[0]) for units in curve_units]
        variants = share_multipliers([model.multiplier for model in models])
        return [
            units._replace(scalar_multipliers=[replace(model, multiplier=variant)])
            for units, model, variant in zip(curve_units, models, variants, strict=True)
        ]

    @cached_property
    def units(self) -> FullWidthUnits:
        widest_index = [part.word_width for part in self.parts].index(self.word_width)
        field_multipliers, scalar_multipliers, saus = zip(*self._curve_units, strict=True)
        return FullWidthUnits(
            [SharedMultiplierModel(models, widest_index) for models in zip(*field_multipliers, strict=True)],
            [SharedMultiplierModel(models, widest_index) for models in zip(*scalar_multipliers, strict=True)],
            SharedLinearCombinationModel(saus, widest_index),
        )

    def _list_sau_forms(self, encoding: MicrocodeEncoding) -> list[LinearForm]:
        return [form for _, form in cast(list[CurveMode[LinearForm]], encoding.get_modes(self.units.sau))]
