"""The table of docs/security.md."""

from benchmarks.tables.markdown import FragmentBuilders, TableRows
from benchmarks.tables.result_rows import get_core_row, get_metric

#: The label of each row of results/cores. The first has no defence, and is the baseline.
_LABELS = {
    "signer-small-undefended": "None",
    "signer-small-nonces": "Hedged nonces",
    "signer-small-blinding": "Blinding",
    "signer-small-verify": "Verify after signing",
    "signer-small": "All three",
}


def build_defence_cost_table() -> TableRows:
    yield ["Defences", "Area, kGE", "Added, kGE", "Signing, µs", "Time ratio", "Signing, nJ", "Energy ratio"]
    baseline = get_core_row(next(iter(_LABELS)))
    for name, label in _LABELS.items():
        row = get_core_row(name)
        area_kge = get_metric(row, "area_kge")
        cells = [area_kge, area_kge - get_metric(baseline, "area_kge")]
        for key in ("sign_us", "sign_nj"):
            cells += [get_metric(row, key), get_metric(row, key) / get_metric(baseline, key)]
        yield [label, *cells]


BUILDERS: FragmentBuilders = {"defence_costs": build_defence_cost_table}
