"""The RTL of cores with the defences of signing, against other implementations and both campaigns."""

import pytest

from dse import load_design
from dse.evaluation.elaboration import emit_hardware
from dse.verification.campaigns.correlations import analyze_traces
from dse.verification.campaigns.faults import run_fault_batch, summarize_faults
from dse.verification.campaigns.signer import build_signer
from dse.verification.campaigns.traces import record_traces
from dse.verification.checks import check_core
from dse.verification.vectors.nonce_rejections import count_rejections
from tests.support.signing_oracles import (
    ORACLE_CURVES,
    generate_hedged_vectors,
    generate_openssl_vectors,
    read_appendix_vectors,
)

TOY_SIGNER = {
    "curve": "toy-16",
    "multiplier.word": "16x16",
    "core.signing": True,
    "core.key_derivation": True,
}
#: A core that compiles quickly at any size.
WORD_SERIAL_SIGNER = {
    "multiplier.architecture": "word-serial",
    "multiplier.word": "63x63",
    "core.signing": True,
    "core.sign_teeth": 6,
}


def elaborate_core(settings):
    hardware = load_design(settings).hardware
    return hardware.plan, emit_hardware(hardware)


def test_default_signer_passes_both_campaigns():
    signer = build_signer(*elaborate_core(TOY_SIGNER))
    faults = summarize_faults([run_fault_batch(signer, 600, "test")], signer.curve.n)
    assert faults.escapes == ()
    assert faults.counts["rejected"] > 100
    assert faults.counts["changed_input"] == 0
    assert analyze_traces([record_traces(signer, 200, "test")], 16).failures == ()


@pytest.mark.slow
@pytest.mark.parametrize("storage", ["flops", "sram"])
def test_short_signing_has_no_escape_in_a_dense_campaign(storage):
    """Without a hash, control bits and the cycles around the verdict get a far larger share of the faults."""
    settings = {"core.nonce": "external", "core.verify_after_sign": True, "core.storage": storage}
    word_serial = {"multiplier.architecture": "word-serial", "multiplier.word": "12x12"}
    signer = build_signer(*elaborate_core(TOY_SIGNER | settings | (word_serial if storage == "sram" else {})))
    assert summarize_faults([run_fault_batch(signer, 30_000, "test")], signer.curve.n).failures == ()


@pytest.mark.slow
@pytest.mark.parametrize("source", ["deterministic", "hedged"])
def test_one_core_for_four_curves_matches_other_implementations(source):
    """It has all three hashes. P-521 takes two digests for each k."""
    plan, rtl = elaborate_core(
        WORD_SERIAL_SIGNER | {"curve": " + ".join(ORACLE_CURVES), "core.nonce": source}
    )
    vectors = []
    for index, (name, curve) in enumerate(zip(ORACLE_CURVES, plan.curves, strict=True)):
        count = 8 if name.startswith("brainpool") else 2
        if source == "hedged":
            cases = generate_hedged_vectors(name, count)
        else:
            cases = read_appendix_vectors(name) + generate_openssl_vectors(name, count)
        rejections = {count_rejections(curve, plan.program_config.nonce, case.inputs) for case in cases}
        assert (len(rejections) > 1) == name.startswith("brainpool")
        vectors += [case._replace(inputs=plan.select_curve(case.inputs, index)) for case in cases]
    report = check_core(plan, rtl, vectors)
    assert (report.failures, report.simulated) == ((), len(vectors))
