"""The text of the reports of `dse check --faults` and `--leakage`, as headings with lists below them."""

from collections import Counter

from dse.verification.campaigns.correlations import LeakageReport
from dse.verification.campaigns.faults import FaultOutcome, FaultReport

type TextSection = tuple[str, list[str]]

_OUTCOME_LABELS = {
    FaultOutcome.SAME_SIGNATURE: "the fault-free signature",
    FaultOutcome.REJECTED: "no signature: rejected",
    FaultOutcome.TIMEOUT: "no signature: timeout",
    FaultOutcome.FLIPPED_OUTPUT: "harmless: a bit flipped in the finished signature",
    FaultOutcome.CHANGED_INPUT: "harmless: the right signature for an input that the fault changed",
    FaultOutcome.VALID_ESCAPE: "escapes with another valid signature",
    FaultOutcome.INVALID_ESCAPE: "escapes with an invalid output",
}


def format_campaign_report(report: FaultReport | LeakageReport) -> list[TextSection]:
    """Return the sections of `report`. A section after the first is omitted if its list is empty."""
    summary, *details = _format_faults(report) if isinstance(report, FaultReport) else _format_leakage(report)
    return [summary, *(section for section in details if section[1])]


def _format_faults(report: FaultReport) -> list[TextSection]:
    outcome = "passed" if report.passed else f"{len(report.failures):,} FAILED"
    counts = [f"{report.counts[key]:,} {label}" for key, label in _OUTCOME_LABELS.items()]
    registers = Counter(escape.register for escape in report.escapes)
    return [
        (
            f"faults: {outcome}; {report.simulated:,} signings, each with one of {report.stored_bits:,} "
            f"stored bits flipped; chance explains up to {report.chance_bound:,} valid escapes",
            counts,
        ),
        ("Escapes by register:", [f"{name}: {count:,}" for name, count in registers.most_common()]),
        ("Escapes (--json lists all, with their inputs and outputs):", list(map(str, report.escapes))),
    ]


def _format_leakage(report: LeakageReport) -> list[TextSection]:
    outcome = "passed in part" if report.toggle_leaks else "passed"
    return [
        (
            f"leakage: {outcome if report.passed else f'{len(report.failures):,} FAILED'}; "
            f"{report.simulated:,} signings, {report.test_count:,} tests",
            [
                f"a leak is z >= {report.threshold:.1f}, or a correlation of "
                f"{report.detectable_correlation:.2f}; the false-alarm rate is {report.false_alarm_rate:.1%}",
                f"addresses and digits: {len(report.address_leaks):,} leaks, "
                f"highest z = {report.max_address_score:.1f}",
                f"toggle counts: {len(report.toggle_leaks):,} leaks, "
                f"highest z = {report.max_toggle_score:.1f}",
            ],
        ),
        ("Addresses and digits:", list(report.failures)),
        ("Toggle counts, which do not set the exit status:", list(map(str, report.toggle_leaks))),
    ]
