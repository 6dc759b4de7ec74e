/* Literals. */
#include "column/decimal.h"
#include "column/parse_time.h"
#include "column/print.h"
#include "sql/parser.h"

#include <ctype.h>
#include <stdlib.h>
#include <strings.h>

static sw_text text_of(const sw_token *token)
{
    return (sw_text){token->text, token->text + token->length};
}

bool sw_is_unit(const sw_token *token)
{
    return token->kind == SW_TOKEN_WORD && sw_is_interval_unit(text_of(token));
}

/* The token after a quantity of an interval, or NULL. */
static const sw_token *skip_amount(const sw_token *token)
{
    token += sw_token_is(token, "-") || sw_token_is(token, "+");
    return token->kind == SW_TOKEN_NUMBER || token->kind == SW_TOKEN_STRING ? token + 1 : NULL;
}

bool sw_sees_literal(const sw_parser *p)
{
    static const char *const keywords[] = {"NULL", "TRUE", "FALSE", NULL};
    static const char *const typed[] = {
        "DATE", "TIMESTAMP", "TIMESTAMP_NTZ", "TIMESTAMP_LTZ", "TIME", "INTERVAL", NULL};
    const sw_token *token = p->token;
    if (token->kind == SW_TOKEN_NUMBER || token->kind == SW_TOKEN_STRING ||
        token->kind == SW_TOKEN_HEX_STRING)
        return true;
    if (sw_sees(p, "-"))
        return token[1].kind == SW_TOKEN_NUMBER;
    if (sw_sees(p, "INTERVAL") && skip_amount(token + 1) &&
        (token[1].kind == SW_TOKEN_NUMBER || sw_is_unit(skip_amount(token + 1))))
        return true;
    return sw_sees_any(p, keywords) || (sw_sees_any(p, typed) && token[1].kind == SW_TOKEN_STRING);
}

static sw_type decimal_holding(const sw_number *number)
{
    int whole = number->significant ? number->significant + number->exponent : 0;
    int precision = (whole > 0 ? whole : 0) + number->scale;
    return sw_decimal_type(precision > 0 ? (unsigned)precision : 1, (unsigned)number->scale);
}

static bool number_type(const sw_number *number, sw_text text, const char *suffix, sw_type *out)
{
    static const struct {
        const char *suffix;
        sw_type_id id;
    } suffixes[] = {
        {"Y", SW_TINYINT}, {"S", SW_SMALLINT}, {"L", SW_BIGINT}, {"F", SW_FLOAT}, {"D", SW_DOUBLE}};
    for (size_t i = 0; i < SPILL_COUNT(suffixes); i++) {
        *out = sw_type_of(suffixes[i].id);
        if (strcasecmp(suffix, suffixes[i].suffix) == 0)
            return true;
    }
    *out = decimal_holding(number);
    if (*suffix)
        return strcasecmp(suffix, "BD") == 0;
    if (strpbrk(text.at, "eE"))
        *out = sw_type_of(SW_DOUBLE);
    int64_t value;
    spill_vector probe = {.kind = SPILL_INT64, .ints = &value};
    if (number->is_whole && sw_parse_value(text, sw_type_of(SW_BIGINT), SW_REFUSE_LOSS, &probe, 0))
        *out = sw_type_of(value == (int32_t)value ? SW_INT : SW_BIGINT);
    return true;
}

static bool read_value(sw_text text, sw_loss loss, sw_ast *node)
{
    spill_vector slot = sw_value_view(&node->value, node->type);
    return sw_parse_value(text, node->type, loss, &slot, 0);
}

static bool read_number(sw_parser *p, sw_ast *node)
{
    bool negative = sw_accept(p, "-");
    const sw_token *token = p->token++;
    char *spelled = sw_sql_array(p->sql, token->length + 2, 1);
    if (!spelled)
        return false;
    spelled[0] = '-';
    memcpy(spelled + negative, token->text, token->length);
    sw_text text = {spelled, spelled + negative + token->length};
    while (isalpha((unsigned char)text.end[-1]))
        text.end--;
    sw_number number;
    if (!sw_parse_number(text, &number) || !number_type(&number, text, text.end, &node->type))
        return sw_sql_fail(p->sql, node->place,
                           "this is not a number; if it is a name, put it in backticks");
    return read_value(text, SW_REFUSE_LOSS, node) ||
           sw_sql_fail(p->sql, node->place,
                       "this number does not fit %s; write it with fewer digits",
                       sw_type_name(node->type).text);
}

/* Neighbouring strings join. */
static bool read_string(sw_parser *p, sw_ast *node)
{
    size_t length = 0;
    const sw_token *last = p->token;
    for (const sw_token *token = p->token; token->kind == SW_TOKEN_STRING; last = token++)
        length += token->length;
    if (last > p->token && last->as_name)
        return sw_sql_fail(p->sql, last->place,
                           "this could be an alias or more of the string before it; put AS or || "
                           "between them, or pass --double-quotes strings or names");
    node->name = last->as_name;
    char *text = sw_sql_array(p->sql, length, 1);
    if (!text)
        return false;
    for (char *to = text; p->token->kind == SW_TOKEN_STRING; to += p->token++->length)
        memcpy(to, p->token->text, p->token->length);
    node->type = sw_type_of(SW_VARCHAR);
    node->value.string = spill_string_make(text, length);
    return true;
}

/* Text, unless it is plainly a number or a truth value. Where it stands may still make it text. */
static void read_untyped_value(sw_text text, sw_ast *node)
{
    sw_number number;
    node->untyped_text = text.at;
    if (sw_parse_number(text, &number) && !number.padded)
        number_type(&number, text, "", &node->type);
    else if (sw_text_is(text, "true") || sw_text_is(text, "false"))
        node->type = sw_type_of(SW_BOOLEAN);
    if (!read_value(text, SW_REFUSE_LOSS, node)) {
        node->type = sw_type_of(SW_VARCHAR);
        node->value.string = spill_string_make(text.at, sw_text_length(text));
    }
}

/* A DECIMAL gets the digits that it has, and a TIMESTAMP nanoseconds if it has any. */
static bool read_variable(sw_parser *p, const sw_variable_value *given, sw_ast *node)
{
    node->is_variable = true;
    node->type = given->type;
    node->type.zone = node->type.is_instant ? p->sql->builder.session->zone : NULL;
    sw_number number;
    sw_moment moment;
    if (node->type.id == SW_DECIMAL && sw_parse_number(given->text, &number))
        node->type = decimal_holding(&number);
    if (node->type.id == SW_TIMESTAMP && sw_parse_moment(given->text, &moment) && moment.nanos)
        node->type.unit = SW_NANOS;
    if (node->type.id == SW_NULL)
        read_untyped_value(given->text, node);
    else if (sw_type_kind(node->type) == SPILL_STRING)
        node->value.string = spill_string_make(given->text.at, sw_text_length(given->text));
    else if (!read_value(given->text, SW_REFUSE_LOSS, node))
        return sw_sql_fail(p->sql, node->place, "this variable's value '%s' does not fit %s",
                           sw_excerpt_of(given->text.at, sw_text_length(given->text)).text,
                           sw_type_name(node->type).text);
    return true;
}

sw_ast *sw_parse_list_variable(sw_parser *p, sw_ast *node)
{
    const sw_token *token = p->token++;
    for (size_t i = 0; node && i < token->variable->count; i++) {
        sw_ast *member = sw_ast_make(p, SW_AST_LITERAL, token->place.start);
        if (!member || !read_variable(p, &token->variable->values[i], member))
            return NULL;
        node = sw_ast_add(p, node, member);
    }
    return node;
}

static bool read_hex(sw_parser *p, sw_ast *node)
{
    const sw_token *token = p->token++;
    if (strspn(token->text, "0123456789abcdefABCDEF") != token->length)
        return sw_sql_fail(p->sql, node->place, "a binary literal holds only hexadecimal digits");
    size_t odd = token->length % 2, length = token->length / 2 + odd;
    char *bytes = sw_sql_array(p->sql, length, 1);
    if (!bytes)
        return false;
    for (size_t i = 0; i < token->length; i++) {
        char *byte = &bytes[(i + odd) / 2];
        *byte = (char)(*byte << 4 | strtol((char[]){token->text[i], 0}, NULL, 16));
    }
    node->type = sw_type_of(SW_BINARY);
    node->value.string = spill_string_make(bytes, length);
    return true;
}

/* The tokens are spelled out again, for the one parser of intervals. */
static bool read_interval(sw_parser *p, sw_ast *node)
{
    const sw_token *first = p->token, *after;
    while ((after = skip_amount(p->token)) && sw_is_unit(after)) {
        p->token = after + 1;
        if (sw_sees(p, "TO") && sw_is_unit(p->token + 1))
            p->token += 2;
    }
    sw_text text = text_of(first);
    if (p->token == first) {
        p->token++;
    } else {
        size_t room = 0;
        for (const sw_token *token = first; token < p->token; token++)
            room += token->length + 2;
        char *to = sw_sql_array(p->sql, room, 1);
        if (!to)
            return false;
        text.at = to;
        for (const sw_token *token = first; token < p->token; token++) {
            *to++ = '\'';
            if (token->kind == SW_TOKEN_SYMBOL)
                *to++ = token++->text[0];
            for (size_t i = 0; i < token->length; i++) /* A quote must not end the amount. */
                *to++ = (char)(token->text[i] == '\'' ? '?' : token->text[i]);
            *to++ = '\'';
        }
        text.end = to;
    }
    return sw_parse_interval(text, &node->type, &node->value.integer) ||
           sw_sql_fail(p->sql, node->place,
                       "this is not a valid interval; write it as INTERVAL 7 DAYS or INTERVAL '1 "
                       "02:30' DAY "
                       "TO MINUTE, and do not mix years or months with shorter units");
}

bool sw_name_type(const sw_parser *p, const char *name, sw_type *out)
{
    bool is_known = sw_type_named(name, out);
    out->zone = out->is_instant ? p->sql->builder.session->zone : NULL;
    return is_known;
}

/* From after the type's name. */
static bool read_datetime(sw_parser *p, sw_ast *node)
{
    const sw_token *token = p->token++;
    sw_moment moment;
    if (node->type.id == SW_TIMESTAMP && sw_parse_moment(text_of(token), &moment))
        node->variant = (int)moment.nanos;
    if (read_value(text_of(token), SW_ALLOW_LOSS, node))
        return true;
    sw_builder *builder = &p->sql->builder;
    spill_vector slot = sw_value_view(&node->value, node->type);
    spill_status status = node->type.id == SW_TIMESTAMP
                              ? sw_parse_in_named_zone(&builder->session->zones, text_of(token),
                                                       node->type, &slot, 0, builder->err)
                              : SPILL_BAD_DATA;
    if (status != SPILL_BAD_DATA)
        return sw_builder_check(builder, status);
    return sw_sql_fail(p->sql, token->place, "this is not a valid %s; write it as '%s'",
                       token[-1].text,
                       node->type.id == SW_DATE   ? "2024-01-31"
                       : node->type.id == SW_TIME ? "23:59:00"
                                                  : "2024-01-31 23:59:00");
}

static bool read_literal(sw_parser *p, sw_ast *node)
{
    const sw_token *token = p->token;
    if (token->variable && token->variable->looks_like_sql && !token->variable->is_parameter)
        return sw_sql_fail(
            p->sql, node->place,
            "this variable was SET to %s, but a variable is one value and never SQL; "
            "write that here, or put the variable in single quotes for that very string",
            sw_excerpt_of(token->text, token->length).text);
    if (token->variable && token[1].kind != SW_TOKEN_STRING) {
        bool is_read = read_variable(p, p->token++->variable->values, node);
        if (token->variable->is_parameter && node->type.id == SW_VARCHAR)
            node->untyped_text = NULL;
        return is_read;
    }
    if (token->kind == SW_TOKEN_STRING)
        return read_string(p, node);
    if (token->kind == SW_TOKEN_HEX_STRING)
        return read_hex(p, node);
    if (token->kind != SW_TOKEN_WORD)
        return read_number(p, node);
    p->token++;
    if (sw_token_is(token, "INTERVAL"))
        return read_interval(p, node);
    if (sw_name_type(p, token->text, &node->type))
        return read_datetime(p, node);
    node->value.is_null = sw_token_is(token, "NULL");
    node->value.integer = sw_token_is(token, "TRUE");
    node->type = sw_type_of(node->value.is_null ? SW_NULL : SW_BOOLEAN);
    return true;
}

sw_ast *sw_parse_literal(sw_parser *p)
{
    sw_ast *node = sw_ast_make(p, SW_AST_LITERAL, p->token->place.start);
    if (!node || !read_literal(p, node))
        return NULL;
    node->place.end = p->token[-1].place.end;
    return node;
}
