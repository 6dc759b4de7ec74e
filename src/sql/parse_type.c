/* The names of types. */
#include <stdlib.h>

#include "column/parse_time.h"
#include "expr/nested.h"
#include "sql/parser.h"

static bool parse_size(sw_parser *p, unsigned long least, unsigned long most, unsigned long *out)
{
    char *end = NULL;
    *out = p->token->kind == SW_TOKEN_NUMBER ? strtoul(p->token->text, &end, 10) : 0;
    if (!end || *end || *out < least || *out > most)
        return sw_sql_fail(p->sql, p->token->place, "expected a whole number from %lu to %lu",
                           least, most);
    p->token++;
    return true;
}

static void parse_interval_fields(sw_parser *p, sw_type *out)
{
    for (sw_type field, *first = NULL; sw_is_unit(p->token); sw_accept(p, "TO"), first = out) {
        char example[32] = "1 ";
        memcpy(example + 2, p->token->text, p->token->length);
        int64_t unused;
        sw_parse_interval((sw_text){example, example + 2 + p->token++->length}, &field, &unused);
        *out = first && first->id == field.id ? sw_join_fields(*first, field) : field;
    }
}

static bool parse_timestamp_digits(sw_parser *p, sw_type *out)
{
    static const char *const digits[] = {
        [SW_WHOLE_SECONDS] = "0", [SW_MILLIS] = "3", [SW_MICROS] = "6", [SW_NANOS] = "9"};
    for (out->unit = 0; out->unit < SPILL_COUNT(digits); out->unit++) {
        if (p->token->kind == SW_TOKEN_NUMBER && strcmp(p->token->text, digits[out->unit]) == 0) {
            p->token++;
            return true;
        }
    }
    return sw_unexpected(p, "0, 3, 6 or 9 digits of a second");
}

bool sw_parse_fields(sw_parser *p, sw_column **columns, size_t *count)
{
    do {
        sw_column *column = SW_SQL_PUSH(p->sql, *columns, *count);
        if (!column || !(column->name = sw_parse_name(p, "a column's name")))
            return false;
        sw_accept(p, ":");
        if (!sw_parse_type(p, &column->type))
            return false;
        sw_accept(p, "NOT NULL");
        if (sw_sees(p, "COMMENT") && p->token[1].kind == SW_TOKEN_STRING)
            p->token += 2;
    } while (sw_accept(p, ","));
    return true;
}

/* From after the opening bracket. */
static bool parse_parts(sw_parser *p, sw_type_id id, sw_type *out)
{
    sw_builder *b = &p->sql->builder;
    sw_column *fields = NULL;
    size_t count = 0;
    sw_type first = {0}, second = {0};
    if (id == SW_STRUCT)
        return sw_parse_fields(p, &fields, &count) &&
               sw_builder_check(b, sw_struct_type(b->arena, fields, count, out, b->err));
    if (!sw_parse_type(p, &first))
        return false;
    return id == SW_ARRAY
               ? sw_array_of(b, first, out)
               : sw_expect(p, ",") && sw_parse_type(p, &second) && sw_map_of(b, first, second, out);
}

bool sw_parse_type(sw_parser *p, sw_type *out)
{
    sw_type_id nested = sw_accept(p, "ARRAY <")    ? SW_ARRAY
                        : sw_accept(p, "MAP <")    ? SW_MAP
                        : sw_accept(p, "STRUCT <") ? SW_STRUCT
                                                   : SW_NULL;
    if (nested) {
        bool is_parsed = sw_descend(p) && parse_parts(p, nested, out);
        p->nesting--;
        return is_parsed ? sw_expect(p, ">") : (bool)sw_sql_locate(p->sql, p->token->place);
    }
    *out = sw_type_of(SW_UUID);
    if (sw_accept(p, "UUID"))
        return true;
    if (p->token->kind != SW_TOKEN_WORD || !sw_name_type(p, p->token->text, out))
        return sw_unexpected(p, "a type (BOOLEAN, TINYINT, SMALLINT, INT, BIGINT, FLOAT, DOUBLE, "
                                "DECIMAL(p,s), DATE, TIMESTAMP, TIME, INTERVAL, VARCHAR, BINARY, "
                                "UUID, ARRAY<t>, MAP<k, v> or STRUCT<name: t>)");
    p->token++;
    if (out->id == SW_DOUBLE)
        sw_accept(p, "PRECISION");
    if (out->id == SW_INTERVAL)
        parse_interval_fields(p, out);
    unsigned long size, scale = 0;
    if (out->id == SW_VARCHAR && sw_accept(p, "("))
        return parse_size(p, 1, INT32_MAX, &size) && sw_expect(p, ")");
    if (out->id == SW_TIMESTAMP && sw_accept(p, "("))
        return parse_timestamp_digits(p, out) && sw_expect(p, ")");
    if (out->id == SW_TIME && sw_accept(p, "(")) {
        if (!parse_size(p, 0, 9, &size))
            return false;
        out->scale = (uint8_t)spill_round_up(size, 3);
        return sw_expect(p, ")");
    }
    if (out->id != SW_DECIMAL || !sw_accept(p, "("))
        return true;
    if (!parse_size(p, 1, SW_MAX_DIGITS, &size) ||
        (sw_accept(p, ",") && !parse_size(p, 0, size, &scale)))
        return false;
    *out = sw_decimal_type((unsigned)size, (unsigned)scale);
    return sw_expect(p, ")");
}
