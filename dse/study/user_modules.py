"""Imports an extension file and the user's modules that it imports from a snapshot of their source.

The snapshot is hashed into the cache key and is sent to workers, so the code that runs is always the code
that was hashed. Each load puts its modules in a private package, and gives them their own `__import__`.
They therefore bypass `.pyc` files and earlier imports, and two extensions can each have a `helper.py`.
"""

import ast
import builtins
import importlib
import itertools
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from importlib.abc import InspectLoader, Loader
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import module_from_spec, resolve_name
from pathlib import Path
from types import ModuleType
from typing import cast

from dse.runtime.cache import TOOLKIT_PACKAGES

PACKAGE_PREFIX = "_dse_extension_"
#: The name of the extension file itself in a snapshot.
ENTRY_MODULE = "__extension__"

# A private copy of these would define classes that the toolkit does not recognize.
_SHARED_MODULES = frozenset({"dse", "amaranth", "__main__", *sys.stdlib_module_names})
_package_numbers = itertools.count()


@dataclass(frozen=True)
class ModuleSource:
    path: str
    text: str
    #: The directories of a package's submodules. None for a plain module.
    search_path: tuple[str, ...] | None = None


class SnapshotImporter(Loader):
    """Imports modules from `sources`, which maps each module's name to its source.

    Unless `is_sealed`, a user's module that is missing from `sources` is read from disk and added.
    """

    def __init__(self, sources: Mapping[str, ModuleSource], *, is_sealed: bool) -> None:
        self.sources = dict(sources)
        self._is_sealed = is_sealed
        self._package = f"{PACKAGE_PREFIX}{next(_package_numbers)}"
        self._builtins = {**vars(builtins), "__import__": self._execute_import}
        self._importlib = ModuleType("importlib")
        vars(self._importlib).update(
            import_module=self._import_module, __getattr__=partial(getattr, importlib)
        )

    def run_entry_module(self) -> None:
        """Run the extension file, add the modules that it may import later, and seal the snapshot."""
        if _SnapshotFinder not in sys.meta_path:
            sys.meta_path.insert(0, _SnapshotFinder)
        sys.modules[self._package] = module_from_spec(ModuleSpec(self._package, self, is_package=True))
        importlib.invalidate_caches()
        original_path = sys.path.copy()
        try:
            importlib.import_module(f"{self._package}.{ENTRY_MODULE}")
            if not self._is_sealed:
                self._add_deferred_imports()
        finally:
            # The directories that one extension adds must not resolve another's imports.
            sys.path[:] = original_path
            self._is_sealed = True

    def build_spec(self, qualified_name: str) -> ModuleSpec | None:
        """Return the spec of `qualified_name`, a name in the private package, or None if there is none."""
        source = self._find_source(qualified_name.partition(".")[2])
        if source is None:
            return None
        spec = ModuleSpec(qualified_name, self, origin=source.path, is_package=source.search_path is not None)
        spec.has_location = True
        return spec

    def exec_module(self, module: ModuleType) -> None:
        source = self.sources[module.__name__.partition(".")[2]]
        vars(module)["__builtins__"] = self._builtins
        exec(compile(source.text, source.path, "exec"), vars(module))

    def _execute_import(
        self,
        name: str,
        globals: Mapping[str, object] | None = None,
        locals: Mapping[str, object] | None = None,
        fromlist: Sequence[str] | None = (),
        level: int = 0,
    ) -> ModuleType:
        """Replace `__import__` in the user's modules."""
        top_level_name = name.partition(".")[0]
        if level == 0 and self._find_source(top_level_name):
            module = builtins.__import__(f"{self._package}.{name}", fromlist=fromlist or ())
            return module if fromlist else sys.modules[f"{self._package}.{top_level_name}"]
        module = builtins.__import__(name, globals, locals, fromlist or (), level)
        return self._importlib if module is importlib else module

    def _import_module(self, name: str, package: str | None = None) -> ModuleType:
        """Replace `importlib.import_module`, which does not call `__import__`, in the user's modules."""
        return self._execute_import(resolve_name(name, package), fromlist=["__name__"])

    def _find_source(self, name: str) -> ModuleSource | None:
        """Return the source of the module `name`, or None if it is missing or is not one of the user's."""
        if name in self.sources:
            return self.sources[name]
        spec = self._find_on_disk(name)
        if spec is None:
            return None
        if self._is_sealed:
            raise ImportError(
                f"module {name!r} was not found when the extension was loaded, so edits to it cannot be "
                "detected; import it with an import statement, or at the top level of the file"
            )
        # A namespace package has no origin and no code.
        text = cast(InspectLoader, spec.loader).get_source(spec.name) if spec.origin else ""
        if text is None:
            raise ImportError(f"{spec.origin} has no Python source; install it as a package")
        locations = spec.submodule_search_locations
        search_path = None if locations is None else tuple(locations)
        self.sources[name] = ModuleSource(spec.origin or name, text, search_path)
        return self.sources[name]

    def _find_on_disk(self, name: str) -> ModuleSpec | None:
        parent_name, _, child_name = name.rpartition(".")
        if parent_name:
            parent = self._find_source(parent_name)
            return PathFinder.find_spec(child_name, parent.search_path or ()) if parent else None
        entry_path = Path(self.sources[ENTRY_MODULE].path)
        spec = PathFinder.find_spec(name, [str(entry_path.parent), *sys.path])
        # An extension file named `models.py` can still import the toolkit's package.
        if spec is None or (name in TOOLKIT_PACKAGES and spec.origin == str(entry_path)):
            return None
        return spec if is_user_module(spec, entry_path.parent) else None

    def _add_deferred_imports(self) -> None:
        """Add the transitive closure of the imports that have not run, such as those inside functions."""
        scanned: set[str] = set()
        while unscanned := self.sources.keys() - scanned:
            scanned |= unscanned
            for importer_name in unscanned:
                for name in _list_imports(importer_name, self.sources[importer_name]):
                    # An import that cannot succeed is an error only if it runs.
                    with suppress(ImportError, SyntaxError, UnicodeDecodeError):
                        self._find_source(name)


class _SnapshotFinder:
    """The entry of `sys.meta_path` that delegates each private package to its `SnapshotImporter`."""

    @staticmethod
    def find_spec(name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        package = sys.modules.get(name.partition(".")[0]) if name.startswith(PACKAGE_PREFIX) else None
        return cast(SnapshotImporter, package.__loader__).build_spec(name) if package else None


def is_user_module(spec: ModuleSpec, extension_directory: Path | None = None) -> bool:
    """Return whether the top-level module `spec` is neither installed nor part of the toolkit."""
    locations = list(spec.submodule_search_locations or ([spec.origin] if spec.origin else []))
    if spec.name in _SHARED_MODULES or not locations:
        return False
    location = Path(locations[0]).resolve()
    # This also matches a clone of the toolkit other than the installed one.
    if spec.name in TOOLKIT_PACKAGES and (location.parent / "dse/__init__.py").is_file():
        return False
    # pip leaves a .dist-info directory beside whatever it installs, even outside site-packages.
    return location.parent == extension_directory or not any(location.parent.glob("*.dist-info"))


def _list_imports(module_name: str, source: ModuleSource) -> Iterator[str]:
    """Yield the absolute name of every module that `source` may import under a constant name."""
    # With a placeholder for the private package, relative imports also resolve in top-level modules.
    package = f"_.{module_name}" if source.search_path is not None else f"_.{module_name}".rpartition(".")[0]
    try:
        tree = ast.parse(source.text)
    except SyntaxError:
        return
    for name in itertools.chain.from_iterable(map(_list_node_imports, ast.walk(tree))):
        with suppress(ImportError):
            yield resolve_name(name, package).removeprefix("_.")


def _list_node_imports(node: ast.AST) -> list[str]:
    match node:
        case ast.Import(names=aliases):
            return [alias.name for alias in aliases]
        case ast.ImportFrom(module=module, names=aliases, level=level):
            # Each imported name may be a submodule. Looking it up also adds its parents.
            return ["." * level + ".".join(filter(None, (module, alias.name))) for alias in aliases]
        case ast.Call(
            func=ast.Name(id="import_module" | "__import__") | ast.Attribute(attr="import_module"),
            args=[ast.Constant(value=str(name)), *_],
        ):
            return [name]
    return []
