"""The examples of docs/python.md, in turn. A text block is what the code before it prints."""

import re
from pathlib import Path

PAGE = Path(__file__).parents[2] / "docs" / "python.md"


def test_the_examples_print_what_is_shown(spark, capsys):
    names = {"spark": spark}
    blocks = re.findall(r"```python\n(.*?)```\n+```text\n(.*?)```", PAGE.read_text(), re.DOTALL)
    assert len(blocks) == PAGE.read_text().count("```python") > 3
    for code, printed in blocks:
        exec(code, names)
        assert capsys.readouterr().out.strip() == printed.strip()
