"""Lint of Verilog text in Verilator and slang."""

import re
import shutil
import subprocess

import pyslang
import pytest

needs_verilator = pytest.mark.skipif(not shutil.which("verilator"), reason="needs verilator")


def list_lint_warnings(verilog, directory):
    """Return Verilator's warnings under -Wall, but for the one that asks for a file for each module."""
    (directory / "design.v").write_text(verilog)
    command = ["verilator", "--lint-only", "-Wall", "-Wno-DECLFILENAME", "-Wno-fatal", "design.v"]
    result = subprocess.run(command, cwd=directory, capture_output=True, text=True, check=False)
    return re.findall(r"(?m)^%.*", result.stderr)


def list_slang_diagnostics(verilog):
    """Return slang's errors, and its warnings under -Wextra and -Wunused."""
    sources, compilation = pyslang.SourceManager(), pyslang.ast.Compilation()
    compilation.addSyntaxTree(pyslang.syntax.SyntaxTree.fromText(verilog, sources))
    diagnostics = list(compilation.getAllDiagnostics())
    compilation.freeze()
    analysis = pyslang.analysis.AnalysisOptions()
    analysis.flags = pyslang.analysis.AnalysisFlags.CheckUnused
    manager = pyslang.analysis.AnalysisManager(analysis)
    manager.analyze(compilation)
    engine = pyslang.DiagnosticEngine(sources)
    engine.setWarningOptions(["none", "default", "extra", "unused"])
    return [
        f"line {sources.getLineNumber(diagnostic.location)}: {engine.formatMessage(diagnostic)}"
        for diagnostic in (*diagnostics, *manager.getDiagnostics())
        if engine.getSeverity(diagnostic.code, diagnostic.location) != pyslang.DiagnosticSeverity.Ignored
    ]


def list_declared_names(verilog):
    """Return the name of each port, wire, register and local parameter."""
    code = re.sub(r"//.*|\(\*.*?\*\)", "", verilog)
    return re.findall(r"\b(?:wire|reg|localparam)\s+(?:\[\d+:0\]\s+)?(\w+)", code)
