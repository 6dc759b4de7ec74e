/* GROUP BY. Each of its elements stands for some grouping sets, and the whole for every union of
 * one set from each. So `a, ROLLUP (b, c)` is (a, b, c), (a, b) and (a). */
#include "sql/parser.h"

enum { MOST_SETS = 4096, MOST_CUBED = 12 };

static const char *const set_words[] = {"ROLLUP (", "CUBE (", "GROUPING SETS (", NULL};

static bool fail_too_many(sw_parser *p)
{
    return sw_sql_fail(
        p->sql, p->token[-1].place,
        "this makes more than %d grouping sets; list those that are needed in GROUPING SETS",
        MOST_SETS);
}

static sw_ast_set *add_set(sw_parser *p, sw_ast_sets *sets)
{
    return sets->count < MOST_SETS || fail_too_many(p)
               ? SW_SQL_PUSH(p->sql, sets->items, sets->count)
               : NULL;
}

static bool add_keys(sw_parser *p, sw_ast_set *set, sw_ast_set more)
{
    for (size_t i = 0; set && i < more.count; i++) {
        size_t *added = SW_SQL_PUSH(p->sql, set->keys, set->count);
        if (!added)
            return false;
        *added = more.keys[i];
    }
    return set;
}

/* One key, or any number in parentheses. */
static bool parse_set(sw_parser *p, sw_ast_keys *keys, sw_ast_sets *out)
{
    size_t first = keys->count;
    sw_ast_set *set = sw_accept(p, "( )") || sw_parse_key(p, false, keys) ? add_set(p, out) : NULL;
    for (size_t key = first; key < keys->count; key++)
        if (!add_keys(p, set, (sw_ast_set){&key, 1}))
            return false;
    return set;
}

/* A rollup has each prefix of the units, and a cube each subset. */
static bool combine_units(sw_parser *p, sw_ast_sets units, bool is_cube, sw_ast_sets *out)
{
    if (is_cube && units.count > MOST_CUBED)
        return fail_too_many(p);
    for (size_t n = 0; n < (is_cube ? (size_t)1 << units.count : units.count + 1); n++) {
        sw_ast_set *set = add_set(p, out);
        for (size_t u = 0; set && u < units.count; u++) {
            size_t from_end = units.count - 1 - u;
            if ((is_cube ? !(n >> from_end & 1) : from_end >= n) &&
                !add_keys(p, set, units.items[u]))
                return false;
        }
        if (!set)
            return false;
    }
    return true;
}

static bool parse_element(sw_parser *p, sw_ast_keys *keys, sw_ast_sets *out)
{
    const char *word = sw_sees_any(p, set_words);
    if (!word)
        return parse_set(p, keys, out);
    sw_accept(p, word);
    bool lists_sets = word == set_words[2], is_parsed = sw_descend(p);
    sw_ast_sets units = {0};
    do
        is_parsed =
            is_parsed && (lists_sets ? parse_element(p, keys, out) : parse_set(p, keys, &units));
    while (is_parsed && sw_accept(p, ","));
    p->nesting--;
    return is_parsed && sw_expect(p, ")") &&
           (lists_sets || combine_units(p, units, word == set_words[1], out));
}

static bool multiply(sw_parser *p, const sw_ast_sets *elements, size_t count, sw_ast_sets *out)
{
    size_t total = 1;
    for (size_t e = 0; e < count; e++)
        if ((total *= elements[e].count) > MOST_SETS)
            return fail_too_many(p);
    for (size_t n = 0; n < total; n++) {
        sw_ast_set *set = add_set(p, out);
        for (size_t e = 0, step = total; e < count; e++) {
            step /= elements[e].count;
            if (!add_keys(p, set, elements[e].items[n / step % elements[e].count]))
                return false;
        }
    }
    return true;
}

/* Hive puts the keys first, and then says what to make of them. */
static bool parse_hive_sets(sw_parser *p, sw_ast_select *select, const sw_ast_sets *elements,
                            size_t count)
{
    if (sw_sees(p, "GROUPING SETS ("))
        return parse_element(p, &select->group_by, &select->sets);
    bool is_cube = sw_accept(p, "WITH CUBE");
    if (!is_cube && !sw_accept(p, "WITH ROLLUP"))
        return true;
    sw_ast_sets units = {0};
    for (size_t e = 0; e < count; e++)
        if (!add_keys(p, add_set(p, &units), *elements[e].items))
            return false;
    return combine_units(p, units, is_cube, &select->sets);
}

bool sw_parse_group_by(sw_parser *p, sw_ast_select *select)
{
    sw_ast_sets *elements = NULL;
    size_t count = 0;
    bool has_sets = false;
    do {
        has_sets |= sw_sees_any(p, set_words) != NULL;
        sw_ast_sets *element = SW_SQL_PUSH(p->sql, elements, count);
        if (!element || !parse_element(p, &select->group_by, element))
            return false;
    } while (sw_accept(p, ","));
    select->is_grouped = true;
    return has_sets ? multiply(p, elements, count, &select->sets)
                    : parse_hive_sets(p, select, elements, count);
}
