/* expr/expr.h: typed scalar expressions, and how to build them with Spark's typing rules.
 * A constructor converts its operands as needed and folds constants. It returns NULL on failure,
 * with the builder saying why, and passes on a NULL operand, so calls can nest unchecked. */
#ifndef SW_EXPR_H
#define SW_EXPR_H

#include "column/arena.h"
#include "column/parse.h"
#include "column/type.h"
#include "column/zone.h"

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

/* What a call does, where the planner needs to know: to decide a condition from bounds, or to find
 * how columns are used. */
typedef enum {
    SW_NO_ROLE,
    SW_COMPARES,
    SW_TESTS_MEMBERSHIP,
    SW_TESTS_NULL,
    SW_NEGATES,
    SW_KEEPS_ORDER,
    SW_PICKS_EXTREME,    /* greatest and least. */
    SW_PASSES_VALUE,     /* Gives its operand, at most trimmed or in another letter case. */
    SW_CUTS,             /* substr. */
    SW_FIXES_WIDTH,      /* Gives text of one width, as lpad and md5 do. */
    SW_PRINTS,           /* A cast to text. */
    SW_SUBTRACTS,        /* Its operands and its result count in one unit, and it barely rounds. */
    SW_TAKES_MAGNITUDE,  /* abs. */
    SW_PACKS_PAIR,       /* See aggregate/pair.h. The variant counts the keys, which come first. */
    SW_TAKES_FIELD,      /* Of a struct. The variant is its index. */
    SW_TAKES_EACH_FIELD, /* Of an array of structs. `slot` is its index. */
    SW_TAKES_ELEMENT,    /* Of the array that is its first operand. */
    SW_IS_RANDOM,        /* rand and uuid. */
    SW_COUNTS_ITEMS,     /* size. */
    SW_IS_LAMBDA,        /* Only an argument while a call is built: its `data` is an `sw_lambda`. */
} sw_expr_role;

typedef struct sw_call sw_call;
typedef spill_status (*sw_kernel)(sw_call *call);
typedef spill_status (*sw_row_kernel)(sw_call *call, size_t row);

typedef struct sw_expr {
    sw_expr_kind kind;
    sw_type type;
    size_t slot;    /* Of a column: its number within the whole query. */
    sw_value value; /* Of a constant. */
    uint16_t nanos; /* Of a TIMESTAMP literal: those that only a cast to nanoseconds keeps. */
    bool is_folded; /* It was not written as a literal. */

    struct sw_expr *as_text; /* Of a number from --var, which may yet prove to be text. */
    sw_kernel kernel;
    sw_row_kernel row_kernel; /* For `sw_each_row`. */
    sw_expr_role role;
    int variant;                /* The kernel's own. */
    const void *data;           /* Prepared from constant operands. */
    const struct sw_expr *list; /* Constants that the kernel reads in place, as that node's
                                   operands; or a lambda's body. */
    bool sees_nulls;            /* Otherwise a NULL operand gives NULL. */
    bool is_lenient;            /* A row on which the kernel fails is NULL. */

    struct sw_expr **args;
    size_t arg_count;
    size_t depth, nodes;
    const char *sql;              /* For messages; may be NULL. */
    const atomic_bool *cancelled; /* For a kernel whose one row may take long; may be NULL. */
} sw_expr;

/* What is the same throughout one run. */
typedef struct {
    sw_zones zones;
    const sw_zone *zone;
    int64_t now;
    uint64_t random[2];
    const atomic_bool *cancelled;
} sw_session;

typedef struct {
    sw_arena *arena;
    sw_session *session;    /* May be NULL if only casts are built. */
    size_t parameter_count; /* Of lambdas. */
    spill_status status;
    spill_error *err;
} sw_builder;

/* Records a failure of something that was done for a constant. */
bool sw_builder_check(sw_builder *b, spill_status status);

typedef enum { SW_ADD, SW_SUBTRACT, SW_MULTIPLY, SW_DIVIDE, SW_MODULO, SW_DIV } sw_arithmetic;

/* The outcomes that make a comparison true. */
typedef enum { SW_LESS = 1, SW_EQUAL = 2, SW_GREATER = 4, SW_NULL_SAFE = 8 } sw_comparison;

typedef enum {
    SW_CAST,
    SW_TRY_CAST,
    SW_CAST_BY_NAME, /* A CAST that matches the fields of structs by name, and adds the missing as
                        NULL. */
} sw_cast_mode;

/* Zeroed; NULL if memory is short. */
void *sw_builder_array(sw_builder *b, size_t count, size_t item_size);

/* A copy with a terminator, and a name such as col1. NULL if memory is short. */
const char *sw_builder_text(sw_builder *b, sw_text text);
const char *sw_builder_numbered(sw_builder *b, const char *prefix, size_t number);

/* As SW_PUSH. */
void *sw_builder_push(sw_builder *b, void *array_at, size_t *count, size_t item_size);
#define SW_BUILDER_PUSH(b, array, count) \
    ((__typeof__(array))sw_builder_push(b, &(array), &(count), sizeof(__typeof__(*(array)))))

sw_expr *sw_expr_column(sw_builder *b, size_t slot, sw_type type);
sw_expr *sw_expr_constant(sw_builder *b, sw_type type, sw_value value);
sw_expr *sw_expr_integer(sw_builder *b, sw_type_id id, int64_t value);
sw_expr *sw_expr_text(sw_builder *b, sw_text text); /* Borrows it. */
sw_expr *sw_expr_null(sw_builder *b, sw_type type);

sw_expr *sw_expr_cast(sw_builder *b, sw_expr *operand, sw_type type, sw_cast_mode mode);

/* A CAST in the query's text. Even one from text to text stays in the expression, since it says
 * that the order of text is meant. */
sw_expr *sw_expr_written_cast(sw_builder *b, sw_expr *operand, sw_type type, sw_cast_mode mode);

sw_expr *sw_expr_arithmetic(sw_builder *b, sw_arithmetic op, sw_expr *left, sw_expr *right);
sw_expr *sw_expr_negate(sw_builder *b, sw_expr *operand);
sw_expr *sw_expr_plus(sw_builder *b, sw_expr *operand); /* The sign, as in +x. */
sw_expr *sw_expr_compare(sw_builder *b, int comparison, sw_expr *left, sw_expr *right);

/* The operand, then the list, which may be empty. */
sw_expr *sw_expr_in(sw_builder *b, sw_expr **args, size_t count);

/* Checks that the operand is not of a carried type. */
sw_expr *sw_expr_usable(sw_builder *b, sw_expr *operand);

/* The same values under a type that holds them in the same way. */
sw_expr *sw_expr_retype(sw_builder *b, sw_expr *operand, sw_type type);

/* Makes `expr`, which was just built from the operands, NULL where it would fail. They may still
 * fail. */
sw_expr *sw_expr_try(sw_builder *b, sw_expr *expr, sw_expr *const *operands, size_t count);

/* The operand for a key or a comparison. A nested one gets 0.0 for each -0.0, and its maps get
 * their entries in order. */
sw_expr *sw_expr_comparable(sw_builder *b, sw_expr *operand);

/* Checks that the operand is BOOLEAN. */
sw_expr *sw_expr_condition(sw_builder *b, sw_expr *operand);
sw_expr *sw_expr_not(sw_builder *b, sw_expr *operand);
sw_expr *sw_expr_is_null(sw_builder *b, sw_expr *operand);

/* `kind` is SW_EXPR_AND or SW_EXPR_OR. */
sw_expr *sw_expr_logic(sw_builder *b, sw_expr_kind kind, sw_expr **args, size_t count);

/* The AND of some conditions. NULL, with no failure, if there are none. */
sw_expr *sw_all_of(sw_builder *b, sw_expr **conditions, size_t count);
sw_expr *sw_expr_case(sw_builder *b, sw_expr **args, size_t count);

sw_expr *sw_expr_if(sw_builder *b, sw_expr *condition, sw_expr *then, sw_expr *otherwise);

/* NULL in the rows where the condition is not true. */
sw_expr *sw_expr_only_if(sw_builder *b, sw_expr *condition, sw_expr *operand);
sw_expr *sw_expr_concat(sw_builder *b, sw_expr **args, size_t count);
sw_expr *sw_expr_like(sw_builder *b, sw_expr *text, sw_expr *pattern, char escape);
sw_expr *sw_expr_rlike(sw_builder *b, sw_expr *text, sw_expr *pattern);

/* The type that both convert to implicitly. False if there is none, and for different nested types:
 * see `sw_common_nested`. */
bool sw_common_type(sw_type a, sw_type b, sw_type *out);

typedef struct sw_scalar_function {
    const char *name;
    size_t min_args, max_args;
    sw_row_kernel row_kernel;
    const char *signature; /* See expr/function.h. */
    sw_type_id result;     /* SW_NULL for the first operand's type. */
    int variant;
    bool sees_nulls;
    sw_expr_role role;
    sw_kernel kernel; /* For `build`, in place of the row kernel. */

    /* NULL where the members above say all. */
    sw_expr *(*build)(sw_builder *b, const struct sw_scalar_function *function, sw_expr **args,
                      size_t count);
} sw_scalar_function;

/* In any letter case, or by counting from 0. NULL if there is none. A name that begins with an
 * underscore only serves other functions. */
const sw_scalar_function *sw_scalar_function_named(const char *name);
const sw_scalar_function *sw_scalar_function_at(size_t index);

/* The letter of a signature for one argument; 0 if the signature is NULL. */
char sw_letter_of(const char *signature, size_t index);

sw_expr *sw_expr_call(sw_builder *b, const sw_scalar_function *function, sw_expr **args,
                      size_t count);

/* Whether the two always give the same value. */
bool sw_expr_equal(const sw_expr *a, const sw_expr *b);

/* The same for equal expressions, and seldom for others. */
uint64_t sw_expr_fingerprint(const sw_expr *expr);

/* Evaluates an expression that reads no column. Unlike folding, it reports a failure. */
sw_expr *sw_expr_evaluate_now(sw_builder *b, sw_expr *expr);

#endif
