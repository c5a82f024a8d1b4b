import json

import pytest

from dse.verification.vectors.files import read_vector_files
from models.ecc.standard_curves import get_curve


@pytest.fixture
def read_content(tmp_path):
    """Return a function that saves bytes, text or a JSON document, and reads it as a vector file."""

    def save_and_read(content, curve=None):
        if isinstance(content, dict | list):
            content = json.dumps(content)
        path = tmp_path / "vectors"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_vector_files([path], curve or get_curve("P-256"))[path]

    return save_and_read
