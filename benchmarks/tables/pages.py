"""The pages of the manual, and the builder of each marker in them."""

from benchmarks.catalog import ROOT
from benchmarks.tables import counts, energy, engines, headline, operations, paper, schema, search, security
from benchmarks.tables.markdown import FragmentBuilders

PAGES = (ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md")))
BUILDERS: FragmentBuilders = {
    name: builder
    for module in (counts, energy, engines, headline, operations, paper, schema, search, security)
    for name, builder in module.BUILDERS.items()
}
