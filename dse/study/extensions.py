"""The registry of user-defined multipliers, inverters and point formulas, from a file or from a notebook."""

import inspect
import re
import sys
import traceback
from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack
from contextvars import ContextVar
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path

import cloudpickle

from dse.errors import InputError
from dse.runtime.cache import compute_digest
from dse.runtime.files import read_text
from dse.study.user_modules import (
    ENTRY_MODULE,
    PACKAGE_PREFIX,
    ModuleSource,
    SnapshotImporter,
    is_user_module,
)
from generators.plan.resolve import FERMAT, WORD_SERIAL
from generators.plan.variants import BUILT_IN_VARIANTS, VariantTables
from generators.units.inverters import Inverter
from generators.units.multipliers import Multiplier
from models.programs.formulas import Formulas

#: The study keys that name a variant: the table of its family, and the names that stand for no class.
VARIANT_KEYS = {
    "multiplier.architecture": ("multipliers", (WORD_SERIAL,)),
    "inverter.algorithm": ("inverters", (FERMAT,)),
    "core.formulas": ("formulas", ()),
    "core.sign_formulas": ("formulas", ()),
}
VARIANT_NAME_PATTERN = re.compile(r"[a-z][a-z0-9-]*")
_RESERVED_NAMES = frozenset({WORD_SERIAL, FERMAT, "auto", *chain(*BUILT_IN_VARIANTS)})


@dataclass(frozen=True)
class Extension:
    """A snapshot of a user-defined variant. It is part of a design, and is sent to workers with it."""

    name: str
    #: The file that defines it, or None in a notebook.
    file: Path | None = field(repr=False)
    #: A hash of `code`, so that an edit changes every cache key that depends on the variant.
    version: str
    #: The source of `file` and of the user's modules that it imports, or without a file the pickled class.
    code: Mapping[str, ModuleSource] | bytes = field(repr=False, compare=False)

    def load_variant(self) -> type:
        """Return the class of this version of the variant. Its code runs once in each process."""
        if self not in _classes:
            if isinstance(self.code, bytes):
                _classes[self] = cloudpickle.loads(self.code)
            else:
                _classes[self] = _collect_variants(SnapshotImporter(self.code, is_sealed=True))[self.name]
        return _classes[self]


#: The latest version of each variant that was registered, which the next study to be loaded gets.
_registered: dict[str, Extension] = {}
_classes: dict[Extension, type] = {}
#: While an extension file runs, the variants that it has registered so far.
_collected_variants: ContextVar[dict[str, type] | None] = ContextVar("collected_variants", default=None)


def register[Variant: type](name: str) -> Callable[[Variant], Variant]:
    """Return a decorator that registers a subclass of `Multiplier`, `Inverter` or `Formulas` as `name`."""

    def register_variant(variant: Variant) -> Variant:
        _validate_variant(name, variant)
        if (collected := _collected_variants.get()) is not None:
            collected[name] = variant
        # A module that an extension imports after it was loaded must not rebind a name.
        elif not variant.__module__.startswith(PACKAGE_PREFIX):
            # A pickle differs between processes, so later processes reuse only the cached netlists.
            pickled = _pickle_by_value(variant)
            _bind_variant(Extension(name, None, compute_digest(pickled), pickled), variant)
        return variant

    return register_variant


def load_extension_file(path: Path) -> None:
    """Run the extension file at `path`, and register the variants that it defines.

    Their version is a hash of that file and of every module of the user's that it imports.
    """
    importer = SnapshotImporter({ENTRY_MODULE: ModuleSource(str(path), read_text(path))}, is_sealed=False)
    variants = _collect_variants(importer)
    if not variants:
        raise InputError(f'{path} registers no variant; decorate each class with @dse.register("name")')
    version = compute_digest(sorted((name, source.text) for name, source in importer.sources.items()))
    for name, variant in variants.items():
        _bind_variant(Extension(name, path, version, importer.sources), variant)


def get_selected_extensions(options: Mapping[str, object]) -> tuple[Extension, ...]:
    """Return the registered extensions that `options`, by dotted key, select."""
    names = (str(options.get(key)) for key in VARIANT_KEYS)
    return tuple(dict.fromkeys(_registered[name] for name in names if name in _registered))


def build_variant_tables(extensions: Iterable[Extension] | None = None) -> VariantTables:
    """Return the built-in variants and those of `extensions`, by default all that are registered."""
    selected = _registered.values() if extensions is None else extensions
    variants = {extension.name: extension.load_variant() for extension in selected}
    return BUILT_IN_VARIANTS.add_variants(variants) if variants else BUILT_IN_VARIANTS


def list_variant_names(key: str) -> list[str]:
    """Return the values that `key`, one of `VARIANT_KEYS`, can have."""
    family, special_names = VARIANT_KEYS[key]
    return [*getattr(build_variant_tables(), family), *special_names]


def _validate_variant(name: str, variant: type) -> None:
    if not VARIANT_NAME_PATTERN.fullmatch(name) or name in _RESERVED_NAMES:
        raise InputError(
            f"{name!r} cannot name a variant; use an unreserved name of lowercase letters, digits and hyphens"
        )
    if not issubclass(variant, Multiplier | Inverter | Formulas):
        raise InputError(
            f"{variant.__name__} is not a subclass of dse.Multiplier, dse.Inverter or dse.Formulas"
        )
    if inspect.isabstract(variant):
        missing = ", ".join(sorted(vars(variant)["__abstractmethods__"]))
        raise InputError(f"{variant.__name__} does not implement {missing}")


def _collect_variants(importer: SnapshotImporter) -> dict[str, type]:
    """Run the extension file of `importer`, and return the variants that it registers, by name."""
    variants: dict[str, type] = {}
    try:
        with _collected_variants.set(variants):
            importer.run_entry_module()
    except Exception as error:
        location = _locate_error(error, importer.sources)
        raise InputError(f"{location}: {type(error).__name__}: {error}") from None
    return variants


def _locate_error(error: Exception, sources: Mapping[str, ModuleSource]) -> str:
    """Return the file and line of the innermost frame of `error` that is in `sources`."""
    paths = {source.path for source in sources.values()}
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename in paths]
    return f"{frames[-1].filename}, line {frames[-1].lineno}" if frames else sources[ENTRY_MODULE].path


def _pickle_by_value(variant: type) -> bytes:
    """Pickle `variant` with the code that it uses from the user's modules, instead of references to them."""
    with ExitStack() as stack:
        for name, module in list(sys.modules.items()):
            spec = None if "." in name else getattr(module, "__spec__", None)
            is_registered = name in cloudpickle.list_registry_pickle_by_value()
            if spec and spec.name == name and not is_registered and is_user_module(spec):
                cloudpickle.register_pickle_by_value(module)
                stack.callback(cloudpickle.unregister_pickle_by_value, module)
        return cloudpickle.dumps(variant)


def _bind_variant(extension: Extension, variant: type) -> None:
    _registered[extension.name], _classes[extension] = extension, variant
