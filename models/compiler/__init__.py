"""The compiler from IR to microcode. `driver` lists its passes in order."""
