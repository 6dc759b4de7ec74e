"""Seeded expressions in which operators, functions and windows stand inside one another.

In a template, a capital in braces stands for an expression of that kind, and Z for the template's own.
No template can overflow or divide by zero, since one failure would hide the rest of its select list.
"""

import re

LEAVES = {
    "I": ["i", "k", "id", "3", "-2", "5L"],
    "M": ["m", "1.5", "-12.25", "0.001"],
    "X": ["x", "2.5D", "0.5F"],
    "S": ["s", "'a'", "''", "'12'"],
    "D": ["d", "DATE '2024-03-31'"],
    "T": ["ts", "TIMESTAMP '2024-03-09 02:30:00'"],
    "B": ["true", "i > 0", "s IS NULL"],
}
TEMPLATES = {
    "I": "{I} + {I}; - {I}; {I} % 7; {M} DIV 2; abs({I}); length({S}); hour({T}); datediff({T}, {D}); int({B})",
    "M": "{M} + {M}; {I} * {M}; {M} / 7; {M} / (1 + 2); round({M}, 1); pmod({M}, 3); coalesce({M}, {I})",
    "X": "{X} + {M}; {I} / 4; sqrt({M}); sign({X}); least({X}, {I}); months_between({D}, {T})",
    "S": "{S} || {S}; concat({S}, {M}); substr({S}, 2); trim({S}); lpad({S}, 7, {S}); string({T}); string({B})",
    "D": "{D} + 3; last_day({D}); to_date({T}); {D} + INTERVAL 1 MONTH; coalesce({D}, '2020-01-01')",
    "T": "{T} + INTERVAL 90 MINUTES; date_trunc('day', {T}); greatest({T}, {D}); timestamp({D})",
    "B": "{I} < {M}; {X} <=> {M}; {D} < {T}; {B} AND {B}; NOT {B}; {I} IN ({M}, NULL); {S} LIKE '%a_'",
}
OF_ANY_KIND = "coalesce({Z}, {Z}); nullif({Z}, {Z}); if({B}, NULL, {Z}); CASE {I} WHEN {I} THEN {Z} ELSE {Z} END"
WINDOWS = "lag({Z}) OVER w; first_value({Z}) IGNORE NULLS OVER near; max({Z}) OVER near"
WINDOW_CLAUSE = "WINDOW w AS (PARTITION BY k ORDER BY id), near AS (ORDER BY id ROWS 3 PRECEDING)"


def nested(random, kind, depth, has_windows=True):
    if not depth:
        return random.choice(LEAVES[kind])
    group = random.choice([TEMPLATES[kind]] * 3 + [OF_ANY_KIND] + [WINDOWS] * has_windows)

    def fill(match):
        inner = kind if match[1] == "Z" else match[1]
        return f"({nested(random, inner, random.randrange(depth), has_windows and group != WINDOWS)})"

    return re.sub(r"\{(\w)\}", fill, random.choice(group.split("; ")))
