"""The engine's messages name the command's flags. These name Python's arguments in their place."""

import re
from typing import get_args, get_type_hints

from ._options import OutputOptions

_TYPES = get_type_hints(OutputOptions) | {"output": str, "table": str, "var": str, "table_option": str}
_PLURALS = {"table": "tables", "var": "variables", "table_option": "table_options"}

# What follows a flag is its value if it is quoted, starts with a digit or a capital, or is one of its choices.
_FLAG = re.compile(r"""(?<![\w'"/-])--(?P<name>[a-z]+(?:-[a-z]+)*)(?: (?P<value>'[^']*'|[^\s,;]*[^\s,;.]))?""")


def _is_value(name: str, word: str) -> bool:
    choices = [choice for part in (_TYPES[name], *get_args(_TYPES[name])) for choice in get_args(part)]
    is_plain = word in choices or word == "none" or word.startswith("windows-")
    return is_plain or word[0] == "'" or word[0].isdigit() or word[0].isupper() or "=" in word


def _argument(match: re.Match[str]) -> str:
    name, value = match["name"].replace("-", "_"), match["value"]
    rest = f" {value}" if value else ""
    if name not in _TYPES:
        return match[0]
    if _TYPES[name] is bool:
        return f"{name}=True{rest}"
    if not value or not _is_value(name, value):
        return _PLURALS.get(name, name) + rest
    if name in _PLURALS:
        key, _, item = value.partition("=")
        return f'{_PLURALS[name]}={{"{key}": {item}}}'
    return f"{name}={value}" if value[0] == "'" or value.isdigit() or value == "N" else f'{name}="{value}"'


def for_python(message: str) -> str:
    """Lines that are indented quote the SQL, and stay as they are."""
    lines = message.replace(" with -o", " with output").split("\n")
    return "\n".join(line if line.startswith(" ") else _FLAG.sub(_argument, line) for line in lines)
