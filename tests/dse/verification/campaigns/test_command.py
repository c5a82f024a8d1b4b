"""`dse check --faults` and `--leakage`: their output, exit status and refusals."""

import json
from dataclasses import replace

import pytest
from typer.testing import CliRunner

import dse
from dse.cli.commands import app
from dse.cli.output import print_check_reports
from dse.verification.campaigns.correlations import analyze_traces
from dse.verification.campaigns.faults import run_fault_batch, summarize_faults
from dse.verification.campaigns.traces import record_traces

pytestmark = pytest.mark.xdist_group("campaigns")


def test_campaigns_print_json_and_fail(core, tmp_path):
    (design := tmp_path / "design.toml").write_text(core.design_text)
    flags = ["--faults", "300", "--leakage", "300", "--jobs", "1", "--json"]
    result = CliRunner().invoke(app, ["check", str(design), *flags])
    faults, leakage = json.loads(result.stdout)
    assert result.exit_code == 1
    assert (faults["vectors"], faults["simulated"], faults["passed"]) == ("faults", 300, False)
    assert (leakage["vectors"], leakage["simulated"], leakage["passed"]) == ("leakage", 300, False)
    assert faults["counts"]["changed_input"]
    assert {"register", "bit", "cycle", "inputs", "actual"} <= faults["escapes"][0].keys()


def test_text_names_each_escape_and_leak(core, capsys):
    faults = summarize_faults([run_fault_batch(core.signer, 50, "test")], core.signer.curve.n)
    leakage = analyze_traces([record_traces(core.signer, 200, "test")], 16)
    toggles_only = replace(leakage, address_leaks=(), failures=())
    print_check_reports({"faults": faults, "leakage": leakage, "toggles": toggles_only}, as_json=False)
    text, escape, leak = capsys.readouterr().out, faults.escapes[0], leakage.address_leaks[0]
    assert f"faults: {len(faults.escapes)} FAILED; 50 signings" in text
    assert f"{escape.register} bit {escape.bit} in cycle {escape.cycle}:" in text
    assert f"{leak.signal} in cycle {leak.cycle} correlates with {leak.secret}:" in text
    assert "leakage: passed in part; 200 signings" in text


@pytest.mark.parametrize(
    ("settings", "arguments", "message"),
    [
        ({}, {"faults": 1}, "--faults needs a core that signs"),
        ({"kind": "multiplier"}, {"leakage": 100}, '--leakage needs kind = "core"'),
        ({"core.signing": True}, {"faults": -1}, "--faults must be at least 0, not -1"),
        ({"core.signing": True}, {"leakage": 99}, "--leakage needs 100 to 10,000 signings, not 99"),
        ({"core.signing": True}, {"leakage": 10_001}, "--leakage needs 100 to 10,000 signings, not 10,001"),
        ({"core.signing": True}, {"faults": 1, "simulator": "verilator"}, "needs the simulator cxxrtl"),
    ],
)
def test_invalid_campaign_is_refused(settings, arguments, message):
    with pytest.raises(dse.InputError, match=message):
        dse.check({"curve": "toy-16", "multiplier.word": "16x16", **settings}, **arguments)
