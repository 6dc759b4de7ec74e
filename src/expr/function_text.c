/* Positions and lengths count characters, or the bytes of a BINARY. */
#include "column/utf8.h"
#include "expr/function.h"
#include "expr/nested.h"

#include <unicase.h>

enum { LEFT = 1, RIGHT = 2 };

static bool is_binary(const sw_call *call)
{
    return call->expr->args[0]->type.id == SW_BINARY;
}

static int64_t length_of(const sw_call *call, sw_text text)
{
    if (is_binary(call))
        return (int64_t)sw_text_length(text);
    if (sw_is_utf8(text))
        return (int64_t)sw_count_characters(text);
    int64_t count = 0;
    for (; text.at < text.end; text.at = sw_first_character(text).end)
        count++;
    return count;
}

/* Where the text goes on after `count` of them, or ends. */
static const char *skip(const sw_call *call, sw_text text, int64_t count)
{
    if (count > 0 && (is_binary(call) || (size_t)count >= sw_text_length(text)))
        return text.at + spill_min((size_t)count, sw_text_length(text));
    for (; count > 0 && text.at < text.end; count--)
        text.at = sw_first_character(text).end;
    return text.at;
}

static char *put(char *to, sw_text text)
{
    return mempcpy(to, text.at, sw_text_length(text));
}

static spill_status length(sw_call *call, size_t row)
{
    return sw_return_integer(call, row, length_of(call, sw_text_arg(call, 0, row)));
}

static spill_status substring(sw_call *call, size_t row)
{
    sw_text text = sw_text_arg(call, 0, row);
    int64_t position = call->args[1].ints[row];
    int64_t start = position < 0 ? length_of(call, text) + position : position - (position > 0);
    int64_t count = sw_saturate((spill_int128)sw_integer_arg(call, 2, row, INT64_MAX) +
                                (start < 0 ? start : 0));
    text.at = skip(call, text, start);
    return sw_return_text(call, row, (sw_text){text.at, skip(call, text, count)});
}

static spill_status change_case(sw_call *call, size_t row)
{
    sw_text text = sw_text_arg(call, 0, row);
    size_t size = sw_text_length(text);
    bool is_ascii = true, raises = call->expr->variant;
    for (size_t i = 0; i < size; i++)
        is_ascii &= (signed char)text.at[i] >= 0;
    size_t capacity = is_ascii ? size : 3 * size; /* Unicode lets no character grow more. */
    char *to;
    SPILL_TRY(sw_call_alloc(call, capacity, &to));
    if (!is_ascii) {
        if (!(raises ? u8_toupper : u8_tolower)((const uint8_t *)text.at, size, NULL, NULL,
                                                (uint8_t *)to, &capacity))
            return spill_fail_system_memory(call->err);
        return sw_return_text(call, row, (sw_text){to, to + capacity});
    }
    for (size_t i = 0; i < size; i++)
        to[i] = (char)(text.at[i] ^ ((unsigned char)(text.at[i] - (raises ? 'a' : 'A')) < 26) << 5);
    return sw_return_text(call, row, (sw_text){to, to + size});
}

static bool is_among(sw_text characters, sw_text wanted)
{
    for (; characters.at < characters.end; characters.at = sw_first_character(characters).end)
        if (sw_text_equal(sw_first_character(characters), wanted))
            return true;
    return false;
}

/* With two operands, the first lists the characters to remove. */
static spill_status trim(sw_call *call, size_t row)
{
    size_t last = call->expr->arg_count - 1;
    sw_text text = sw_text_arg(call, last, row),
            removed = last ? sw_text_arg(call, 0, row) : sw_text_from(" ");
    while (call->expr->variant & LEFT && text.at < text.end &&
           is_among(removed, sw_first_character(text)))
        text.at = sw_first_character(text).end;
    while (call->expr->variant & RIGHT && text.at < text.end) {
        const char *start = text.end - 1;
        while (start > text.at && sw_continues_character(*start))
            start--;
        if (sw_first_character((sw_text){start, text.end}).end < text.end) /* A stray byte. */
            start = text.end - 1;
        if (!is_among(removed, (sw_text){start, text.end}))
            break;
        text.end = start;
    }
    return sw_return_text(call, row, text);
}

static spill_status pad(sw_call *call, size_t row)
{
    sw_text text = sw_text_arg(call, 0, row);
    const char *blank = is_binary(call) ? "\0" : " ";
    sw_text filler =
        call->expr->arg_count > 2 ? sw_text_arg(call, 2, row) : (sw_text){blank, blank + 1};
    int64_t wanted = call->args[1].ints[row], present = length_of(call, text),
            each = length_of(call, filler);
    if (wanted <= present || !each)
        return sw_return_text(call, row, (sw_text){text.at, skip(call, text, wanted)});
    size_t copies = spill_min((size_t)((wanted - present) / each), SPILL_MAX_STRING + 1);
    sw_text part = {filler.at, skip(call, filler, (wanted - present) % each)};
    char *start;
    SPILL_TRY(sw_call_alloc(
        call, sw_text_length(text) + copies * sw_text_length(filler) + sw_text_length(part),
        &start));
    char *to = call->expr->variant == RIGHT ? put(start, text) : start;
    if (sw_text_length(filler) == 1)
        to = (char *)memset(to, *filler.at, copies) + copies;
    for (; sw_text_length(filler) > 1 && copies; copies--)
        to = put(to, filler);
    to = put(to, part);
    return sw_return_text(call, row,
                          (sw_text){start, call->expr->variant == LEFT ? put(to, text) : to});
}

/* Bytes are padded as bytes, unless the filler is text. */
static sw_expr *padding(sw_builder *b, const sw_scalar_function *function, sw_expr **args,
                        size_t count)
{
    sw_scalar_function chosen = *function;
    if (args[0]->type.id == SW_BINARY && (count < 3 || args[2]->type.id == SW_BINARY))
        chosen.signature = "bib";
    return sw_take_signature(b, &chosen, args, count)
               ? sw_call_by_rows(b, &chosen, sw_type_of(args[0]->type.id), args, count)
               : NULL;
}

static size_t count_separators(sw_text text, sw_text separator)
{
    size_t count = 0;
    for (sw_text part; sw_take_part(&text, separator, &part);)
        count++;
    return count;
}

static spill_status replace(sw_call *call, size_t row)
{
    sw_text text = sw_text_arg(call, 0, row), old = sw_text_arg(call, 1, row), part;
    sw_text new = call->expr->arg_count > 2 ? sw_text_arg(call, 2, row) : sw_text_from("");
    size_t count = count_separators(text, old);
    if (!count)
        return sw_return_text(call, row, text);
    char *start;
    SPILL_TRY(sw_call_alloc(
        call, sw_text_length(text) + count * (sw_text_length(new) - sw_text_length(old)), &start));
    char *to = start;
    while (sw_take_part(&text, old, &part))
        to = put(put(to, part), new);
    return sw_return_text(call, row, (sw_text){start, put(to, part)});
}

static spill_status split_part(sw_call *call, size_t row)
{
    sw_text text = sw_text_arg(call, 0, row), separator = sw_text_arg(call, 1, row),
            part = {text.at, text.at};
    int64_t number = call->args[2].ints[row];
    if (!number)
        return sw_call_fail(call, "parts count from 1, or from -1 at the end; there is no part 0");
    if (number < 0)
        number += (int64_t)count_separators(text, separator) + 2;
    for (bool more = true; more && number > 0; number--)
        more = sw_take_part(&text, separator, &part);
    return sw_return_text(call, row, number ? sw_text_from("") : part);
}

static spill_status join(sw_call *call, size_t row)
{
    if (spill_is_null(call->args, row))
        return sw_return_null(call, row);
    size_t capacity = 0, count = call->expr->arg_count;
    for (size_t i = 1; i < count; i++)
        capacity += (size_t)call->args[0].strings[row].length + call->args[i].strings[row].length;
    char *start, *to = NULL;
    SPILL_TRY(sw_call_alloc(call, capacity, &start));
    for (size_t i = 1; i < count; i++)
        if (!spill_is_null(&call->args[i], row))
            to = put(to ? put(to, sw_text_arg(call, 0, row)) : start, sw_text_arg(call, i, row));
    return sw_return_text(call, row, (sw_text){start, to ? to : start});
}

/* The elements of an array are joined as operands are. */
static sw_expr *joining(sw_builder *b, const sw_scalar_function *function, sw_expr **args,
                        size_t count)
{
    bool has_arrays = false;
    for (size_t i = 1; i < count; i++)
        has_arrays |= args[i]->type.id == SW_ARRAY;
    if (!has_arrays)
        return sw_take_signature(b, function, args, count)
                   ? sw_call_by_rows(b, function, sw_type_of(SW_VARCHAR), args, count)
                   : NULL;
    sw_type texts;
    if (!sw_array_of(b, sw_type_of(SW_VARCHAR), &texts))
        return NULL;
    for (size_t i = 1; i < count; i++) {
        sw_expr *array =
            args[i]->type.id == SW_ARRAY
                ? args[i]
                : sw_expr_array(b, (sw_expr *[]){sw_as_argument(b, function, 's', args[i])}, 1);
        args[i] = sw_call_named(
            b, "coalesce",
            (sw_expr *[]){sw_expr_cast(b, array, texts, SW_CAST), sw_expr_array(b, args, 0)}, 2);
        if (!args[i])
            return NULL;
    }
    return sw_call_named(
        b, "array_join",
        (sw_expr *[]){count > 2 ? sw_expr_concat(b, args + 1, count - 1) : args[1], args[0]}, 2);
}

/* It serves the items of an array too. */
static spill_status repeat(sw_call *call, size_t row)
{
    sw_text text = sw_text_arg(call, 0, row);
    size_t times = call->args[1].ints[row] > 0 && text.at < text.end
                       ? spill_min((size_t)call->args[1].ints[row], SPILL_MAX_STRING + 1)
                       : 0;
    char *start;
    SPILL_TRY(sw_call_alloc(call, times * sw_text_length(text), &start));
    char *to = start;
    while (times--)
        to = put(to, text);
    return sw_return_text(call, row, (sw_text){start, to});
}

static sw_expr *concat(sw_builder *b, const sw_scalar_function *function, sw_expr **args,
                       size_t count)
{
    (void)function;
    return sw_expr_concat(b, args, count);
}

const sw_scalar_function sw_text_functions[] = {
    {"concat", 1, SIZE_MAX, .build = concat},
    {"concat_ws", 1, SIZE_MAX, join, "s", .sees_nulls = true, .build = joining},
    {"repeat", 2, 2, repeat, .signature = "si"},
    {"_repeat_array", 2, 2, repeat, .signature = "ai"},
    {"length", 1, 1, length, "b", .result = SW_INT},
    {"substr", 2, 3, substring, .signature = "bi", .role = SW_CUTS},

    {"lower", 1, 1, change_case, "s", .variant = false, .role = SW_PASSES_VALUE},
    {"upper", 1, 1, change_case, "s", .variant = true, .role = SW_PASSES_VALUE},
    {"trim", 1, 2, trim, "s", .variant = LEFT | RIGHT, .role = SW_PASSES_VALUE},
    {"ltrim", 1, 2, trim, "s", .variant = LEFT, .role = SW_PASSES_VALUE},
    {"rtrim", 1, 2, trim, "s", .variant = RIGHT, .role = SW_PASSES_VALUE},
    {"lpad", 2, 3, pad, "sis", .variant = LEFT, .role = SW_FIXES_WIDTH, .build = padding},
    {"rpad", 2, 3, pad, "sis", .variant = RIGHT, .build = padding},
    {"replace", 2, 3, replace, .signature = "s"},
    {"split_part", 3, 3, split_part, .signature = "ssi"},

    {0},
};
