/* RLIKE, split and the regexp_ functions. */
#include "column/utf8.h"
#include "expr/nested.h"
#include "expr/regex_matcher.h"

#include <ctype.h>

enum { TEST, EXTRACT, LOCATE, REPLACE, EXTRACT_ALL, SPLIT };

static spill_status append(const sw_matcher *m, spill_bytes *out, sw_text text)
{
    return spill_bytes_append(out, text.at, sw_text_length(text), m->call->err);
}

static spill_status append_replacement(sw_matcher *m, sw_text text, sw_text replacement,
                                       spill_bytes *out)
{
    while (replacement.at < replacement.end) {
        sw_text part = {0};
        if (sw_text_take(&replacement, '$')) {
            int64_t number = sw_matcher_take_group_number(m, &replacement);
            if (number < 0)
                return sw_call_fail(
                    m->call, "a $ in the replacement must name a group; write \\\\$ for the sign");
            SPILL_TRY(sw_matcher_group(m, text, number, &part));
        } else if (sw_text_take(&replacement, '\\') && replacement.at == replacement.end) {
            return sw_call_fail(m->call, "the replacement ends in a lone backslash; double it");
        } else {
            part = (sw_text){replacement.at, replacement.at + 1};
            replacement.at++;
        }
        SPILL_TRY(append(m, out, part));
    }
    return SPILL_OK;
}

static spill_status extract_all(sw_matcher *m, size_t row, sw_text text)
{
    sw_packer *out = sw_begin_result(m->call);
    sw_text match = {0};
    bool found = true;
    for (const char *from = text.at; found;) {
        SPILL_TRY(sw_matcher_next(m, text, &from, &match, &found));
        if (found)
            SPILL_TRY(sw_matcher_group(m, text, sw_integer_arg(m->call, 2, row, 1), &match));
        if (found)
            sw_pack_text(out, match);
    }
    return sw_return_result(m->call, row);
}

/* As in Java, an empty match at the start cuts nothing. In Spark neither does an empty pattern at
 * the end. */
static spill_status split(sw_matcher *m, size_t row, sw_text text)
{
    sw_packer *out = sw_begin_result(m->call);
    const char *start = text.at, *from = text.at;
    int64_t limit = sw_integer_arg(m->call, 2, row, 0);
    for (int64_t parts = 1; parts != limit;) {
        sw_text match = {0};
        bool found;
        SPILL_TRY(sw_matcher_next(m, text, &from, &match, &found));
        if (!found || (!m->pattern->length && match.at == text.end))
            break;
        if (match.end == text.at)
            continue;
        sw_pack_text(out, (sw_text){start, match.at < start ? start : match.at});
        start = match.end < start ? start : match.end;
        parts++;
    }
    sw_pack_text(out, (sw_text){start, text.end});
    return sw_return_result(m->call, row);
}

/* For a separator that is plain text, perhaps after a backslash. */
static spill_status split_plainly(sw_call *call, size_t row)
{
    sw_text text = sw_text_arg(call, 0, row), separator = sw_text_arg(call, 1, row), part;
    sw_packer *out = sw_begin_result(call);
    sw_text_take(&separator, '\\');
    int64_t limit = sw_integer_arg(call, 2, row, 0);
    for (int64_t parts = 1; parts != limit; parts++) {
        bool has_more = sw_take_part(&text, separator, &part);
        sw_pack_text(out, part);
        if (!has_more)
            return sw_return_result(call, row);
    }
    sw_pack_text(out, text);
    return sw_return_result(call, row);
}

static bool is_plain(sw_text pattern)
{
    if (sw_text_length(pattern) == 2 && *pattern.at == '\\')
        return ispunct((unsigned char)pattern.at[1]);
    for (const char *at = pattern.at; at < pattern.end; at++)
        if (strchr(".$|()[{^?*+\\", *at))
            return false;
    return pattern.at < pattern.end;
}

static spill_status replace_all(sw_matcher *m, size_t row, sw_text whole, spill_bytes *out)
{
    sw_text match = {0};
    int64_t position = sw_integer_arg(m->call, 3, row, 1);
    if (position < 1)
        return sw_call_fail(m->call, "positions count from 1");
    sw_text text = {sw_skip_characters(whole, (size_t)position - 1), whole.end};
    const char *copied = whole.at, *from = position == 1 || text.at < text.end ? text.at : NULL;
    out->size = 0;
    for (bool found = true; found;) {
        SPILL_TRY(sw_matcher_next(m, text, &from, &match, &found));
        if (!found)
            break;
        SPILL_TRY(append(m, out, (sw_text){copied, match.at < copied ? copied : match.at}));
        SPILL_TRY(append_replacement(m, text, sw_text_arg(m->call, 2, row), out));
        copied = match.end < copied ? copied : match.end;
    }
    SPILL_TRY(append(m, out, (sw_text){copied, text.end}));
    const char *replaced = out->buffer->data;
    return sw_return_copy(m->call, row, (sw_text){replaced, replaced + out->size});
}

static spill_status match_row(sw_matcher *m, size_t row, spill_bytes *replaced)
{
    sw_call *call = m->call;
    sw_text text = sw_text_arg(call, 0, row);
    bool is_copy;
    SPILL_TRY(sw_matcher_begin_row(m, row, &text, &is_copy));
    if (call->expr->variant == REPLACE)
        return replace_all(m, row, text, replaced);
    if (call->expr->variant >= EXTRACT_ALL)
        return (call->expr->variant == SPLIT ? split : extract_all)(m, row, text);
    sw_text group = {text.at, text.at};
    bool found;
    SPILL_TRY(sw_matcher_search(m, text, text.at, &found));
    if (call->expr->variant == TEST)
        return sw_return_integer(call, row, found);
    bool locates = call->expr->variant == LOCATE;
    if (found)
        SPILL_TRY(sw_matcher_group(m, text, locates ? 0 : sw_integer_arg(call, 2, row, 1), &group));
    if (locates)
        return sw_return_integer(call, row,
                                 found ? sw_count_characters((sw_text){text.at, group.at}) + 1 : 0);
    return is_copy ? sw_return_copy(call, row, group) : sw_return_text(call, row, group);
}

static spill_status match_rows(sw_call *call)
{
    sw_matcher m;
    spill_bytes replaced = {.budget = call->strings->budget};
    spill_status status = sw_matcher_open(&m, call);
    memset(call->out.values, 0, call->rows * spill_kind_width(call->out.kind));
    for (size_t row = 0; row < call->rows && status == SPILL_OK; row++)
        status = sw_call_wants(call, row) ? match_row(&m, row, &replaced) : SPILL_OK;
    spill_buffer_release(replaced.buffer);
    sw_matcher_close(&m);
    return status;
}

static sw_expr *build(sw_builder *b, const sw_scalar_function *function, sw_expr **args,
                      size_t count)
{
    if (!sw_take_signature(b, function, args, count))
        return NULL;
    sw_type type = sw_type_of(function->result);
    if (function->variant >= EXTRACT_ALL && !sw_array_of(b, type, &type))
        return NULL;
    if (function->variant == SPLIT && sw_is_constant_text(args[1]) &&
        is_plain(sw_text_of(&args[1]->value.string)))
        return sw_call_by_rows(b, function, type, args, count);
    pcre2_code *fixed = NULL;
    if (args[1]->kind == SW_EXPR_CONSTANT &&
        !sw_builder_check(b, sw_compile_regex(b, &args[1]->value.string, &fixed)))
        return NULL;
    sw_expr model = {.kind = SW_EXPR_CALL,
                     .type = type,
                     .kernel = match_rows,
                     .variant = function->variant,
                     .data = fixed};
    return sw_expr_finish(b, model, args, count);
}

const sw_scalar_function sw_regex_functions[] = {
    {"regexp_like", 2, 2, NULL, "s", SW_BOOLEAN, TEST, .build = build},
    {"regexp_extract", 2, 3, NULL, "ssi", SW_VARCHAR, EXTRACT, .build = build},
    {"regexp_replace", 3, 4, NULL, "sssi", SW_VARCHAR, REPLACE, .build = build},
    {"regexp_instr", 2, 3, NULL, "ssi", SW_INT, LOCATE, .build = build},
    {"regexp_extract_all", 2, 3, NULL, "ssi", SW_VARCHAR, EXTRACT_ALL, .build = build},
    {"split", 2, 3, split_plainly, "ssi", SW_VARCHAR, SPLIT, .build = build},
    {0},
};

sw_expr *sw_expr_rlike(sw_builder *b, sw_expr *text, sw_expr *pattern)
{
    return build(b, sw_regex_functions, (sw_expr *[]){text, pattern}, 2);
}
