"""A multiplier of one's own. A study gets it with `extensions = "variants.py"`."""

import dse


@dse.register("quarter-square")
class QuarterSquare(dse.Multiplier):
    """a·b = ((a + b)² − (a − b)²) / 4, in one step."""

    @property
    def possible_cuts(self):
        """Where a register can stand, the most useful first. The frame provides `folded` and `reduced`."""
        return ["product", "folded", "reduced"] if self.reduces_fully else ["product", "folded"]

    @property
    def fold(self):
        """The reduction of a product and an addend, as the options ask for it."""
        return self.reduction([2 * self.width, *self.addend_tops])

    @property
    def largest_folded(self):
        return self.fold.largest

    def check(self):
        if self.interval > 1:
            raise dse.Impossible("quarter-square takes whole operands; widen multiplier.word")
        super().check()

    def build(self, m, pipeline, a, b):
        plus, minus = a + b, a - b
        product = (plus * plus - minus * minus)[2:][: 2 * self.width]
        rows = pipeline.cut("product", [dse.Row(product)])
        rows = pipeline.reduce([*rows, *pipeline.addend()], self.fold)
        return dse.total(m, "folded", rows, self.largest_folded.bit_length())
