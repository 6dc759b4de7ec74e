/* logical/node.h: one node of a query's logical tree.
 *
 * Every column that exists anywhere in a query has a *slot*: a number of its own. A node passes on
 * all its input's slots and adds those that it *makes*, so no node lists the columns that it only
 * carries. UNION_ALL and CTE_SCAN are the exceptions: they copy the slots that they list into new
 * ones, and pass on nothing else. A JOIN passes on the slots of both its inputs.
 *
 * Rows have a *logical order*: their file's, a subquery's ORDER BY, or in a union their branch's
 * and then their own. It decides every tie. Rows need not flow in it: see optimize/place_sorts.c.
 */
#ifndef SW_LOGICAL_NODE_H
#define SW_LOGICAL_NODE_H

#include "exec/result.h"
#include "exec/table.h"
#include "expr/expr.h"
#include "function/derivation.h"
#include "function/table_function.h"
#include "logical/join.h"

#define SW_NO_LIMIT UINT64_MAX

/* In a chain of inner joins that may be reordered. */
enum { SW_MOST_JOINED = 64 };

/* Each names the member of `sw_node` that describes it. */
typedef enum {
    SW_NODE_SCAN,         /* `scan`. Makes a slot for each of the table's columns. */
    SW_NODE_RANGE,        /* `range`. Makes `id`. */
    SW_NODE_VALUES,       /* `values`. Makes a slot for each column. */
    SW_NODE_PROJECT,      /* `exprs`. Makes a slot for each; each may read those before it. */
    SW_NODE_FILTER,       /* `condition`. */
    SW_NODE_WINDOW,       /* `calls`. Makes a slot for each. */
    SW_NODE_AGGREGATE,    /* `calls`. The same, and keeps only each group's first row. */
    SW_NODE_NUMBER,       /* Makes a slot that counts the rows in their logical order. */
    SW_NODE_VERIFY_ORDER, /* `order`. Fails unless the rows are in it. */
    SW_NODE_DERIVE,       /* `derive`. Makes each derivation's outputs in turn. */
    SW_NODE_EXPLODE, /* `explode`. Makes each new row's index, and then its item if it has a list.
                      */
    SW_NODE_TABLE_FUNCTION, /* `table_function`. Makes its added columns. */
    SW_NODE_JOIN,           /* `join`. Makes a mark, if it began as a mark join. */
    SW_NODE_UNION_ALL,      /* `copy`. */
    SW_NODE_CTE,            /* `name`. Its rows are computed once, for several CTE_SCANs. */
    SW_NODE_CTE_SCAN,       /* `copy`. */
    SW_NODE_FETCH,   /* `scan`. Reads its input's rows from their table again, and makes slots as a
                        SCAN. */
    SW_NODE_CLUSTER, /* `order`. Below the root: rows that agree on the keys come together. */
    SW_NODE_RESULT,  /* `result` and `output`. The root, unless it is one of several. */
    SW_NODE_RESULTS, /* The root above several RESULTs, whose rows are written one after another. */

    /* These say which order is wanted. Placing the sorts replaces them... */
    SW_NODE_ORDER_BY,  /* `sort`. Without keys, it asks for the logical order. */
    SW_NODE_PARTITION, /* `order`. The input of a table function. */

    /* ...and adds these, which say how it is reached. */
    SW_NODE_SORT,            /* `sort`, with no offset. */
    SW_NODE_RESTORE_ORDER,   /* `sort`, by the positions of the inputs of joins. */
    SW_NODE_LIMIT,           /* `sort`, with no keys. */
    SW_NODE_TOP_N_PREFILTER, /* `top_n`. */
    SW_NODE_HASH_AGGREGATE,  /* `calls`. An AGGREGATE or a WINDOW whose input is in any order. */
    SW_NODE_HASH_NUMBERING,  /* `calls`. The same for a WINDOW whose one call is an `sw_occurrence`.
                              */
} sw_node_kind;

/* Only `sw_add_slot` may lengthen it. */
typedef struct {
    size_t *items;
    size_t count;
} sw_slots;

/* Each key's `column` is a slot. */
typedef struct {
    const sw_sort_key *items;
    size_t count;
} sw_keys;

/* A table that the query reads, once or several times. */
typedef struct {
    sw_table *table;
    size_t scan_count;
    sw_scan_request request; /* All that its scans ask for. */
} sw_query_table;

typedef struct {
    sw_query_table *source;
    sw_scan_request request;
    size_t position; /* Of a FETCH: the slot that numbers the rows of the first scan. */
} sw_scan_node;

/* From `start` by `step`, and short of `end`. */
typedef struct {
    int64_t start, end, step;
} sw_range_node;

typedef struct {
    const sw_value **columns; /* Each has a value for each row. */
    size_t row_count;
} sw_values_node;

typedef struct {
    sw_window_call *items;
    sw_keys group_by;     /* Not of a WINDOW, whose calls have keys of their own. */
    bool always_has_row;  /* Even for no input. */
    bool keeps_every_row; /* Of a HASH_AGGREGATE that stands for a WINDOW. */
} sw_calls_node;

typedef struct {
    sw_keys keys;
    size_t partition_keys; /* Of a PARTITION: the first of its keys. */

    /* Of a VERIFY_ORDER: what to call the table, and each key. */
    const char *input;
    const sw_column *key_columns;
} sw_order_node;

typedef struct {
    sw_keys keys;
    uint64_t offset, limit;
    size_t position;   /* Of an ORDER_BY: the slot that numbers its input, for optimize/split.c. */
    bool serves_lists; /* Of an ORDER_BY that only matters within the next groups or partitions. */

    /* Of a RESTORE_ORDER. */
    const bool
        *is_disordered; /* Whether the joins have left it anything to do. NULL if they will. */
    bool serves_number; /* It goes if the NUMBER above it does. */
} sw_sort_node;

typedef struct {
    sw_keys keys;  /* The partition's, then the first of the order. */
    size_t places; /* The N. */
    bool is_dense; /* Peers share one place. */
} sw_top_n_node;

typedef struct {
    sw_derivation_id id;
    const sw_window_call *call;
    sw_slots inputs;
    size_t output_count;
} sw_derived;

typedef struct {
    sw_derived *items;
    size_t count;
} sw_derive_node;

/* Gives each row as often as it says. */
typedef struct {
    size_t count, list; /* Slots. The second may be SW_NONE. */
    bool is_outer;      /* It gives any other row once, with NULLs. */
    const char *sql;
} sw_explode_node;

typedef struct {
    const sw_table_function *function;
    sw_keys partition_by;
    sw_slots arguments;
} sw_table_function_node;

typedef struct {
    sw_slots *sources; /* For each input, the slots that it copies into those it makes. */
    size_t position;   /* The made slot that numbers a union's logical order, or SW_NONE. */
} sw_copy_node;

typedef struct sw_node {
    sw_node_kind kind;
    struct sw_node **inputs;
    size_t input_count;
    sw_slots made;
    union {
        sw_scan_node scan;
        sw_range_node range;
        sw_values_node values;
        sw_expr **exprs;
        struct {
            sw_expr *condition;
            bool is_lenient; /* It passes all of a block on which it fails. */
        };
        sw_join_node join;
        sw_calls_node calls;
        sw_order_node order;
        sw_sort_node sort;
        sw_top_n_node top_n;
        sw_derive_node derive;
        sw_explode_node explode;
        sw_table_function_node table_function;
        sw_copy_node copy;
        const char *name;
        struct {
            sw_slots result;
            sw_result *output;
        };
    };

    /* Set by `sw_list_nodes`. Only a CTE has several consumers, of which these are the first and
     * the last. */
    struct sw_node *consumer, *last_consumer;
    size_t consumer_count;
    size_t index;
    size_t listing, inputs_listed; /* That function's own. */
} sw_node;

static inline bool sw_copies_slots(const sw_node *node)
{
    return node->kind == SW_NODE_UNION_ALL || node->kind == SW_NODE_CTE_SCAN;
}

static inline bool sw_has_calls(const sw_node *node)
{
    return node->kind == SW_NODE_WINDOW || node->kind == SW_NODE_AGGREGATE ||
           node->kind == SW_NODE_HASH_AGGREGATE || node->kind == SW_NODE_HASH_NUMBERING;
}

/* These fail if `slot` is SW_NONE, so that they pass on the failure of making it. */
bool sw_add_slot(sw_builder *b, sw_slots *slots, size_t slot);
bool sw_add_expr(sw_builder *b, sw_node *project, sw_expr *expr, size_t slot);
bool sw_add_call(sw_builder *b, sw_node *node, const sw_window_call *call, size_t slot);

/* Its outputs are consecutive slots. */
bool sw_add_derived(sw_builder *b, sw_node *derive, sw_derived derived, size_t first_slot);

/* The index of a slot in the list, or SW_NONE. */
size_t sw_find_slot(sw_slots slots, size_t slot);

typedef void sw_slot_visitor(void *user, size_t slot);

/* These visit each slot that is read, some of them more than once. */
void sw_visit_expr_reads(const sw_expr *expr, sw_slot_visitor *visit, void *user);
void sw_visit_reads(const sw_node *node, sw_slot_visitor *visit, void *user);

/* The least and the greatest of some slots, and a visitor that takes one and widens it. */
typedef struct {
    size_t least, greatest;
} sw_slot_range;

#define SW_NO_SLOTS ((sw_slot_range){.least = SW_NONE})
sw_slot_visitor sw_widen_slot_range;

#endif
