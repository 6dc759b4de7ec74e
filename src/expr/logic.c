/* NOT, IS NULL, AND, OR and CASE. The evaluator runs the last three itself, lazily. */
#include "expr/kernel.h"

sw_expr *sw_expr_condition(sw_builder *b, sw_expr *operand)
{
    if (operand && operand->type.id != SW_BOOLEAN && operand->type.id != SW_NULL)
        return sw_builder_fail(b, "a condition must be BOOLEAN, not %s; compare it with something",
                               sw_type_name(operand->type).text);
    return sw_expr_cast(b, operand, sw_type_of(SW_BOOLEAN), SW_CAST);
}

static spill_status invert(sw_call *call)
{
    for (size_t i = 0, rows = call->rows; i < rows; i++)
        call->out.ints[i] = call->args->ints[i] ^ 1;
    return SPILL_OK;
}

sw_expr *sw_expr_not(sw_builder *b, sw_expr *operand)
{
    sw_expr model = {
        .kind = SW_EXPR_CALL, .type = sw_type_of(SW_BOOLEAN), .kernel = invert, .role = SW_NEGATES};
    operand = sw_expr_condition(b, operand);
    return sw_expr_finish(b, model, &operand, 1);
}

static spill_status is_null(sw_call *call)
{
    for (size_t i = 0, rows = call->rows; i < rows; i++)
        call->out.ints[i] = spill_is_null(call->args, i);
    return SPILL_OK;
}

sw_expr *sw_expr_is_null(sw_builder *b, sw_expr *operand)
{
    sw_expr model = {.kind = SW_EXPR_CALL,
                     .type = sw_type_of(SW_BOOLEAN),
                     .kernel = is_null,
                     .role = SW_TESTS_NULL,
                     .sees_nulls = true};
    return sw_expr_finish(b, model, &operand, 1);
}

sw_expr *sw_expr_logic(sw_builder *b, sw_expr_kind kind, sw_expr **args, size_t count)
{
    SW_ASSERT(kind == SW_EXPR_AND || kind == SW_EXPR_OR);
    for (size_t i = 0; i < count; i++)
        args[i] = sw_expr_condition(b, args[i]);
    return sw_expr_finish(b, (sw_expr){.kind = kind, .type = sw_type_of(SW_BOOLEAN)}, args, count);
}

sw_expr *sw_all_of(sw_builder *b, sw_expr **conditions, size_t count)
{
    return count > 1 ? sw_expr_logic(b, SW_EXPR_AND, conditions, count)
           : count   ? *conditions
                     : NULL;
}

sw_expr *sw_expr_case(sw_builder *b, sw_expr **args, size_t count)
{
    SW_ASSERT(count % 2 == 1);
    size_t branches = count / 2;
    sw_expr **results = sw_builder_array(b, branches + 1, sizeof(sw_expr *));
    if (!results)
        return NULL;
    for (size_t i = 0; i <= branches; i++)
        results[i] = args[spill_min(2 * i + 1, count - 1)];
    if (!sw_unify(b, results, branches + 1))
        return NULL;
    for (size_t i = 0; i <= branches; i++)
        args[spill_min(2 * i + 1, count - 1)] = results[i];
    for (size_t i = 0; i < branches; i++)
        args[2 * i] = sw_expr_condition(b, args[2 * i]);
    return sw_expr_finish(b, (sw_expr){.kind = SW_EXPR_CASE, .type = results[0]->type}, args,
                          count);
}

sw_expr *sw_expr_if(sw_builder *b, sw_expr *condition, sw_expr *then, sw_expr *otherwise)
{
    return sw_expr_case(b, (sw_expr *[]){condition, then, otherwise}, 3);
}

sw_expr *sw_expr_only_if(sw_builder *b, sw_expr *condition, sw_expr *operand)
{
    return operand ? sw_expr_if(b, condition, operand, sw_expr_null(b, operand->type)) : NULL;
}
