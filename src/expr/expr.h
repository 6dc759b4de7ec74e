/* expr/expr.h: typed scalar expressions, and how to build them with Spark's typing rules.
 * A constructor converts its operands as needed and folds constants. It returns NULL on failure,
 * with the builder saying why, and passes on a NULL operand, so calls can nest unchecked. */
#ifndef SW_EXPR_H
#define SW_EXPR_H

#include "column/arena.h"
#include "column/type.h"

enum { SW_MAX_EXPR_DEPTH = 1000, SW_MAX_EXPR_NODES = 200000 };

typedef enum {
    SW_EXPR_COLUMN,
    SW_EXPR_CONSTANT,
    SW_EXPR_RETYPE, /* A cast that changes no value. */
    SW_EXPR_CALL,
    SW_EXPR_CASE, /* Pairs of condition and result, then the result for other rows. */
    SW_EXPR_AND,
    SW_EXPR_OR,
} sw_expr_kind;

/* What a call does, where that lets a condition be judged from bounds. */
typedef enum {
    SW_NO_ROLE,
    SW_COMPARES,
    SW_TESTS_MEMBERSHIP,
    SW_TESTS_NULL,
    SW_NEGATES,
    SW_KEEPS_ORDER,
} sw_expr_role;

typedef struct sw_call sw_call;
typedef spill_status (*sw_kernel)(sw_call *call);

typedef struct sw_expr {
    sw_expr_kind kind;
    sw_type type;
    size_t slot;    /* Of a column: its number within the whole query. */
    sw_value value; /* Of a constant. */

    sw_kernel kernel;
    sw_expr_role role;
    int variant;      /* The kernel's own. */
    const void *data; /* Prepared from constant operands. */
    const struct sw_expr
        *list;       /* Constants that the kernel reads in place, as that node's operands. */
    bool sees_nulls; /* Otherwise a NULL operand gives NULL. */

    struct sw_expr **args;
    size_t arg_count;
    size_t depth, nodes;
    const char *sql; /* For messages; may be NULL. */
} sw_expr;

typedef struct {
    sw_arena *arena;
    spill_status status;
    spill_error *err;
} sw_builder;

typedef enum { SW_ADD, SW_SUBTRACT, SW_MULTIPLY, SW_DIVIDE, SW_MODULO, SW_DIV } sw_arithmetic;

/* The outcomes that make a comparison true. */
typedef enum { SW_LESS = 1, SW_EQUAL = 2, SW_GREATER = 4, SW_NULL_SAFE = 8 } sw_comparison;

typedef enum {
    SW_CAST,
    SW_TRY_CAST,
    SW_CLAMPING_CAST, /* A moment beyond a TIMESTAMP's range becomes the nearest one within it. */
} sw_cast_mode;

/* Zeroed; NULL if memory is short. */
void *sw_builder_array(sw_builder *b, size_t count, size_t item_size);

sw_expr *sw_expr_column(sw_builder *b, size_t slot, sw_type type);
sw_expr *sw_expr_constant(sw_builder *b, sw_type type, sw_value value);
sw_expr *sw_expr_null(sw_builder *b, sw_type type);

sw_expr *sw_expr_cast(sw_builder *b, sw_expr *operand, sw_type type, sw_cast_mode mode);
sw_expr *sw_expr_arithmetic(sw_builder *b, sw_arithmetic op, sw_expr *left, sw_expr *right);
sw_expr *sw_expr_negate(sw_builder *b, sw_expr *operand);
sw_expr *sw_expr_compare(sw_builder *b, int comparison, sw_expr *left, sw_expr *right);

/* The operand, then the list. */
sw_expr *sw_expr_in(sw_builder *b, sw_expr **args, size_t count);

/* Checks that the operand's values have an order, which those of a carried type lack. */
sw_expr *sw_expr_comparable(sw_builder *b, sw_expr *operand);

/* Checks that the operand is BOOLEAN. */
sw_expr *sw_expr_condition(sw_builder *b, sw_expr *operand);
sw_expr *sw_expr_not(sw_builder *b, sw_expr *operand);
sw_expr *sw_expr_is_null(sw_builder *b, sw_expr *operand);

/* `kind` is SW_EXPR_AND or SW_EXPR_OR. */
sw_expr *sw_expr_logic(sw_builder *b, sw_expr_kind kind, sw_expr **args, size_t count);
sw_expr *sw_expr_case(sw_builder *b, sw_expr **args, size_t count);

sw_expr *sw_expr_concat(sw_builder *b, sw_expr **args, size_t count);
sw_expr *sw_expr_like(sw_builder *b, sw_expr *text, sw_expr *pattern, char escape);
sw_expr *sw_expr_rlike(sw_builder *b, sw_expr *text, sw_expr *pattern);

/* The type that both convert to implicitly. False if there is none. */
bool sw_common_type(sw_type a, sw_type b, sw_type *out);

typedef struct {
    const char *name;
    size_t min_args, max_args;
    sw_expr *(*build)(sw_builder *b, sw_expr **args, size_t count);
} sw_scalar_function;

/* In any letter case; NULL if there is none. */
const sw_scalar_function *sw_scalar_function_named(const char *name);

/* Whether the two always give the same value. */
bool sw_expr_equal(const sw_expr *a, const sw_expr *b);

/* Sets `used[slot]` for each column that the expression reads. */
void sw_expr_mark_slots(const sw_expr *expr, bool *used);

/* Evaluates an expression that reads no column. Unlike folding, it reports a failure. */
sw_expr *sw_expr_evaluate_now(sw_builder *b, sw_expr *expr);

#endif
