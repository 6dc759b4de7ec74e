#include "expr/regex_matcher.h"

#include "column/print.h"
#include "column/utf8.h"
#include "expr/java_regex.h"

#include <ctype.h>
#include <unictype.h>
#include <unistr.h>

/* A larger compiled pattern is interpreted, so that machine code stays small. */
enum { LARGEST_JIT_PATTERN = 4096 };

static void *allocate(size_t size, void *opaque)
{
    sw_regex_memory *from = opaque;
    void *memory = spill_alloc(from->budget, size, from->err);
    from->failed |= !memory;
    return memory;
}

static void release(void *memory, void *opaque)
{
    (void)opaque;
    spill_free(memory);
}

static spill_status explain(const sw_regex_memory *from, int code, const spill_string *pattern)
{
    if (from->failed)
        return SPILL_NO_MEMORY;
    PCRE2_UCHAR reason[160];
    pcre2_get_error_message(code, reason, sizeof reason);
    return spill_fail(
        from->err, SPILL_BAD_DATA, "the regular expression '%s' fails: %s; correct or simplify it",
        sw_excerpt_of(spill_string_data(pattern), pattern->length).text, (const char *)reason);
}

static spill_status compile(sw_regex_memory *from, pcre2_general_context *general,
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

static void free_code(void *code)
{
    pcre2_code_free(code);
}

/* PCRE2 maps the machine code itself, so as much of the budget is set aside. Where the system
 * allows no such code, PCRE2 interprets the pattern. */
static spill_status compile_to_machine_code(sw_arena *arena, const sw_regex_memory *from,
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
spill_status sw_compile_regex(sw_builder *b, const spill_string *pattern, pcre2_code **out)
{
    sw_regex_memory from = {.budget = b->arena->budget, .err = b->err};
    pcre2_general_context *general = pcre2_general_context_create(allocate, release, &from);
    spill_status status = compile(&from, general, pattern, out);
    pcre2_general_context_free(general);
    SPILL_TRY(status);
    SPILL_TRY(sw_arena_own(b->arena, *out, free_code, b->err));
    return compile_to_machine_code(b->arena, &from, *out);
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
        return block->current_position != ((const sw_matcher *)opaque)->last_end;
    default:
        return !repeats_group(block, block->callout_number - SW_REPEATS_GROUP);
    }
}

spill_status sw_matcher_open(sw_matcher *m, sw_call *call)
{
    spill_budget *budget = call->strings->budget;
    *m = (sw_matcher){
        .call = call, .from = {.budget = budget, .err = call->err}, .repaired.budget = budget};
    m->general = pcre2_general_context_create(allocate, release, &m->from);
    if (!m->general || !(m->context = pcre2_match_context_create(m->general)))
        return SPILL_NO_MEMORY;
    pcre2_set_callout(m->context, answer_callout, m);
    return SPILL_OK;
}

void sw_matcher_close(sw_matcher *m)
{
    spill_buffer_release(m->repaired.buffer);
    pcre2_match_data_free(m->match);
    pcre2_code_free(m->own_code);
    pcre2_match_context_free(m->context);
    pcre2_general_context_free(m->general);
}

static spill_status prepare(sw_matcher *m, const spill_string *pattern)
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

/* Java matches text in which each sequence that is not UTF-8 has become U+FFFD. */
static spill_status repair(sw_matcher *m, sw_text *text)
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

spill_status sw_matcher_begin_row(sw_matcher *m, size_t row, sw_text *text, bool *is_copy)
{
    m->last_end = 0;
    *is_copy = !sw_is_utf8(*text);
    SPILL_TRY(prepare(m, &m->call->args[1].strings[row]));
    return *is_copy ? repair(m, text) : SPILL_OK;
}

static int match_with(sw_matcher *m, sw_text text, const char *from, uint32_t options)
{
    return pcre2_match(m->code, (PCRE2_SPTR)text.at, sw_text_length(text), (size_t)(from - text.at),
                       PCRE2_NO_UTF_CHECK | options, m->match, m->context);
}

spill_status sw_matcher_search(sw_matcher *m, sw_text text, const char *from, bool *found)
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

spill_status sw_matcher_next(sw_matcher *m, sw_text text, const char **from, sw_text *match,
                             bool *found)
{
    *found = false;
    if (*from)
        SPILL_TRY(sw_matcher_search(m, text, *from, found));
    if (!*found)
        return SPILL_OK;
    SPILL_TRY(sw_matcher_group(m, text, 0, match));
    const char *end = match->end < *from ? *from : match->end;
    *from = match->at < match->end ? end
            : end < text.end       ? sw_skip_characters((sw_text){end, text.end}, 1)
                                   : NULL;
    return SPILL_OK;
}

spill_status sw_matcher_group(const sw_matcher *m, sw_text text, int64_t number, sw_text *out)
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

int64_t sw_matcher_take_group_number(const sw_matcher *m, sw_text *text)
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
