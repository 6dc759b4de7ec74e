/* join/spec.h: a join, once it is settled which side is which. The *build* side's rows are held in
 * a table, and each row of the *probe* side looks its partners up there.
 *
 * Two rows *match* if their keys are equal, their bounds overlap and the residual condition holds.
 * Bounds overlap if each side's `low` is at most the other's `high`. A side may lack either, and
 * the other side then lacks the opposite one. So `t BETWEEN a AND b` has t as both bounds of one
 * side, and `x < y` has only a low x and a high y. */
#ifndef SW_JOIN_SPEC_H
#define SW_JOIN_SPEC_H

#include "column/order.h"
#include "expr/expr.h"
#include "spill/block.h"

#define SW_NO_BOUND SIZE_MAX

/* Which of a side's rows are given once, without a partner's columns. */
enum { SW_GIVES_MATCHED = 1, SW_GIVES_UNMATCHED = 2 };

typedef struct {
    size_t columns;   /* The keys come first. */
    size_t low, high; /* Columns, or SW_NO_BOUND. */
    bool is_strict;   /* Its low must be below the other's high, not equal to it. */
    unsigned alone;
} sw_join_side;

typedef struct {
    bool is_probe;
    size_t column;
    spill_kind kind;
} sw_join_column;

typedef struct {
    sw_join_side probe, build;
    const sw_sort_key *keys; /* The same for both sides. */
    const bool *null_safe;   /* For each key: whether NULL equals NULL. */
    size_t key_count;
    bool is_asof;  /* Only the last of the build rows that overlap matches. */
    bool descends; /* Bounds compare the other way round. */

    const sw_expr *residual; /* May be NULL. */
    const sw_join_column *operands;
    const size_t *operand_of_slot; /* From `first_slot` on. */
    size_t operand_count, first_slot;

    bool gives_pairs;
    const sw_join_column *outputs;
    size_t output_count;
    bool has_mark; /* A last column tells whether a row that is given alone has a match. */
} sw_probe_spec;

/* The column by which a side is sorted after its keys, with NULLs last; or SW_NO_BOUND. */
static inline size_t sw_order_column(const sw_join_side *side)
{
    return side->low != SW_NO_BOUND ? side->low : side->high;
}

/* Whether a probe row needs no more than one of its matches. */
static inline bool sw_one_match_suffices(const sw_probe_spec *spec)
{
    return !spec->gives_pairs && !spec->build.alone;
}

/* Whether the build rows' highs may be in another order than their lows. */
static inline bool sw_builds_intervals(const sw_probe_spec *spec)
{
    const sw_join_side *build = &spec->build;
    return build->low != SW_NO_BOUND && build->high != SW_NO_BOUND && build->low != build->high;
}

/* One row of a block. */
typedef struct {
    const spill_vector *vectors;
    size_t index;
} sw_join_row;

static inline bool sw_has_null_key(const sw_probe_spec *spec, sw_join_row row)
{
    for (size_t k = 0; k < spec->key_count; k++)
        if (spill_is_null(&row.vectors[k], row.index) && !spec->null_safe[k])
            return true;
    return false;
}

static inline bool sw_is_null_bound(sw_join_row row, size_t column)
{
    return column != SW_NO_BOUND && spill_is_null(&row.vectors[column], row.index);
}

static inline bool sw_probe_may_match(const sw_probe_spec *spec, sw_join_row probe)
{
    return !sw_has_null_key(spec, probe) && !sw_is_null_bound(probe, spec->probe.low) &&
           !sw_is_null_bound(probe, spec->probe.high);
}

static inline int sw_compare_keys(const sw_probe_spec *spec, sw_join_row a, sw_join_row b)
{
    return sw_compare_rows(spec->keys, spec->key_count, a.vectors, a.index, b.vectors, b.index);
}

/* These two compare the bounds of a build row with those of a probe row that may match. */

static inline bool sw_starts_after(const sw_probe_spec *spec, sw_join_row build, sw_join_row probe)
{
    if (sw_is_null_bound(build, sw_order_column(&spec->build)))
        return true;
    if (spec->build.low == SW_NO_BOUND)
        return false;
    int order = sw_compare_values(&build.vectors[spec->build.low], build.index,
                                  &probe.vectors[spec->probe.high], probe.index);
    return order ? (order > 0) != spec->descends : spec->build.is_strict;
}

static inline bool sw_ends_before(const sw_probe_spec *spec, sw_join_row build, sw_join_row probe)
{
    if (spec->build.high == SW_NO_BOUND)
        return false;
    if (sw_is_null_bound(build, spec->build.high))
        return true;
    int order = sw_compare_values(&build.vectors[spec->build.high], build.index,
                                  &probe.vectors[spec->probe.low], probe.index);
    return order ? order < 0 : spec->probe.is_strict;
}

#endif
