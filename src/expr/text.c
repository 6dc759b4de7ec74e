/* || and LIKE. */
#include "column/parse.h"
#include "column/print.h"
#include "column/utf8.h"
#include "expr/function.h"
#include "expr/kernel.h"

static spill_status concatenate(sw_call *call)
{
    size_t parts = call->expr->arg_count;
    for (size_t i = 0; i < call->rows; i++) {
        size_t length = 0;
        for (size_t p = 0; p < parts && sw_call_wants(call, i); p++)
            length += call->args[p].strings[i].length;
        char few[SPILL_SHORT_STRING], *text = few;
        if (length > sizeof few)
            SPILL_TRY(sw_call_alloc(call, length, &text));
        for (size_t p = 0, at = 0; at < length; at += call->args[p++].strings[i].length)
            memcpy(text + at, spill_string_data(&call->args[p].strings[i]),
                   call->args[p].strings[i].length);
        call->out.strings[i] = spill_string_make(text, length);
    }
    return SPILL_OK;
}

sw_expr *sw_expr_concat(sw_builder *b, sw_expr **args, size_t count)
{
    sw_scalar_function function = {"concat", .signature = "y"};
    for (size_t i = 0; i < count; i++)
        if (args[i]->type.id != SW_BINARY && *function.signature != 'a')
            function.signature = args[i]->type.id == SW_ARRAY ? "a" : "s";
    /* An array's items need only be joined too. */
    if (!sw_take_signature(b, &function, args, count) ||
        (*function.signature == 'a' && !sw_unify(b, args, count)))
        return NULL;
    sw_type type = args[0]->type;
    return sw_expr_finish(b, (sw_expr){.kind = SW_EXPR_CALL, .type = type, .kernel = concatenate},
                          args, count);
}

/* On a mismatch only the last % needs to take one more character, so time is at most the product
 * of the two lengths. */
static bool is_like(sw_text text, sw_text pattern, char escape)
{
    const char *retry_pattern = NULL, *retry_text = NULL;
    while (text.at < text.end) {
        bool escaped = sw_text_take(&pattern, escape);
        if (!escaped && sw_text_take(&pattern, '%')) {
            if (pattern.at == pattern.end)
                return true;
            retry_pattern = pattern.at;
            retry_text = text.at;
        } else if (!escaped && sw_text_take(&pattern, '_')) {
            text.at = sw_skip_characters(text, 1);
        } else if (sw_text_take(&pattern, *text.at)) {
            text.at++;
        } else if (retry_text) {
            pattern.at = retry_pattern;
            text.at = retry_text = sw_skip_characters((sw_text){retry_text, text.end}, 1);
        } else {
            return false;
        }
    }
    while (escape != '%' && sw_text_take(&pattern, '%'))
        continue;
    return pattern.at == pattern.end;
}

static bool escapes_are_valid(sw_text pattern, char escape)
{
    while (pattern.at < pattern.end)
        if (*pattern.at++ == escape && !sw_text_take(&pattern, '%') &&
            !sw_text_take(&pattern, '_') && !sw_text_take(&pattern, escape))
            return false;
    return true;
}

static const char bad_escape[] =
    "in a LIKE pattern the escape character may stand only before %, _ or itself";

static spill_status like(sw_call *call)
{
    char escape = (char)call->expr->variant;
    bool checked = call->expr->args[1]->kind == SW_EXPR_CONSTANT;
    for (size_t i = 0; i < call->rows; i++) {
        call->out.ints[i] = 0;
        if (!sw_call_wants(call, i))
            continue;
        sw_text pattern = sw_text_of(&call->args[1].strings[i]);
        if (!checked && !escapes_are_valid(pattern, escape))
            return sw_call_fail(call, "'%s': %s",
                                sw_excerpt_of(pattern.at, sw_text_length(pattern)).text,
                                bad_escape);
        call->out.ints[i] = is_like(sw_text_of(&call->args[0].strings[i]), pattern, escape);
    }
    return SPILL_OK;
}

sw_expr *sw_expr_like(sw_builder *b, sw_expr *text, sw_expr *pattern, char escape)
{
    text = sw_as_argument(b, &(sw_scalar_function){.name = "LIKE"}, 's', text);
    pattern = sw_as_argument(b, &(sw_scalar_function){.name = "LIKE"}, 's', pattern);
    if (pattern && pattern->kind == SW_EXPR_CONSTANT &&
        !escapes_are_valid(sw_text_of(&pattern->value.string), escape))
        return sw_builder_fail(b, "%s", bad_escape);
    return sw_expr_binary(b, like, escape, sw_type_of(SW_BOOLEAN), text, pattern);
}
