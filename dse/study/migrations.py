"""The version of `results.csv` and `manifest.json`, and the migrations from earlier versions."""

import json
from pathlib import Path
from typing import NamedTuple

from dse.errors import InputError, error_context
from dse.metrics import POWER_METRICS
from dse.runtime.files import read_text


class AddedKey(NamedTuple):
    """A column or design key that stored files have from format `version` on."""

    version: int
    key: str
    #: The value that describes the hardware in an older file. None leaves the key unset.
    old_value: str | int | bool | None = None
    #: `old_value` applies only where this key is set and true. `core.method` selects every core.
    condition_key: str = "kind"


#: In order of version. A new option, metric or other column needs one line here.
MIGRATIONS = (
    AddedKey(2, "format"),
    AddedKey(2, "verification_products"),
    AddedKey(2, "rate_by_curve"),
    *(AddedKey(2, key) for key in POWER_METRICS),
    *(AddedKey(2, f"energy_{suffix}") for suffix in ("by_unit", "by_phase", "error", "note")),
    *(AddedKey(2, f"predicted_{key}") for key in ("rate_per_s", "energy_nj", "power_mw")),
    AddedKey(2, "macro_area_um2"),
    AddedKey(2, "core.isolation"),
    AddedKey(2, "core.compact_reconstruction"),
    AddedKey(2, "core.other_keys", True, condition_key="core.fixed_key"),
    AddedKey(2, "engine.hash"),
    AddedKey(2, "engine.cores"),
    AddedKey(2, "hash.architecture"),
    AddedKey(2, "hash.algorithms"),
    AddedKey(2, "core.nonce", "external", condition_key="core.signing"),
    AddedKey(2, "core.blinding", False, condition_key="core.signing"),
    AddedKey(2, "core.verify_after_sign", False, condition_key="core.signing"),
    AddedKey(2, "core.sign_teeth"),
)
FORMAT_VERSION = MIGRATIONS[-1].version


def require_supported_version(version: int) -> None:
    if version > FORMAT_VERSION:
        raise InputError(
            f"format {version} is from a newer release, and this one reads formats 1 to {FORMAT_VERSION}; "
            "upgrade ecdsa-dse"
        )
    if version < 1:
        raise InputError(f"{version} is not a format version; the first is 1")


def read_manifest_design(path: Path) -> dict[str, object]:
    """Return the settings, by dotted key, of the hardware that the manifest at `path` describes."""
    text = read_text(path)
    with error_context(path):
        try:
            manifest = json.loads(text)
        except json.JSONDecodeError as error:
            raise InputError(f"invalid JSON: {error}") from None
        match manifest:
            case {"format": int(version), "design": dict(settings)}:
                require_supported_version(version)
            case _:
                raise InputError('expected the manifest.json of an export, with "format" and "design"')
    for added in MIGRATIONS:
        if version < added.version and added.old_value is not None and settings.get(added.condition_key):
            settings.setdefault(added.key, added.old_value)
    return settings
