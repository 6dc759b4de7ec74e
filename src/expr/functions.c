/* The table of scalar functions, and those that are only other spellings of CASE. */
#include "expr/kernel.h"

#include <strings.h>

static sw_expr *coalesce(sw_builder *b, sw_expr **args, size_t count)
{
    sw_expr **branches = sw_builder_array(b, 2 * count, sizeof(sw_expr *));
    if (!branches || !sw_unify(b, args, count))
        return NULL;
    for (size_t i = 0; i + 1 < count; i++) {
        branches[2 * i] = sw_expr_not(b, sw_expr_is_null(b, args[i]));
        branches[2 * i + 1] = args[i];
    }
    branches[2 * count - 2] = args[count - 1];
    return sw_expr_case(b, branches, 2 * count - 1);
}

static sw_expr *nullif(sw_builder *b, sw_expr **args, size_t count)
{
    (void)count;
    sw_expr *branches[] = {sw_expr_compare(b, SW_EQUAL, args[0], args[1]),
                           sw_expr_null(b, args[0]->type), args[0]};
    return sw_expr_case(b, branches, SPILL_COUNT(branches));
}

static const sw_scalar_function functions[] = {
    {"coalesce", 1, SIZE_MAX, coalesce},
    {"concat", 1, SIZE_MAX, sw_expr_concat},
    {"if", 3, 3, sw_expr_case},
    {"ifnull", 2, 2, coalesce},
    {"nullif", 2, 2, nullif},
    {"nvl", 2, 2, coalesce},
};

const sw_scalar_function *sw_scalar_function_named(const char *name)
{
    for (size_t i = 0; i < SPILL_COUNT(functions); i++)
        if (strcasecmp(name, functions[i].name) == 0)
            return &functions[i];
    return NULL;
}
