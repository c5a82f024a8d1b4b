"""Write the headline plot, and the generated text of every page."""

from benchmarks.tables.headline import write_headline_plot
from benchmarks.tables.markdown import fill_markers
from benchmarks.tables.pages import BUILDERS, PAGES

write_headline_plot()
for page in PAGES:
    page.write_text(fill_markers(page.read_text("utf-8"), BUILDERS), "utf-8")
