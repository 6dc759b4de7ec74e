/* RLIKE, regexp_extract and regexp_replace, through PCRE2 with its memory charged to the budget. */
#include "column/print.h"
#include "column/utf8.h"
#include "expr/function.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

enum { TEST, EXTRACT, REPLACE };

/* Where PCRE2 gets memory: from the arena if there is one, never to be freed; else the budget. */
typedef struct {
    sw_arena *arena;
    spill_budget *budget;
    spill_error *err;
    bool failed;
} supply;

/* What one call of the kernel keeps from row to row. */
typedef struct {
    sw_call *call;
    supply from;
    pcre2_general_context *general;
    pcre2_match_context *context;
    const spill_string *pattern; /* The one that is ready. */
    const pcre2_code *code;
    pcre2_code *own_code;
    pcre2_match_data *match;
    spill_bytes replaced;
} matcher;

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

static spill_status explain(const supply *from, int code, const spill_string *pattern)
{
    if (from->failed)
        return SPILL_NO_MEMORY;
    PCRE2_UCHAR reason[160];
    pcre2_get_error_message(code, reason, sizeof reason);
    return spill_fail(
        from->err, SPILL_BAD_DATA, "the regular expression '%s' fails: %s; correct or simplify it",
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
    pcre2_set_newline(context, PCRE2_NEWLINE_ANYCRLF); /* As in Java. */
    *out = pcre2_compile((PCRE2_SPTR)spill_string_data(pattern), pattern->length,
                         PCRE2_UTF | PCRE2_MATCH_INVALID_UTF, &code, &offset, context);
    pcre2_compile_context_free(context);
    return *out ? SPILL_OK : explain(from, code, pattern);
}

static spill_status prepare(matcher *m, const spill_string *pattern)
{
    m->code = m->own_code ? m->own_code : m->call->expr->data;
    if (m->pattern && (!m->own_code || spill_string_equal(m->pattern, pattern)))
        return SPILL_OK;
    pcre2_match_data_free(m->match);
    pcre2_code_free(m->own_code);
    m->match = NULL;
    m->own_code = NULL;
    m->pattern = pattern;
    if (!m->call->expr->data) {
        SPILL_TRY(compile(&m->from, m->general, pattern, &m->own_code));
        m->code = m->own_code;
    }
    m->match = pcre2_match_data_create_from_pattern(m->code, m->general);
    return m->match ? SPILL_OK : SPILL_NO_MEMORY;
}

static spill_status search(matcher *m, sw_text text, const char *from, bool *found)
{
    if (m->call->expr->cancelled && *m->call->expr->cancelled)
        return spill_fail(m->call->err, SPILL_CANCELLED, "cancelled");
    int result = pcre2_match(m->code, (PCRE2_SPTR)text.at, sw_text_length(text),
                             (size_t)(from - text.at), 0, m->match, m->context);
    *found = result >= 0;
    return result < PCRE2_ERROR_NOMATCH ? explain(&m->from, result, m->pattern) : SPILL_OK;
}

/* Of the last match; empty if it took no part in that. */
static spill_status find_group(const matcher *m, sw_text text, int64_t number, sw_text *out)
{
    uint32_t count = pcre2_get_ovector_count(m->match);
    if (number < 0 || number >= count)
        return sw_call_fail(m->call,
                            "the regular expression has %u group%s, so there is no group %lld; 0 "
                            "is the whole match",
                            count - 1, count == 2 ? "" : "s", (long long)number);
    const PCRE2_SIZE *ends = pcre2_get_ovector_pointer(m->match) + 2 * number;
    *out = ends[0] > ends[1] || ends[0] == PCRE2_UNSET
               ? (sw_text){text.at, text.at}
               : (sw_text){text.at + ends[0], text.at + ends[1]};
    return SPILL_OK;
}

static spill_status append(matcher *m, sw_text text)
{
    return spill_bytes_append(&m->replaced, text.at, sw_text_length(text), m->call->err);
}

/* After a dollar sign: ${name}, or as many digits as make a group's number. -1 for neither. */
static int64_t take_group_number(const matcher *m, sw_text *text)
{
    const char *close =
        sw_text_take(text, '{') ? memchr(text->at, '}', sw_text_length(*text)) : NULL;
    char name[64] = "";
    if (close && (size_t)(close - text->at) < sizeof name) {
        memcpy(name, text->at, (size_t)(close - text->at));
        text->at = close + 1;
        return pcre2_substring_number_from_name(m->code, (PCRE2_SPTR)name);
    }
    int64_t number = -1;
    for (; text->at < text->end && sw_is_digit(*text->at); text->at++) {
        int64_t longer = (number < 0 ? 0 : 10 * number) + *text->at - '0';
        if (number >= 0 && longer >= pcre2_get_ovector_count(m->match))
            break;
        number = longer;
    }
    return number;
}

static spill_status append_replacement(matcher *m, sw_text text, sw_text replacement)
{
    while (replacement.at < replacement.end) {
        sw_text part = {0};
        if (sw_text_take(&replacement, '$')) {
            int64_t number = take_group_number(m, &replacement);
            if (number < 0)
                return sw_call_fail(
                    m->call, "a $ in the replacement must name a group; write \\\\$ for the sign");
            SPILL_TRY(find_group(m, text, number, &part));
        } else if (sw_text_take(&replacement, '\\') && replacement.at == replacement.end) {
            return sw_call_fail(m->call, "the replacement ends in a lone backslash; double it");
        } else {
            part = (sw_text){replacement.at, replacement.at + 1};
            replacement.at++;
        }
        SPILL_TRY(append(m, part));
    }
    return SPILL_OK;
}

static spill_status replace_all(matcher *m, size_t row)
{
    sw_text whole = sw_text_arg(m->call, 0, row), match = {0};
    int64_t position = sw_integer_arg(m->call, 3, row, 1);
    if (position < 1)
        return sw_call_fail(m->call, "positions count from 1");
    sw_text text = {sw_skip_characters(whole, (size_t)position - 1), whole.end};
    const char *copied = whole.at, *from = text.at;
    m->replaced.size = 0;
    for (bool more = position == 1 || text.at < text.end; more;) {
        SPILL_TRY(search(m, text, from, &more));
        if (!more)
            break;
        SPILL_TRY(find_group(m, text, 0, &match));
        SPILL_TRY(append(m, (sw_text){copied, match.at < copied ? copied : match.at}));
        SPILL_TRY(append_replacement(m, text, sw_text_arg(m->call, 2, row)));
        copied = match.end < copied ? copied : match.end;
        more = match.at < match.end || copied < text.end;
        from = match.at < match.end ? copied : sw_skip_characters((sw_text){copied, text.end}, 1);
    }
    SPILL_TRY(append(m, (sw_text){copied, text.end}));
    char *to;
    SPILL_TRY(sw_call_room(m->call, m->replaced.size, &to));
    return sw_return_text(m->call, row,
                          (sw_text){to, mempcpy(to, m->replaced.buffer->data, m->replaced.size)});
}

static spill_status match_row(matcher *m, size_t row)
{
    sw_call *call = m->call;
    SPILL_TRY(prepare(m, &call->args[1].strings[row]));
    if (call->expr->variant == REPLACE)
        return replace_all(m, row);
    sw_text text = sw_text_arg(call, 0, row), group = {text.at, text.at};
    bool found;
    SPILL_TRY(search(m, text, text.at, &found));
    if (call->expr->variant == TEST)
        return sw_return_integer(call, row, found);
    if (found)
        SPILL_TRY(find_group(m, text, sw_integer_arg(call, 2, row, 1), &group));
    return sw_return_text(call, row, group);
}

static spill_status match_rows(sw_call *call)
{
    spill_budget *budget = call->strings->budget;
    matcher m = {call, {.budget = budget, .err = call->err}, .replaced.budget = budget};
    m.general = pcre2_general_context_create(allocate, release, &m.from);
    m.context = m.general ? pcre2_match_context_create(m.general) : NULL;
    spill_status status = m.context ? SPILL_OK : SPILL_NO_MEMORY;
    memset(call->out.values, 0, call->rows * spill_kind_width(call->out.kind));
    for (size_t row = 0; row < call->rows && status == SPILL_OK; row++)
        status = sw_call_wants(call, row) ? match_row(&m, row) : SPILL_OK;
    spill_buffer_release(m.replaced.buffer);
    pcre2_match_data_free(m.match);
    pcre2_code_free(m.own_code);
    pcre2_match_context_free(m.context);
    pcre2_general_context_free(m.general);
    return status;
}

static sw_expr *build(sw_builder *b, const sw_scalar_function *function, sw_expr **args,
                      size_t count)
{
    if (!sw_take_signature(b, function, args, count))
        return NULL;
    pcre2_code *fixed = NULL;
    if (args[1]->kind == SW_EXPR_CONSTANT) {
        /* Matching takes memory from its own context, so the code never uses this one again. */
        supply from = {.arena = b->arena, .err = b->err};
        pcre2_general_context *general = pcre2_general_context_create(allocate, release, &from);
        if (!sw_builder_check(b, compile(&from, general, &args[1]->value.string, &fixed)))
            return NULL;
    }
    sw_expr model = {SW_EXPR_CALL, sw_type_of(function->result), .kernel = match_rows,
                     .variant = function->variant, .data = fixed};
    return sw_expr_finish(b, model, args, count);
}

const sw_scalar_function sw_regex_functions[] = {
    {"regexp_like", 2, 2, NULL, "s", SW_BOOLEAN, TEST, .build = build},
    {"regexp_extract", 2, 3, NULL, "ssi", SW_VARCHAR, EXTRACT, .build = build},
    {"regexp_replace", 3, 4, NULL, "sssi", SW_VARCHAR, REPLACE, .build = build},
    {0},
};

sw_expr *sw_expr_rlike(sw_builder *b, sw_expr *text, sw_expr *pattern)
{
    return build(b, sw_regex_functions, (sw_expr *[]){text, pattern}, 2);
}
