/* aggregate/pair.h: a key and a value of any types as one BINARY, so that one column holds both.
 * It is the key's length, the key in bytes that compare as it does, and the value unless it is
 * NULL. */
#ifndef SW_AGGREGATE_PAIR_H
#define SW_AGGREGATE_PAIR_H

#include "expr/expr.h"

/* NULL where the key is. Without a key, which may be a NULL pointer, it never is. */
sw_expr *sw_pack_pair(sw_builder *b, sw_expr *key, sw_expr *value);

sw_expr *sw_value_of_pair(sw_builder *b, sw_expr *pair, sw_type type);

/* Values that are equal exactly where all the operands are; NULL where any is. */
sw_expr *sw_pack_keys(sw_builder *b, sw_expr **args, size_t count);

/* A string's text, or any other value as it lies in memory. */
static inline sw_text sw_bytes_of(const spill_vector *vector, size_t row)
{
    if (vector->kind == SPILL_STRING)
        return sw_text_of(&vector->strings[row]);
    const char *at = (const char *)vector->bytes + row * spill_kind_width(vector->kind);
    return (sw_text){at, at + spill_kind_width(vector->kind)};
}

static inline sw_text sw_key_of_pair(const spill_string *pair)
{
    uint32_t length;
    memcpy(&length, pair->bytes, sizeof length);
    const char *key = spill_string_data(pair) + sizeof length;
    return (sw_text){key, key + length};
}

#endif
