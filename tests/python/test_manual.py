"""The examples of docs/python.md and docs/spark.md, in turn. A text block is what the code before it prints."""

import re
from pathlib import Path

DOCS = Path(__file__).parents[2] / "docs"


def test_the_examples_print_what_is_shown(spark, capsys):
    names = {"spark": spark}
    pages = (DOCS / "python.md").read_text() + (DOCS / "spark.md").read_text()
    blocks = re.findall(r"```python\n(.*?)```\n+```text\n(.*?)```", pages, re.DOTALL)
    assert len(blocks) == pages.count("```python") > 3
    for code, printed in blocks:
        exec(code, names)
        assert capsys.readouterr().out.strip() == printed.strip()
