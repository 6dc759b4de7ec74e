/* Finding one text in another. Positions count characters from 1. */
#include "column/utf8.h"
#include "expr/function.h"

enum { ANYWHERE, AT_START, AT_END };

static const char *find(sw_text text, sw_text wanted)
{
    return memmem(text.at, sw_text_length(text), wanted.at, sw_text_length(wanted));
}

static spill_status contains(sw_call *call, size_t row)
{
    sw_text text = sw_text_arg(call, 0, row), wanted = sw_text_arg(call, 1, row);
    size_t length = spill_min(sw_text_length(wanted), sw_text_length(text));
    call->out.ints[row] = call->expr->variant == ANYWHERE
                              ? find(text, wanted) != NULL
                              : sw_text_equal(call->expr->variant == AT_START
                                                  ? (sw_text){text.at, text.at + length}
                                                  : (sw_text){text.end - length, text.end},
                                              wanted);
    return SPILL_OK;
}

/* As in Spark, an empty text is found at 1 wherever the search starts, and a start of NULL gives 0.
 */
static spill_status locate(sw_call *call, size_t row)
{
    if (call->expr->arg_count > 2 && spill_is_null(&call->args[2], row))
        return SPILL_OK;
    if (spill_is_null(&call->args[0], row) || spill_is_null(&call->args[1], row))
        return sw_return_null(call, row);
    sw_text wanted = sw_text_arg(call, 0, row), text = sw_text_arg(call, 1, row);
    int64_t start = sw_integer_arg(call, 2, row, 1);
    if (start < 1)
        return SPILL_OK;
    const char *found =
        wanted.at == wanted.end
            ? text.at
            : find((sw_text){sw_skip_characters(text, (size_t)start - 1), text.end}, wanted);
    return sw_return_integer(call, row,
                             found ? sw_count_characters((sw_text){text.at, found}) + 1 : 0);
}

/* Occurrences may overlap. */
static spill_status substring_index(sw_call *call, size_t row)
{
    sw_text text = sw_text_arg(call, 0, row), mark = sw_text_arg(call, 1, row);
    int64_t count = call->args[2].ints[row];
    size_t length = sw_text_length(text), size = sw_text_length(mark);
    if (!count || !size)
        return SPILL_OK;
    for (size_t passed = 0; passed + size <= length; passed++) {
        const char *at = count > 0 ? text.at + passed : text.end - size - passed;
        if (*at != *mark.at || memcmp(at, mark.at, size) != 0)
            continue;
        if (count == 1 || count == -1)
            return sw_return_text(
                call, row, count > 0 ? (sw_text){text.at, at} : (sw_text){at + size, text.end});
        count += count > 0 ? -1 : 1;
    }
    return sw_return_text(call, row, text);
}

/* One row of the usual table of distances, which goes along the second text. */
static spill_status edit_distance(sw_call *call, size_t row)
{
    sw_text from = sw_text_arg(call, 0, row), to = sw_text_arg(call, 1, row);
    size_t *edits = sw_call_scratch(call, (sw_text_length(to) + 1) * sizeof *edits), last = 0;
    if (!edits)
        return SPILL_NO_MEMORY;
    edits[0] = 0;
    for (sw_text rest = to; rest.at < rest.end; rest.at = sw_first_character(rest).end, last++)
        edits[last + 1] = last + 1;
    for (; from.at < from.end; from.at = sw_first_character(from).end) {
        if (call->expr->cancelled && *call->expr->cancelled)
            return spill_fail(call->err, SPILL_CANCELLED, "cancelled");
        size_t diagonal = edits[0]++, *cell = edits + 1;
        for (sw_text rest = to; rest.at < rest.end;
             rest.at = sw_first_character(rest).end, cell++) {
            size_t changed =
                diagonal + !sw_text_equal(sw_first_character(from), sw_first_character(rest));
            diagonal = *cell;
            *cell = spill_min(changed, spill_min(*cell, cell[-1]) + 1);
        }
    }
    return sw_return_integer(
        call, row,
        (int64_t)edits[last] > sw_integer_arg(call, 2, row, INT64_MAX) ? -1 : (int64_t)edits[last]);
}

const sw_scalar_function sw_search_functions[] = {
    {"contains", 2, 2, contains, "b", SW_BOOLEAN, .variant = ANYWHERE},
    {"startswith", 2, 2, contains, "b", SW_BOOLEAN, .variant = AT_START},
    {"endswith", 2, 2, contains, "b", SW_BOOLEAN, .variant = AT_END},
    {"locate", 2, 3, locate, "ssi", SW_INT, .sees_nulls = true},
    {"substring_index", 3, 3, substring_index, .signature = "ssi"},
    {"levenshtein", 2, 3, edit_distance, "ssi", .result = SW_INT},
    {0},
};
