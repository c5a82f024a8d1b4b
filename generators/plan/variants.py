"""The multipliers, inverters and point formulas that options can name."""

from collections.abc import Mapping
from typing import NamedTuple

from generators.units.inverters import ALGORITHMS, Inverter
from generators.units.multipliers import ARCHITECTURES, Multiplier
from models.programs.formulas import FORMULAS, Formulas


class VariantTables(NamedTuple):
    """The classes of each family, by name. The defaults are the built-in variants."""

    multipliers: Mapping[str, type[Multiplier]] = ARCHITECTURES
    inverters: Mapping[str, type[Inverter]] = ALGORITHMS
    formulas: Mapping[str, type[Formulas]] = FORMULAS

    def add_variants(self, variants: Mapping[str, type]) -> VariantTables:
        """Return these tables with each of `variants` in the table of its base class."""

        def select_subclasses[T](base: type[T]) -> dict[str, type[T]]:
            return {name: variant for name, variant in variants.items() if issubclass(variant, base)}

        return VariantTables(
            {**self.multipliers, **select_subclasses(Multiplier)},  # type: ignore[type-abstract]
            {**self.inverters, **select_subclasses(Inverter)},  # type: ignore[type-abstract]
            {**self.formulas, **select_subclasses(Formulas)},  # type: ignore[type-abstract]
        )


BUILT_IN_VARIANTS = VariantTables()
