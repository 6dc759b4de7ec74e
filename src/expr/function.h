/* expr/function.h: what the files of scalar functions share. Each has a table, which a name of NULL
 * ends, and functions.c lists the tables. */
#ifndef SW_FUNCTION_H
#define SW_FUNCTION_H

#include "column/parse.h"
#include "expr/kernel.h"

extern const sw_scalar_function sw_condition_functions[], sw_number_functions[],
    sw_text_functions[], sw_regex_functions[], sw_calendar_functions[], sw_time_text_functions[],
    sw_bit_functions[], sw_search_functions[], sw_character_functions[], sw_encoding_functions[],
    sw_hash_functions[], sw_format_functions[], sw_moment_functions[], sw_nested_functions[],
    sw_array_functions[], sw_lambda_functions[], sw_json_functions[], sw_url_functions[];

/* Converts an operand as a letter of a signature says, where Spark would:
 *
 *     s VARCHAR     b VARCHAR, or BINARY as it is    i BIGINT    r DOUBLE    c BOOLEAN
 *     d DATE        t TIMESTAMP, as an instant       w TIMESTAMP, as the session's clock reads it
 *     n the same as t, but with any nanoseconds that the operand has

 *   y  BINARY     k  any integer    a  any ARRAY    m  any MAP    l  a lambda
 *   j  VARCHAR, or a nested value as its JSON       x  anything */
sw_expr *sw_as_argument(sw_builder *b, const sw_scalar_function *function, char letter,
                        sw_expr *operand);

/* Converts all the operands, in place. The signature's last letter repeats. */
bool sw_take_signature(sw_builder *b, const sw_scalar_function *function, sw_expr **args,
                       size_t count);

/* A call of the function's row kernel on operands that are converted already. */
sw_expr *sw_call_by_rows(sw_builder *b, const sw_scalar_function *function, sw_type type,
                         sw_expr **args, size_t count);

/* Calls another function. */
sw_expr *sw_call_named(sw_builder *b, const char *name, sw_expr **args, size_t count);

static inline sw_text sw_text_arg(const sw_call *call, size_t index, size_t row)
{
    return sw_text_of(&call->args[index].strings[row]);
}

/* Of an operand that may be left out. */
static inline int64_t sw_integer_arg(const sw_call *call, size_t index, size_t row,
                                     int64_t otherwise)
{
    return index < call->expr->arg_count ? call->args[index].ints[row] : otherwise;
}

/* A long result borrows the text, which is an operand's or from `sw_call_alloc`. */
static inline spill_status sw_return_text(sw_call *call, size_t row, sw_text text)
{
    call->out.strings[row] = spill_string_make(text.at, sw_text_length(text));
    return SPILL_OK;
}

static inline spill_status sw_return_copy(sw_call *call, size_t row, sw_text text)
{
    char *to;
    SPILL_TRY(sw_call_alloc(call, sw_text_length(text), &to));
    return sw_return_text(call, row, (sw_text){to, mempcpy(to, text.at, sw_text_length(text))});
}

/* Fails if the value lies beyond the call's type, which is held in 64 bits. */
static inline spill_status sw_return_integer(sw_call *call, size_t row, spill_int128 value)
{
    int64_t most = sw_type_max(call->expr->type);
    call->out.ints[row] = (int64_t)value;
    return value > most || value < ~most ? sw_call_overflow(call, row) : SPILL_OK;
}

static inline spill_status sw_return_null(sw_call *call, size_t row)
{
    sw_call_set_null(call, row);
    return SPILL_OK;
}

/* An item of a nested value; NULL if it is empty. */
static inline spill_status sw_return_item(sw_call *call, size_t row, sw_text item)
{
    sw_value value = {.wide = 0, .is_null = true};
    if (item.at < item.end && !sw_unpack(item, call->strings, &value, call->err))
        return SPILL_NO_MEMORY;
    sw_store_value(&call->out, row, &value);
    return value.is_null ? sw_return_null(call, row) : SPILL_OK;
}

/* Packs an operand as an item. */
static inline void sw_pack_arg(sw_packer *out, const sw_call *call, size_t index, size_t row)
{
    sw_pack_value(out, sw_is_nested(call->expr->args[index]->type), &call->args[index], row);
}

/* As in Spark, the first byte alone tells a character's size. That matters only in text that is not
 * valid UTF-8, as a BINARY may become. */
static inline sw_text sw_first_character(sw_text text)
{
    uint8_t first = (uint8_t)*text.at;
    size_t size = first < 0xC2 || first > 0xF4 ? 1 : 2U + (first >= 0xE0) + (first >= 0xF0);
    return (sw_text){text.at, text.at + spill_min(size, sw_text_length(text))};
}

/* Takes what comes before the next separator, and that too. False if there is none. */
static inline bool sw_take_part(sw_text *text, sw_text separator, sw_text *out)
{
    size_t size = sw_text_length(separator);
    const char *found = size ? memmem(text->at, sw_text_length(*text), separator.at, size) : NULL;
    *out = (sw_text){text->at, found ? found : text->end};
    text->at = found ? found + size : text->end;
    return found;
}

static inline bool sw_is_constant_text(const sw_expr *expr)
{
    return expr->kind == SW_EXPR_CONSTANT && expr->type.id == SW_VARCHAR && !expr->value.is_null;
}

/* Fails for a constant pattern of a time that is not sound. */
SPILL_NODISCARD spill_status sw_check_pattern(sw_text pattern, bool is_for_parsing,
                                              spill_error *err);

#endif
