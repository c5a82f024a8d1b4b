"""Test vectors: generated for each operation, or read from public files."""
