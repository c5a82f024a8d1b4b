"""The Python examples and the shell commands of the manual run as written."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import dse
from tests.support.bundles import require_programs
from tests.support.extensions import isolate_variants  # noqa: F401
from tests.support.vector_files import CAVP_DIRECTORY, locate_wycheproof_file

pytestmark = [pytest.mark.full_size, pytest.mark.xdist_group("manual")]

ROOT = Path(__file__).parents[1]
WYCHEPROOF_FILE = "ecdsa_secp256r1_sha256_test.json"
#: Commands that set up an environment, or that need a cluster, a board, or from minutes to an hour of CPU.
NOT_RUN = re.compile(
    r"make test|activate|pip install|dask |--scheduler|ulx3s/|boot\.toml|fastest\.toml|core netlist"
)


def read_code_blocks(page, language):
    text = (ROOT / "docs" / page).read_text(encoding="utf-8")
    blocks = re.findall(rf"(?s)```{language}\n(.*?)```", text)
    assert blocks
    return blocks


def run_python_examples(page, names):
    for example in read_code_blocks(page, "python"):
        exec(example, names)
    return names


def run_shell_examples(page, directory):
    """Run the commands of `page` in `directory`. `dse choose` may find that no design meets a goal."""
    lines = [line for block in read_code_blocks(page, "sh") for line in block.splitlines()]
    script = "\n".join(line for line in lines if not NOT_RUN.search(line))
    script = script.replace("make explore", "dse explore configs/default.toml --out out")
    wrapper = 'dse() { command dse "$@" || [ $? = 1 -a "$1" = choose ]; }'
    environment = {**os.environ, "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    command = ["bash", "-exc", f"{wrapper}\n{script}"]
    result = subprocess.run(command, cwd=directory, env=environment, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout[-2000:] + result.stderr[-2000:]
    return result.stdout


@pytest.fixture(name="clone")
def copy_configs(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "configs", tmp_path / "configs")
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture(name="clone_with_inputs")
def add_public_inputs(clone):
    if "DSE_PDK_DIR" not in os.environ:
        pytest.skip("needs the NanGate45 library in $DSE_PDK_DIR")
    shutil.copy(locate_wycheproof_file(WYCHEPROOF_FILE), clone)
    shutil.copy(CAVP_DIRECTORY / "FIPS_186-3/SigVer.rsp", clone)
    return clone


def test_api_examples_choose_the_faster_multiplier(clone):
    assert run_python_examples("python.md", {})["fastest"].row["multiplier.word"] == "6x12"


def test_packet_example_encodes_a_message(clone):
    assert run_python_examples("engine.md", {})["request"].endswith(b"hello")


def test_extension_example_passes_its_suite(clone):
    shutil.copy(ROOT / "examples/variants.py", clone)
    (clone / "study.toml").write_text('extensions = "variants.py"\n')
    assert run_python_examples("extending.md", {"dse": dse})["report"].passed


def test_flow_example_writes_cell_models(clone_with_inputs):
    run_python_examples("asic-flow.md", {})
    assert "module NAND2_X1" in (clone_with_inputs / "cells.v").read_text()


@require_programs("verilator", "openssl")
def test_tutorial_ends_with_a_verified_image_and_feeds_the_command_reference(clone_with_inputs):
    assert "accepted" in run_shell_examples("tutorial.md", clone_with_inputs)
    assert "passed" in run_shell_examples("commands.md", clone_with_inputs)


@require_programs("verilator", "openssl")
@pytest.mark.parametrize(("page", "expected"), [("checking.md", "passed"), ("integration.md", "accepted")])
def test_commands_of_page_succeed(page, expected, clone_with_inputs):
    assert expected in run_shell_examples(page, clone_with_inputs)
