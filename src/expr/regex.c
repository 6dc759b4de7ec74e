/* RLIKE, through PCRE2 with its memory charged to the budget. */
#include "column/print.h"
#include "expr/kernel.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

/* Where PCRE2 gets memory: from the arena if there is one, never to be freed; else the budget. */
typedef struct {
    sw_arena *arena;
    spill_budget *budget;
    spill_error *err;
    bool failed;
} supply;

static void *allocate(size_t size, void *opaque)
{
    supply *from = opaque;
    void *memory = from->arena ? sw_arena_array(from->arena, 1, size, from->err)
                               : spill_alloc(from->budget, size, from->err);
    from->failed |= !memory;
    return memory;
}

static void release(void *memory, void *opaque)
{
    if (!((supply *)opaque)->arena)
        spill_free(memory);
}

static spill_status explain(const supply *from, int code, const spill_string *pattern,
                            spill_error *out)
{
    if (from->failed)
        return SPILL_NO_MEMORY;
    PCRE2_UCHAR reason[160];
    pcre2_get_error_message(code, reason, sizeof reason);
    return spill_fail(
        out, SPILL_BAD_DATA, "the regular expression '%s' fails: %s; correct or simplify it",
        sw_excerpt_of(spill_string_data(pattern), pattern->length).text, (const char *)reason);
}

static spill_status compile(supply *from, pcre2_general_context *general,
                            const spill_string *pattern, pcre2_code **out)
{
    pcre2_compile_context *context = general ? pcre2_compile_context_create(general) : NULL;
    if (!context)
        return SPILL_NO_MEMORY;
    int code;
    PCRE2_SIZE offset;
    *out = pcre2_compile((PCRE2_SPTR)spill_string_data(pattern), pattern->length,
                         PCRE2_UTF | PCRE2_MATCH_INVALID_UTF, &code, &offset, context);
    pcre2_compile_context_free(context);
    return *out ? SPILL_OK : explain(from, code, pattern, from->err);
}

static spill_status match_rows(sw_call *call, supply *from, pcre2_general_context *general,
                               pcre2_match_context *context, pcre2_match_data *match)
{
    const pcre2_code *fixed = call->expr->data;
    pcre2_code *varying = NULL;
    const spill_string *compiled = NULL;
    spill_status status = SPILL_OK;
    for (size_t i = 0; i < call->rows && status == SPILL_OK; i++) {
        call->out.ints[i] = 0;
        if (!sw_call_wants(call, i))
            continue;
        const spill_string *text = &call->args[0].strings[i], *pattern = &call->args[1].strings[i];
        if (!fixed && !(compiled && spill_string_equal(compiled, pattern))) {
            pcre2_code_free(varying);
            varying = NULL;
            compiled = pattern;
            status = compile(from, general, pattern, &varying);
        }
        if (status != SPILL_OK)
            break;
        int result = pcre2_match(fixed ? fixed : varying, (PCRE2_SPTR)spill_string_data(text),
                                 text->length, 0, 0, match, context);
        call->out.ints[i] = result >= 0;
        if (result < PCRE2_ERROR_NOMATCH)
            status = explain(from, result, pattern, call->err);
    }
    pcre2_code_free(varying);
    return status;
}

static spill_status rlike(sw_call *call)
{
    supply from = {.budget = call->strings->budget, .err = call->err};
    pcre2_general_context *general = pcre2_general_context_create(allocate, release, &from);
    pcre2_match_context *context = general ? pcre2_match_context_create(general) : NULL;
    pcre2_match_data *match = context ? pcre2_match_data_create(1, general) : NULL;
    spill_status status =
        match ? match_rows(call, &from, general, context, match) : SPILL_NO_MEMORY;
    pcre2_match_data_free(match);
    pcre2_match_context_free(context);
    pcre2_general_context_free(general);
    return status;
}

sw_expr *sw_expr_rlike(sw_builder *b, sw_expr *text, sw_expr *pattern)
{
    sw_expr *args[] = {sw_expr_cast(b, text, sw_type_of(SW_VARCHAR), SW_CAST),
                       sw_expr_cast(b, pattern, sw_type_of(SW_VARCHAR), SW_CAST)};
    if (!args[0] || !args[1])
        return NULL;
    pcre2_code *fixed = NULL;
    if (args[1]->kind == SW_EXPR_CONSTANT) {
        /* Matching takes memory from its own context, so the code never uses this one again. */
        supply from = {.arena = b->arena, .err = b->err};
        pcre2_general_context *general = pcre2_general_context_create(allocate, release, &from);
        spill_status status = compile(&from, general, &args[1]->value.string, &fixed);
        if (status != SPILL_OK) {
            b->status = status == SPILL_BAD_DATA ? SPILL_BAD_CALL : status;
            return NULL;
        }
    }
    sw_expr model = {
        .kind = SW_EXPR_CALL, .type = sw_type_of(SW_BOOLEAN), .kernel = rlike, .data = fixed};
    return sw_expr_finish(b, model, args, 2);
}
