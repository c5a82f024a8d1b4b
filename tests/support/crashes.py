"""The states in which a kill could leave a directory."""

from pathlib import Path

import pytest


def read_visible_files(directory):
    paths = (path for path in directory.rglob("[!.]*") if path.is_file())
    return {str(path.relative_to(directory)): path.read_bytes() for path in paths}


def observe_file_operations(action, observe):
    """Run `action`, and call `observe` after each rename or removal of a file."""

    def wrap_operation(operation):
        def run_operation(*arguments, **options):
            result = operation(*arguments, **options)
            observe()
            return result

        return run_operation

    with pytest.MonkeyPatch.context() as patch:
        for name in ("replace", "unlink"):
            patch.setattr(Path, name, wrap_operation(getattr(Path, name)))
        action()
