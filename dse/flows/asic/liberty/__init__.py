"""Liberty files: their syntax, their cells, and the arrays in which the flow looks cells up."""
