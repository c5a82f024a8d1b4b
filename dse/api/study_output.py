"""The output directory of a sweep or an exploration."""

from pathlib import Path

import pandas as pd

from dse.export.bundle import BUNDLE_FILES, Bundle, remove_bundle, require_removable_bundle, write_bundle
from dse.report.writer import REPORT_FILES, write_report
from dse.results.csv_file import RESULTS_FILE, format_csv
from dse.results.selection import Choice
from dse.runtime.outputs import OutputDirectory, remove_empty_directory

CHOSEN_FILE, CORE_DIRECTORY = "chosen.toml", "core"


class StudyOutput:
    """The output directory of `sweep` or `explore`. It never holds files of two runs."""

    def __init__(self, path: str | Path, force: bool = False) -> None:
        self._directory = OutputDirectory(path, force)
        self._path, self._core_path, self._force = Path(path), Path(path, CORE_DIRECTORY), force

    @property
    def paths(self) -> list[Path]:
        """Every file that a run may replace or remove."""
        names = (
            RESULTS_FILE,
            *REPORT_FILES,
            CHOSEN_FILE,
            *(f"{CORE_DIRECTORY}/{name}" for name in BUNDLE_FILES),
        )
        return [self._path / name for name in names]

    def require_writable(self, *, for_choice: bool) -> None:
        """Raise an `InputError` unless the results, and if `for_choice` a choice, can be written."""
        self._directory.require_writable(RESULTS_FILE, *REPORT_FILES)
        if self._replaces_choice(for_choice):
            self._directory.require_writable(CHOSEN_FILE)
            require_removable_bundle(self._core_path, self._force)

    def write_results(
        self, results: pd.DataFrame, choice: Choice | None = None, bundle: Bundle | None = None
    ) -> None:
        """Replace the files of an earlier run with `results`, their report, and any `choice` and `bundle`."""
        table = format_csv(results)
        with self._directory.hold_lock():
            self.require_writable(for_choice=choice is not None)
            # What derives from the old results is removed first, so that a kill cannot mix the two runs.
            if replaces_choice := self._replaces_choice(choice is not None):
                remove_bundle(self._core_path, self._force)
                self._directory.remove_files(CHOSEN_FILE)
            self._directory.remove_files(*REPORT_FILES)
            self._directory.write_file(RESULTS_FILE, table)
            write_report(results, self._path, choice, force=self._force)
            if choice and bundle:
                choice.write(self._path / CHOSEN_FILE, force=self._force)
                write_bundle(bundle, self._core_path, self._force)
            elif replaces_choice:
                remove_empty_directory(self._core_path)

    def _replaces_choice(self, has_choice: bool) -> bool:
        """A sweep removes only a choice that dse wrote, not a user's own `chosen.toml` or export."""
        return has_choice or bool(self._directory.list_recorded(CHOSEN_FILE))
