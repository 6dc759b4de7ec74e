/* RLIKE, split and the regexp_ functions, through PCRE2 with its memory charged to the budget.
 * Patterns are Java's; see expr/java_regex.h. */
#include "column/print.h"
#include "column/utf8.h"
#include "expr/function.h"
#include "expr/java_regex.h"
#include "expr/nested.h"

#include <ctype.h>
#include <unictype.h>
#include <unistr.h>

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

enum { TEST, EXTRACT, LOCATE, REPLACE, EXTRACT_ALL, SPLIT };

/* A larger compiled pattern is interpreted, so that machine code stays small. */
enum { LARGEST_JIT_PATTERN = 4096 };

/* Where PCRE2 gets memory. */
typedef struct {
    spill_budget *budget;
    spill_error *err;
    bool failed;
} memory_source;

/* What one call of the kernel keeps from row to row. */
typedef struct {
    sw_call *call;
    memory_source from;
    pcre2_general_context *general;
    pcre2_match_context *context;
    const spill_string *pattern; /* The one that is ready. */
    const pcre2_code *code;
    pcre2_code *own_code;
    pcre2_match_data *match;
    size_t last_end; /* Of the latest match in this row. */
    spill_bytes repaired, replaced;
} matcher;

static void *allocate(size_t size, void *opaque)
{
    memory_source *from = opaque;
    void *memory = spill_alloc(from->budget, size, from->err);
    from->failed |= !memory;
    return memory;
}

static void release(void *memory, void *opaque)
{
    (void)opaque;
    spill_free(memory);
}

static spill_status explain(const memory_source *from, int code, const spill_string *pattern)
{
    if (from->failed)
        return SPILL_NO_MEMORY;
    PCRE2_UCHAR reason[160];
    pcre2_get_error_message(code, reason, sizeof reason);
    return spill_fail(
        from->err, SPILL_BAD_DATA, "the regular expression '%s' fails: %s; correct or simplify it",
        sw_excerpt_of(spill_string_data(pattern), pattern->length).text, (const char *)reason);
}

static spill_status compile(memory_source *from, pcre2_general_context *general,
                            const spill_string *pattern, pcre2_code **out)
{
    pcre2_compile_context *context = general ? pcre2_compile_context_create(general) : NULL;
    if (!context)
        return SPILL_NO_MEMORY;
    spill_bytes translated = {.budget = from->budget};
    bool has_callouts;
    spill_status status =
        sw_translate_regex(sw_text_of(pattern), &translated, &has_callouts, from->err);
    if (status == SPILL_OK) {
        /* PCRE2 would make a repeat possessive without regard to a callout that may then fail. */
        uint32_t options = PCRE2_UTF | PCRE2_DOTALL | (has_callouts ? PCRE2_NO_AUTO_POSSESS : 0);
        int code;
        PCRE2_SIZE offset;
        pcre2_set_newline(context, PCRE2_NEWLINE_LF);
        *out = pcre2_compile((PCRE2_SPTR)translated.buffer->data, translated.size, options, &code,
                             &offset, context);
        status = *out ? SPILL_OK : explain(from, code, pattern);
    }
    spill_buffer_release(translated.buffer);
    pcre2_compile_context_free(context);
    return status;
}

/* As in Java: an ASCII letter, digit or _, or a mark that combines with any letter or digit. */
static bool is_in_word(const uint8_t *start, const uint8_t *at, size_t remaining)
{
    if (*at < 0x80)
        return isalnum(*at) || *at == '_';
    ucs4_t code;
    u8_mbtouc(&code, at, remaining);
    if (!uc_is_general_category_withtable(code, UC_CATEGORY_MASK_Mn))
        return false;
    while (at && uc_is_general_category_withtable(code, UC_CATEGORY_MASK_Mn))
        at = u8_prev(&code, at, start);
    return at && uc_is_general_category_withtable(code, UC_CATEGORY_MASK_L | UC_CATEGORY_MASK_Nd);
}

static bool is_at_word_edge(const pcre2_callout_block *block)
{
    const uint8_t *start = block->subject, *at = start + block->current_position,
                  *end = start + block->subject_length;
    ucs4_t code;
    const uint8_t *before = u8_prev(&code, at, start);
    return (before && is_in_word(start, before, (size_t)(end - before))) !=
           (at < end && is_in_word(start, at, (size_t)(end - at)));
}

static bool repeats_group(const pcre2_callout_block *block, size_t group)
{
    const PCRE2_SIZE *ends = block->offset_vector + 2 * group;
    size_t length = ends[1] - ends[0];
    if (length > block->current_position)
        return false;
    const uint8_t *first = block->subject + ends[0],
                  *second = block->subject + block->current_position - length;
    for (size_t i = 0; i < length; i++)
        if (first[i] != second[i] && (first[i] >= 0x80 || (first[i] ^ second[i]) != 'a' - 'A'))
            return false;
    return true;
}

/* 0 lets the match go on, and 1 makes it backtrack. */
static int answer_callout(pcre2_callout_block *block, void *opaque)
{
    switch (block->callout_number) {
    case SW_AT_WORD_EDGE:
        return !is_at_word_edge(block);
    case SW_NOT_AT_WORD_EDGE:
        return is_at_word_edge(block);
    case SW_AT_LAST_MATCH:
        return block->current_position != ((const matcher *)opaque)->last_end;
    default:
        return !repeats_group(block, block->callout_number - SW_REPEATS_GROUP);
    }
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

static int match_with(matcher *m, sw_text text, const char *from, uint32_t options)
{
    return pcre2_match(m->code, (PCRE2_SPTR)text.at, sw_text_length(text), (size_t)(from - text.at),
                       PCRE2_NO_UTF_CHECK | options, m->match, m->context);
}

static spill_status search(matcher *m, sw_text text, const char *from, bool *found)
{
    if (m->call->expr->cancelled && *m->call->expr->cancelled)
        return spill_fail(m->call->err, SPILL_CANCELLED, "cancelled");
    int result = match_with(m, text, from, 0);
    if (result < PCRE2_ERROR_NOMATCH && !m->from.failed) /* Machine code has only a small stack. */
        result = match_with(m, text, from, PCRE2_NO_JIT);
    *found = result >= 0;
    m->last_end = *found ? pcre2_get_ovector_pointer(m->match)[1] : 0;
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
    if (sw_text_take(text, '{')) {
        char name[64] = "";
        const char *close = memchr(text->at, '}', spill_min(sw_text_length(*text), sizeof name));
        if (!close)
            return -1;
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

/* Finds the next match from `*from` on, and moves that to where the one after may begin; to NULL if
 * none can. */
static spill_status next_match(matcher *m, sw_text text, const char **from, sw_text *match,
                               bool *found)
{
    *found = false;
    if (*from)
        SPILL_TRY(search(m, text, *from, found));
    if (!*found)
        return SPILL_OK;
    SPILL_TRY(find_group(m, text, 0, match));
    const char *end = match->end < *from ? *from : match->end;
    *from = match->at < match->end ? end
            : end < text.end       ? sw_skip_characters((sw_text){end, text.end}, 1)
                                   : NULL;
    return SPILL_OK;
}

static spill_status extract_all(matcher *m, size_t row, sw_text text)
{
    sw_packer *out = sw_begin_result(m->call);
    sw_text match = {0};
    bool found = true;
    for (const char *from = text.at; found;) {
        SPILL_TRY(next_match(m, text, &from, &match, &found));
        if (found)
            SPILL_TRY(find_group(m, text, sw_integer_arg(m->call, 2, row, 1), &match));
        if (found)
            sw_pack_text(out, match);
    }
    return sw_return_result(m->call, row);
}

/* As in Java, an empty match at the start cuts nothing. In Spark neither does an empty pattern at
 * the end. */
static spill_status split(matcher *m, size_t row, sw_text text)
{
    sw_packer *out = sw_begin_result(m->call);
    const char *start = text.at, *from = text.at;
    int64_t limit = sw_integer_arg(m->call, 2, row, 0);
    for (int64_t parts = 1; parts != limit;) {
        sw_text match = {0};
        bool found;
        SPILL_TRY(next_match(m, text, &from, &match, &found));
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

static spill_status replace_all(matcher *m, size_t row, sw_text whole)
{
    sw_text match = {0};
    int64_t position = sw_integer_arg(m->call, 3, row, 1);
    if (position < 1)
        return sw_call_fail(m->call, "positions count from 1");
    sw_text text = {sw_skip_characters(whole, (size_t)position - 1), whole.end};
    const char *copied = whole.at, *from = position == 1 || text.at < text.end ? text.at : NULL;
    m->replaced.size = 0;
    for (bool found = true; found;) {
        SPILL_TRY(next_match(m, text, &from, &match, &found));
        if (!found)
            break;
        SPILL_TRY(append(m, (sw_text){copied, match.at < copied ? copied : match.at}));
        SPILL_TRY(append_replacement(m, text, sw_text_arg(m->call, 2, row)));
        copied = match.end < copied ? copied : match.end;
    }
    SPILL_TRY(append(m, (sw_text){copied, text.end}));
    const char *replaced = m->replaced.buffer->data;
    return sw_return_copy(m->call, row, (sw_text){replaced, replaced + m->replaced.size});
}

/* Java matches text in which each sequence that is not UTF-8 has become U+FFFD. */
static spill_status repair(matcher *m, sw_text *text)
{
    m->repaired.size = 0;
    while (text->at < text->end) {
        ucs4_t code;
        uint8_t bytes[4];
        text->at += u8_mbtouc(&code, (const uint8_t *)text->at, sw_text_length(*text));
        SPILL_TRY(spill_bytes_append(&m->repaired, bytes,
                                     (size_t)u8_uctomb(bytes, code, sizeof bytes), m->call->err));
    }
    text->at = (const char *)m->repaired.buffer->data;
    text->end = text->at + m->repaired.size;
    return SPILL_OK;
}

static spill_status match_row(matcher *m, size_t row)
{
    sw_call *call = m->call;
    SPILL_TRY(prepare(m, &call->args[1].strings[row]));
    sw_text text = sw_text_arg(call, 0, row);
    bool is_valid = sw_is_utf8(text);
    if (!is_valid)
        SPILL_TRY(repair(m, &text));
    m->last_end = 0;
    if (call->expr->variant >= REPLACE)
        return (call->expr->variant == REPLACE ? replace_all
                : call->expr->variant == SPLIT ? split
                                               : extract_all)(m, row, text);
    sw_text group = {text.at, text.at};
    bool found;
    SPILL_TRY(search(m, text, text.at, &found));
    if (call->expr->variant == TEST)
        return sw_return_integer(call, row, found);
    bool locates = call->expr->variant == LOCATE;
    if (found)
        SPILL_TRY(find_group(m, text, locates ? 0 : sw_integer_arg(call, 2, row, 1), &group));
    if (locates)
        return sw_return_integer(call, row,
                                 found ? sw_count_characters((sw_text){text.at, group.at}) + 1 : 0);
    return is_valid ? sw_return_text(call, row, group) : sw_return_copy(call, row, group);
}

static spill_status match_rows(sw_call *call)
{
    spill_budget *budget = call->strings->budget;
    matcher m = {.call = call,
                 .from = {.budget = budget, .err = call->err},
                 .repaired.budget = budget,
                 .replaced.budget = budget};
    m.general = pcre2_general_context_create(allocate, release, &m.from);
    m.context = m.general ? pcre2_match_context_create(m.general) : NULL;
    spill_status status = m.context ? SPILL_OK : SPILL_NO_MEMORY;
    if (m.context)
        pcre2_set_callout(m.context, answer_callout, &m);
    memset(call->out.values, 0, call->rows * spill_kind_width(call->out.kind));
    for (size_t row = 0; row < call->rows && status == SPILL_OK; row++)
        status = sw_call_wants(call, row) ? match_row(&m, row) : SPILL_OK;
    spill_buffer_release(m.repaired.buffer);
    spill_buffer_release(m.replaced.buffer);
    pcre2_match_data_free(m.match);
    pcre2_code_free(m.own_code);
    pcre2_match_context_free(m.context);
    pcre2_general_context_free(m.general);
    return status;
}

static void free_code(void *code)
{
    pcre2_code_free(code);
}

/* PCRE2 maps the machine code itself, so as much of the budget is set aside. Where the system
 * allows no such code, PCRE2 interprets the pattern. */
static spill_status compile_to_machine_code(sw_arena *arena, const memory_source *from,
                                            pcre2_code *code)
{
    size_t size;
    pcre2_pattern_info(code, PCRE2_INFO_SIZE, &size);
    if (size > LARGEST_JIT_PATTERN)
        return SPILL_OK;
    pcre2_jit_compile(code, PCRE2_JIT_COMPLETE);
    pcre2_pattern_info(code, PCRE2_INFO_JITSIZE, &size);
    return !from->failed && sw_arena_bytes(arena, size, from->err) ? SPILL_OK : SPILL_NO_MEMORY;
}

/* Matching takes memory from its own context, so the code uses this one only to be freed. */
static spill_status compile_constant(sw_builder *b, const spill_string *pattern, pcre2_code **out)
{
    memory_source from = {.budget = b->arena->budget, .err = b->err};
    pcre2_general_context *general = pcre2_general_context_create(allocate, release, &from);
    spill_status status = compile(&from, general, pattern, out);
    pcre2_general_context_free(general);
    SPILL_TRY(status);
    SPILL_TRY(sw_arena_own(b->arena, *out, free_code, b->err));
    return compile_to_machine_code(b->arena, &from, *out);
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
        !sw_builder_check(b, compile_constant(b, &args[1]->value.string, &fixed)))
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
