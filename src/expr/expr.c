#include "expr/evaluate.h"
#include "expr/kernel.h"
#include "spill/hash.h"

#include <stdarg.h>
#include <stdio.h>

sw_expr *sw_builder_fail(sw_builder *b, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(b->err->message, sizeof b->err->message, format, arguments);
    va_end(arguments);
    b->status = SPILL_BAD_CALL;
    return NULL;
}

bool sw_builder_check(sw_builder *b, spill_status status)
{
    if (status != SPILL_OK)
        b->status = status == SPILL_BAD_DATA ? SPILL_BAD_CALL : status;
    return status == SPILL_OK;
}

void *sw_builder_array(sw_builder *b, size_t count, size_t item_size)
{
    void *array = sw_arena_array(b->arena, count, item_size, b->err);
    if (!array)
        b->status = SPILL_NO_MEMORY;
    return array;
}

const char *sw_builder_text(sw_builder *b, sw_text text)
{
    const char *copy = sw_arena_text(b->arena, text.at, sw_text_length(text), b->err);
    return sw_builder_check(b, copy ? SPILL_OK : SPILL_NO_MEMORY) ? copy : NULL;
}

const char *sw_builder_numbered(sw_builder *b, const char *prefix, size_t number)
{
    size_t room = strlen(prefix) + sizeof "18446744073709551615";
    char *name = sw_builder_array(b, room, 1);
    if (name)
        snprintf(name, room, "%s%zu", prefix, number);
    return name;
}

void *sw_builder_push(sw_builder *b, void *array_at, size_t *count, size_t item_size)
{
    void *added = sw_arena_push(b->arena, array_at, count, item_size, b->err);
    if (!added)
        b->status = SPILL_NO_MEMORY;
    return added;
}

static sw_expr *copy_of(sw_builder *b, sw_expr model)
{
    sw_expr *expr = sw_builder_array(b, 1, sizeof *expr);
    model.type.zone =
        (model.type.is_instant || model.type.parts) && b->session ? b->session->zone : NULL;
    if (expr)
        *expr = model;
    return expr;
}

sw_expr *sw_expr_column(sw_builder *b, size_t slot, sw_type type)
{
    return copy_of(b, (sw_expr){.kind = SW_EXPR_COLUMN, .type = type, .slot = slot, .nodes = 1});
}

sw_expr *sw_expr_constant(sw_builder *b, sw_type type, sw_value value)
{
    return copy_of(b,
                   (sw_expr){.kind = SW_EXPR_CONSTANT, .type = type, .value = value, .nodes = 1});
}

sw_expr *sw_expr_integer(sw_builder *b, sw_type_id id, int64_t value)
{
    return sw_expr_constant(b, sw_type_of(id), (sw_value){.integer = value});
}

sw_expr *sw_expr_text(sw_builder *b, sw_text text)
{
    sw_value value = {.string = spill_string_make(text.at, sw_text_length(text))};
    return sw_expr_constant(b, sw_type_of(SW_VARCHAR), value);
}

sw_expr *sw_expr_null(sw_builder *b, sw_type type)
{
    return sw_expr_constant(b, type, (sw_value){.wide = 0, .is_null = true});
}

sw_expr *sw_expr_evaluate_now(sw_builder *b, sw_expr *expr)
{
    if (!expr || expr->kind == SW_EXPR_CONSTANT)
        return expr;
    if (b->status != SPILL_OK) /* An earlier failure must not be overwritten. */
        return NULL;
    spill_vector result;
    b->status = sw_evaluate(b->arena->budget, expr, &(sw_rows){.count = 1}, &result, b->err);
    sw_value value = {.wide = 0};
    if (b->status == SPILL_OK) {
        value.is_null = spill_is_null(&result, 0);
        memcpy(&value, result.values, spill_kind_width(result.kind));
    }
    if (result.kind == SPILL_STRING && spill_string_is_long(&value.string)) {
        value.string.pointer =
            sw_arena_text(b->arena, value.string.pointer, value.string.length, b->err);
        if (!value.string.pointer)
            b->status = SPILL_NO_MEMORY;
    }
    spill_vector_release(&result);
    return b->status == SPILL_OK ? sw_expr_constant(b, expr->type, value) : NULL;
}

/* A constant that fails stays as it is: it may stand in a branch that no row takes. */
static sw_expr *fold(sw_builder *b, sw_expr *expr)
{
    sw_expr *constant = sw_expr_evaluate_now(b, expr);
    if (b->status != SPILL_BAD_DATA)
        return constant;
    b->status = SPILL_OK;
    return expr;
}

sw_expr *sw_expr_finish(sw_builder *b, sw_expr model, sw_expr *const *args, size_t count)
{
    model.cancelled = b->session ? b->session->cancelled : NULL;
    bool constant = true;
    model.nodes = 1;
    if (model.type.id == SW_VARCHAR && model.role != SW_TAKES_FIELD &&
        model.role != SW_TAKES_ELEMENT) /* What is computed from a CHAR(n) is a plain string. */
        model.type.origin = NULL;
    for (size_t i = 0; i < count; i++) {
        if (!args[i])
            return NULL;
        constant &= args[i]->kind == SW_EXPR_CONSTANT;
        model.depth = spill_max(model.depth, args[i]->depth + 1);
        model.nodes += args[i]->nodes;
    }
    if (model.depth > SW_MAX_EXPR_DEPTH || model.nodes > SW_MAX_EXPR_NODES)
        return sw_builder_fail(b,
                               "this expression is more than %d levels deep or has more than %d "
                               "parts; compute some of it in a subquery",
                               SW_MAX_EXPR_DEPTH, SW_MAX_EXPR_NODES);
    model.args = sw_builder_array(b, count, sizeof(sw_expr *));
    if (!model.args)
        return NULL;
    memcpy(model.args, args, count * sizeof(sw_expr *));
    model.arg_count = count;
    sw_expr *expr = copy_of(b, model);
    return constant ? fold(b, expr) : expr;
}

sw_expr *sw_expr_retype(sw_builder *b, sw_expr *operand, sw_type type)
{
    return sw_expr_finish(b, (sw_expr){.kind = SW_EXPR_RETYPE, .type = type}, &operand, 1);
}

sw_expr *sw_expr_try(sw_builder *b, sw_expr *expr, sw_expr *const *operands, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (operands[i] == expr)
            return expr;
    if (!expr || !expr->arg_count)
        return expr;
    sw_expr model = *expr, **args = sw_builder_array(b, expr->arg_count, sizeof(sw_expr *));
    for (size_t i = 0; args && i < expr->arg_count; i++)
        args[i] = sw_expr_try(b, expr->args[i], operands, count);
    model.is_lenient = expr->kind == SW_EXPR_CALL;
    return args ? sw_expr_finish(b, model, args, expr->arg_count) : NULL;
}

sw_expr *sw_expr_unary(sw_builder *b, sw_kernel kernel, int variant, sw_type type, sw_expr *operand)
{
    sw_expr model = {.kind = SW_EXPR_CALL, .type = type, .kernel = kernel, .variant = variant};
    return sw_expr_finish(b, model, &operand, 1);
}

sw_expr *sw_expr_binary(sw_builder *b, sw_kernel kernel, int variant, sw_type type, sw_expr *left,
                        sw_expr *right)
{
    sw_expr model = {.kind = SW_EXPR_CALL, .type = type, .kernel = kernel, .variant = variant};
    return sw_expr_finish(b, model, (sw_expr *[]){left, right}, 2);
}

static bool values_equal(const sw_value *a, const sw_value *b, spill_kind kind)
{
    if (a->is_null || b->is_null)
        return a->is_null == b->is_null;
    if (kind == SPILL_STRING)
        return spill_string_equal(&a->string, &b->string);
    return kind == SPILL_INT128 ? a->wide == b->wide : a->integer == b->integer;
}

bool sw_expr_equal(const sw_expr *a, const sw_expr *b)
{
    if (a == b || !a || !b)
        return a == b;
    if (a->kind != b->kind || !sw_type_equal(a->type, b->type) || a->slot != b->slot ||
        a->nanos != b->nanos || a->kernel != b->kernel || a->row_kernel != b->row_kernel ||
        a->variant != b->variant || a->is_lenient != b->is_lenient ||
        a->arg_count != b->arg_count || !sw_expr_equal(a->list, b->list))
        return false;
    for (size_t i = 0; i < a->arg_count; i++)
        if (!sw_expr_equal(a->args[i], b->args[i]))
            return false;
    return a->kind != SW_EXPR_CONSTANT || values_equal(&a->value, &b->value, sw_type_kind(a->type));
}

uint64_t sw_expr_fingerprint(const sw_expr *expr)
{
    uint64_t mixed = expr->slot + (uintptr_t)expr->kernel;
    if (expr->kind == SW_EXPR_CONSTANT && !expr->value.is_null)
        mixed += (uint64_t)expr->value.integer; /* Or the start of anything wider. */
    for (size_t i = 0; i < expr->arg_count; i++)
        mixed = spill_hash_word(mixed, sw_expr_fingerprint(expr->args[i]));
    return mixed;
}
