/* expr/kernel.h: what the files that implement operators and functions share. */
#ifndef SW_KERNEL_H
#define SW_KERNEL_H

#include "column/packed.h"
#include "expr/expr.h"

/* A kernel computes every row, even those that are NULL or that a CASE does not want: that keeps
 * its loop plain. So it must not trap on any input, and fails only where `sw_call_wants` the row.
 */
struct sw_call {
    const sw_expr *expr;
    const spill_vector *args;
    spill_vector out; /* Already flags the rows with a NULL operand. */
    size_t rows;
    const uint8_t *active; /* NULL for all rows. */
    uint8_t *null_buffer;
    sw_arena *strings;           /* For long results. */
    size_t *room_left;           /* What those may still take; see `sw_rows`. */
    sw_packer *result, *scratch; /* For one row at a time. */
    spill_error *err;
};

static inline bool sw_call_wants(const sw_call *call, size_t row)
{
    return (!call->active || call->active[row]) && !spill_is_null(&call->out, row);
}

static inline void sw_call_set_null(sw_call *call, size_t row)
{
    if (!call->out.nulls)
        call->out.nulls = memset(call->null_buffer, 0, call->rows);
    call->out.nulls[row] = 1;
}

/* Allocates a string that lasts as long as the result. */
SPILL_NODISCARD spill_status sw_call_alloc(sw_call *call, size_t size, char **out);

/* For a result whose length is not known beforehand: write it to the first, and then call the
 * second. */
static inline sw_packer *sw_begin_result(const sw_call *call)
{
    *call->result = (sw_packer){.bytes = call->result->bytes,
                                .limit = spill_min(*call->room_left, SPILL_MAX_STRING),
                                .err = call->err};
    call->result->bytes.size = 0;
    return call->result;
}

SPILL_NODISCARD spill_status sw_return_result(sw_call *call, size_t row);

/* Memory that lasts until this is called again. NULL if memory is short. */
static inline void *sw_call_scratch(const sw_call *call, size_t size)
{
    call->scratch->bytes.size = 0;
    return sw_packer_room(call->scratch, size);
}

/* The kernel that calls the expression's row kernel on each row that is wanted. */
spill_status sw_each_row(sw_call *call);

/* Fails for a result outside the type, naming the row's operands; OK if the row is not wanted. */
spill_status sw_call_overflow(const sw_call *call, size_t row);

/* Fails with `cause`, after naming the expression. */
spill_status sw_call_fail(const sw_call *call, const char *cause, ...) SPILL_PRINTF(2, 3);

/* Completes a node from `model`, copying its operands, and folds it if they are constant. */
sw_expr *sw_expr_finish(sw_builder *b, sw_expr model, sw_expr *const *args, size_t count);

sw_expr *sw_expr_unary(sw_builder *b, sw_kernel kernel, int variant, sw_type type,
                       sw_expr *operand);
sw_expr *sw_expr_binary(sw_builder *b, sw_kernel kernel, int variant, sw_type type, sw_expr *left,
                        sw_expr *right);

/* Records a mistake in the query, and returns NULL. */
sw_expr *sw_builder_fail(sw_builder *b, const char *format, ...) SPILL_PRINTF(2, 3);

/* How the fields of two structs are paired. */
typedef enum { SW_SAME_NAMES, SW_BY_POSITION, SW_BY_NAME } sw_field_pairing;

/* As `sw_common_type`, for any two types. False too if the builder failed. */
bool sw_common_nested(sw_builder *b, sw_type left, sw_type right, sw_field_pairing pairing,
                      sw_type *out);

/* Converts the operands to their common type, in place. */
bool sw_unify(sw_builder *b, sw_expr **args, size_t count);

/* The same for operands that are only compared. */
bool sw_unify_to_compare(sw_builder *b, sw_expr **args, size_t count);

/* The DECIMAL that holds every value of an integer or DECIMAL type, or of such an expression. */
sw_type sw_decimal_for(sw_type type);
sw_type sw_as_decimal(const sw_expr *expr);

/* Parts of `sw_expr_arithmetic`. */
sw_expr *sw_expr_checked_integers(sw_builder *b, sw_arithmetic op, sw_type type, sw_expr *left,
                                  sw_expr *right);
sw_expr *sw_expr_decimal_arithmetic(sw_builder *b, sw_arithmetic op, sw_expr *left, sw_expr *right);

/* NULL, with the builder still OK, if the operator does not apply to these types. */
sw_expr *sw_expr_time_arithmetic(sw_builder *b, sw_arithmetic op, sw_expr *left, sw_expr *right);

#endif
