"""Each whole program in the manual runs, and its links lead somewhere."""

import re
import sys

import pytest
from helpers import ROOT, openclc, run, write

PAGES = [ROOT / "README.md", ROOT / "examples" / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
PROGRAMS = [
    pytest.param(language, text, id=f"{page.name} {index}")
    for page in PAGES
    for index, (language, text) in enumerate(
        re.findall(r"(?ms)^```(c|cuda|python|pycl)\n(.*?)^```", page.read_text())
    )
]


@pytest.mark.device
@pytest.mark.parametrize(("language", "text"), PROGRAMS)
def test_program(language, text):
    if language == "python":
        result = run(sys.executable, write("app.py", text))
    else:
        result = openclc(
            "run", write({"c": "app.cl", "cuda": "app.cu", "pycl": "app.pycl"}[language], text)
        )
    assert result.stdout.startswith("Passed")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    prose = re.sub(r"(`+).*?\1", "", page.read_text(), flags=re.DOTALL)
    for path, heading in re.findall(r"\]\(([^)#]+)#?([^)]*)\)", prose):
        if path.startswith("https://"):
            continue
        target = page.parent / path
        assert target.exists()
        if heading:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text())
            assert heading in [
                re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings
            ]
