"""Every link, anchor, path, module and class member that the manual mentions exists."""

import re
from functools import cache
from pkgutil import resolve_name

import pytest

from benchmarks.catalog import ROOT
from benchmarks.tables.pages import PAGES

SOURCE_PACKAGES = ("dse", "generators", "models")
TOP_DIRECTORIES = "|".join(
    (*SOURCE_PACKAGES, "benchmarks", "configs", "docs", "examples", "notebooks", "results", "tests")
)
#: A path from the repository's root. A placeholder or a glob ends the match at its directory.
PATH_PATTERN = re.compile(rf"(?<![\w./-])(?:{TOP_DIRECTORIES})/[\w./-]*")
MODULE_PATTERN = re.compile(rf"(?<![\w./-])(?:{'|'.join(SOURCE_PACKAGES)}|benchmarks)(?:\.\w+)+")
#: A class, a class's member or a constant, alone in a code span.
NAME_PATTERN = re.compile(r"`((?:[A-Z][a-z]+){2,}(?:\.\w+)?|[A-Z][A-Z_]{3,})`")

EXTERNAL_NAMES = {"AnySeq", "ImportError", "PYTHONPATH"}

#: The changelog may name what has been removed, so only its links are checked.
for_each_current_page = pytest.mark.parametrize(
    "page", [page for page in PAGES if page.name != "CHANGELOG.md"], ids=lambda page: page.name
)


def read_prose(page):
    return re.sub(r"(?s)```.*?```", "", page.read_text("utf-8"))


def list_anchors(page):
    """Return the anchors that GitHub derives from the headings of `page`."""
    headings = re.findall(r"(?m)^#+ (.*)", read_prose(page))
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


@cache
def read_source_words():
    paths = (
        path
        for package in SOURCE_PACKAGES
        for path in (ROOT / package).rglob("*")
        if path.suffix in (".py", ".jinja")
    )
    texts = (path.read_text("utf-8").replace("{{ CORE }}", "ECDSA_CORE") for path in paths)
    return {word for text in texts for word in re.findall(r"\w+", text)}


def is_importable(dotted_name):
    try:
        resolve_name(dotted_name)
    except ImportError, AttributeError:
        return False
    return True


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_anchors_resolve(page):
    broken = []
    for link in re.findall(r"\]\((?!https?:)([^)]+)\)", read_prose(page)):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in list_anchors(target)):
            broken.append(link)
    assert broken == []


@for_each_current_page
def test_paths_exist(page):
    paths = PATH_PATTERN.findall(page.read_text("utf-8"))
    assert [path for path in paths if not (ROOT / path.rstrip(".")).exists()] == []


@for_each_current_page
def test_modules_and_their_attributes_exist(page):
    assert [name for name in MODULE_PATTERN.findall(page.read_text("utf-8")) if not is_importable(name)] == []


@for_each_current_page
def test_classes_and_constants_occur_in_source(page):
    words = {word for name in NAME_PATTERN.findall(read_prose(page)) for word in name.split(".")}
    assert words - read_source_words() - EXTERNAL_NAMES == set()


def test_source_tree_is_complete_and_exists():
    text = (ROOT / "docs/architecture.md").read_text("utf-8")
    listed, parents = set(), [ROOT]
    for indentation, name in re.findall(r"(?m)^( *)(\S+)", re.search(r"(?s)```tree\n(.*?)```", text)[1]):
        depth = len(indentation) // 2 + 1
        parents[depth:] = [parents[depth - 1] / name]
        listed.add(parents[-1])
    assert [path for path in listed if not path.exists()] == []
    assert {
        path.parent for package in SOURCE_PACKAGES for path in (ROOT / package).glob("*/__init__.py")
    } <= listed


def test_compiler_table_names_existing_files():
    names = re.findall(r"`(\w+\.py)`", read_prose(ROOT / "docs/architecture.md"))
    assert names
    assert [name for name in names if not (ROOT / "models/compiler" / name).exists()] == []
