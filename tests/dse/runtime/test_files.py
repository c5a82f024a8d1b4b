import pytest

from dse.errors import InputError
from dse.runtime.files import read_toml


def test_toml_with_bom_and_crlf_is_read(tmp_path):
    (tmp_path / "study.toml").write_bytes(b'\xef\xbb\xbfcurve = "P-256"\r\n')
    assert read_toml(tmp_path / "study.toml") == {"curve": "P-256"}


@pytest.mark.parametrize(
    ("content", "message"),
    [('curve = "P-256"'.encode("utf-16"), "save it as UTF-8"), (b"clock = 250 MHz", "line 1.*quotes")],
)
def test_invalid_toml_error_names_the_fix(tmp_path, content, message):
    (tmp_path / "study.toml").write_bytes(content)
    with pytest.raises(InputError, match=message):
        read_toml(tmp_path / "study.toml")
