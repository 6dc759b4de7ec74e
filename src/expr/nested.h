/* expr/nested.h: building expressions on arrays, maps and structs. These fail as those of
 * expr/expr.h do. */
#ifndef SW_EXPR_NESTED_H
#define SW_EXPR_NESTED_H

#include "column/nested_type.h"
#include "expr/function.h"

bool sw_array_of(sw_builder *b, sw_type element, sw_type *out);
bool sw_map_of(sw_builder *b, sw_type key, sw_type value, sw_type *out);

/* The `build` of a function whose row kernel gives an ARRAY of its `result`. */
sw_expr *sw_build_array_call(sw_builder *b, const sw_scalar_function *function, sw_expr **args,
                             size_t count);

/* Converts the elements to their common type, in place. */
sw_expr *sw_expr_array(sw_builder *b, sw_expr **elements, size_t count);

/* `names` may be NULL, for col1, col2 and so on. So may each of them. */
sw_expr *sw_expr_struct(sw_builder *b, const char *const *names, sw_expr **fields, size_t count);

sw_expr *sw_expr_field(sw_builder *b, sw_expr *operand, size_t index);

/* a[i], from 0, or m[key]. */
sw_expr *sw_expr_element(sw_builder *b, sw_expr *collection, sw_expr *index);

/* A map as an array of structs. An array stays as it is. */
sw_expr *sw_expr_entries(sw_builder *b, sw_expr *collection);

/* A FLOAT or a DOUBLE with 0.0 for -0.0, so that equal values pack alike. Any other stays as it is.
 */
sw_expr *sw_expr_without_negative_zero(sw_builder *b, sw_expr *operand);

/* Parts of `sw_expr_cast`. */
bool sw_cast_keeps_values(sw_type from, sw_type to);
sw_expr *sw_expr_cast_nested(sw_builder *b, sw_expr *operand, sw_type type, sw_cast_mode mode);

/* A lambda that is not yet bound, since its function decides its parameters' types. */
typedef struct sw_lambda {
    size_t arity;
    /* Its body, with these for its parameters. There are at least `arity`. */
    sw_expr *(*apply)(const struct sw_lambda *self, sw_expr *const *values, size_t count);
} sw_lambda;

/* Stands for a lambda's parameter in its body, until `sw_expr_transform` takes that. */
sw_expr *sw_expr_parameter(sw_builder *b, sw_type type);

/* The array of the body's values, with `element` standing for each of the array's. */
sw_expr *sw_expr_transform(sw_builder *b, sw_expr *array, sw_expr *element, sw_expr *body);

/* The two halves of `sequence`, for a caller that builds no array. The first takes two or three
 * arguments, and leaves three for the second. */
sw_expr *sw_sequence_length(sw_builder *b, sw_expr *args[3], size_t count);
sw_expr *sw_sequence_element(sw_builder *b, sw_expr *const args[3], sw_expr *index);

/* A DOUBLE from 0 up to 1, or the text of a UUID, that follows from some integers. */
sw_expr *sw_expr_random(sw_builder *b, bool is_uuid, sw_expr **seeds, size_t count);

#endif
