/* sql/binder.h: what the parts of the binder share. They return NULL or false on failure. */
#ifndef SW_SQL_BINDER_H
#define SW_SQL_BINDER_H

#include "sql/query.h"

enum { SW_QUOTED_BYTES = 100 };

/* A name that an expression can use. */
typedef struct {
    const char *name, *qualifier;
    sw_expr *expr;
} sw_binding;

typedef struct {
    sw_binding *items;
    size_t count;
} sw_scope;

/* The state of one SELECT. */
typedef struct {
    sw_sql *sql;
    const sw_catalog *catalog;
    sw_query *query;
    const sw_ast_select *select;
    sw_scope inputs, outputs;
    bool outputs_first;          /* As in ORDER BY. */
    const char *forbids_windows; /* Names the place being bound, if windows cannot stand there. */
    size_t first_step;           /* What steps compute from here on can be used again. */
    sw_step windows;             /* The calls so far. */
    size_t window_slot_count;
    size_t nodes_bound, nesting;
} sw_binder;

sw_expr *sw_bind_expr(sw_binder *b, const sw_ast *node);

/* For a key, or anything else whose values are compared. */
sw_expr *sw_bind_comparable(sw_binder *b, const sw_ast *node);

/* Gives the nodes that one piece of SQL became, its implicit casts included, that SQL's text. */
void sw_label(sw_expr *expr, const char *sql);

/* A constant expression, evaluated. `what` names it in messages. */
sw_expr *sw_bind_constant(sw_binder *b, const sw_ast *node, const char *what);
bool sw_bind_integer(sw_binder *b, const sw_ast *node, const char *what, int64_t least,
                     int64_t *out);

/* Whether the binding answers to the name or star in `node`. */
bool sw_binding_matches(const sw_binding *binding, const sw_ast *node);

bool sw_check_arity(sw_binder *b, const sw_ast *call, size_t least, size_t most);

bool sw_add_step(sw_binder *b, sw_step step);

/* These give SW_NONE on failure. */
size_t sw_new_slot(sw_binder *b, const char *name, sw_type type);

/* The slot that holds the expression's value, with a step to compute it if there is none yet. */
size_t sw_slot_of(sw_binder *b, sw_expr *expr);

sw_sort_key sw_sort_key_of(const sw_binder *b, const sw_ast_key *key, size_t slot);

sw_expr *sw_bind_window_call(sw_binder *b, const sw_ast *node, const sw_window_function *function);

/* Fills in the call's keys and frame. */
bool sw_bind_window(sw_binder *b, const sw_ast_window *over, sw_window_call *call);

/* input_file_name() and monotonically_increasing_id(). */
bool sw_is_input_function(const char *name);
sw_expr *sw_bind_input_function(sw_binder *b, const sw_ast *call);

/* Numbers the rows as they flow here, in case the query asks for their positions. */
bool sw_number_rows(sw_binder *b);

/* The steps for --sorted-by, once the table is in scope, and for --keep-order and --partition-by,
 * once the outputs are. */
bool sw_bind_input_order(sw_binder *b);
bool sw_bind_output_order(sw_binder *b);

#endif
