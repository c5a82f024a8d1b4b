import subprocess

import pytest


@pytest.fixture(scope="module")
def run_openssl(tmp_path_factory):
    """Return a function that runs `openssl` in `.directory`, with the keys `trusted` and `other`."""

    def run_command(*arguments):
        subprocess.run(["openssl", *arguments], cwd=run_command.directory, check=True, capture_output=True)

    run_command.directory = tmp_path_factory.mktemp("keys")
    for name in ("trusted", "other"):
        run_command("ecparam", "-name", "prime256v1", "-genkey", "-out", f"{name}.pem")
        run_command("pkey", "-in", f"{name}.pem", "-pubout", "-out", f"{name}-public.pem")
    return run_command
