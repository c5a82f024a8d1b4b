"""Studies and designs: from a TOML file to the points that it spans."""
