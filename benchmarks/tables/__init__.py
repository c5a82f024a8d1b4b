"""The generated tables and figures of the README and the manual. `make docs` writes them."""
