#include "sql/lexer.h"

#include "column/parse.h"

#include <ctype.h>
#include <stdlib.h>

static bool is_word_byte(char c)
{
    return isalnum((unsigned char)c) || c == '_' || (c & 0x80);
}

static sw_place place_of(const sw_sql *sql, const char *start, const char *end)
{
    return (sw_place){(size_t)(start - sql->text), (size_t)(end - sql->text)};
}

/* Bracketed comments nest. */
static const char *skip_comment(sw_sql *sql, const char *start)
{
    size_t depth = 0;
    for (const char *at = start; *at; at++) {
        if (at[0] == '/' && at[1] == '*') {
            depth++;
            at++;
        } else if (at[0] == '*' && at[1] == '/' && (at++, --depth == 0)) {
            return at + 1;
        }
    }
    return sw_sql_fail(sql, place_of(sql, start, start),
                       "this comment is never closed; end it with */");
}

static const char *skip_blanks(sw_sql *sql, const char *at)
{
    while (at) {
        if (isspace((unsigned char)*at))
            at++;
        else if (strncmp(at, "\xEF\xBB\xBF", 3) == 0) /* A byte order mark. */
            at += 3;
        else if (strncmp(at, "\xC2\xA0", 2) == 0) /* A no-break space, as pasted from the web. */
            at += 2;
        else if (at[0] == '-' && at[1] == '-')
            at += strcspn(at, "\r\n");
        else if (at[0] == '/' && at[1] == '*')
            at = skip_comment(sql, at);
        else
            break;
    }
    return at;
}

static bool take_code_unit(const char **at, unsigned long *code)
{
    char digits[5] = {0};
    if (strncmp(*at, "\\u", 2) != 0 || strspn(*at + 2, "0123456789abcdefABCDEF") < 4)
        return false;
    *code = strtoul(memcpy(digits, *at + 2, 4), NULL, 16);
    *at += 6;
    return true;
}

static char *put_utf8(char *to, unsigned long code)
{
    unsigned extra = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    *to++ = (char)(extra ? (0xFF80U >> extra) | code >> 6 * extra : code);
    while (extra--)
        *to++ = (char)(0x80 | (code >> 6 * extra & 0x3F));
    return to;
}

/* Spark's escapes. \% and \_ stay whole, for LIKE; before any other character the backslash goes.
 */
static char *put_escape(char *to, const char **at)
{
    unsigned long code, low;
    if (take_code_unit(at, &code)) {
        if (code >> 10 == 0xD800 >> 10 && take_code_unit(at, &low))
            code = 0x10000 + ((code & 0x3FF) << 10 | (low & 0x3FF));
        return put_utf8(to, code);
    }
    const char *after = *at + 1;
    if (strspn(after, "01234567") >= 3 && *after <= '1') {
        *to++ = (char)((after[0] - '0') << 6 | (after[1] - '0') << 3 | (after[2] - '0'));
        *at += 4;
        return to;
    }
    static const char letters[] = "0bnrtZ", meanings[] = "\0\b\n\r\t\x1A";
    const char *known = strchr(letters, *after);
    if (*after == '%' || *after == '_')
        *to++ = '\\';
    *to++ = (char)(known ? meanings[known - letters] : *after);
    *at += 2;
    return to;
}

/* If ${NAME} comes next, moves past it and gives its value. Hive's prefixes may come first. `*out`
 * is NULL if it does not. */
static bool take_variable(sw_sql *sql, const char **at, const char **out)
{
    *out = NULL;
    if (sql->keeps_variables || strncmp(*at, "${", 2) != 0)
        return true;
    const char *name = *at + 2;
    name += strncmp(name, "hivevar:", 8) == 0 ? 8 : strncmp(name, "hiveconf:", 9) == 0 ? 9 : 0;
    size_t length = sw_variable_name_length(name);
    if (!length || name[length] != '}')
        return true;
    for (size_t i = 0; i < sql->variable_count; i++)
        if (strncmp(sql->variables[i], name, length) == 0 && sql->variables[i][length] == '=')
            *out = sql->variables[i] + length + 1;
    if (!*out)
        return sw_sql_fail(
            sql, place_of(sql, *at, *at),
            "%.*s has no value; pass --var %.*s=VALUE, or write '$\\{' for those signs",
            (int)length, name, (int)length, name);
    *at = name + length + 1;
    return true;
}

/* What the values of the variables up to `end` add, at most. */
static size_t room_for_variables(const sw_sql *sql, const char *at, const char *end)
{
    size_t longest = 0, count = 0;
    for (size_t i = 0; i < sql->variable_count; i++)
        longest = spill_max(longest, strlen(sql->variables[i]));
    for (; at < end; at++)
        count += at[0] == '$' && at[1] == '{';
    return count * longest;
}

/* `start` is at the opening quote. A doubled quote stands for one. */
static const char *read_quoted(sw_sql *sql, const char *start, bool escapes, sw_token *token)
{
    const char quote = *start, *end = start + 1;
    for (; *end && (*end != quote || end[1] == quote); end++)
        end += *end == quote || (escapes && *end == '\\' && end[1]);
    if (!*end)
        return sw_sql_fail(sql, place_of(sql, start, start),
                           "this quote is never closed; end it with %c", quote);
    char *text = sw_sql_array(sql, (size_t)(end - start) + room_for_variables(sql, start, end), 1),
         *to = text;
    if (!text)
        return NULL;
    for (const char *at = start + 1; at < end;) {
        const char *value = NULL;
        if (token->kind == SW_TOKEN_STRING && !take_variable(sql, &at, &value))
            return NULL;
        if (value) {
            to = stpcpy(to, value);
        } else if (escapes && *at == '\\') {
            to = put_escape(to, &at);
        } else {
            *to++ = *at;
            at += 1 + (*at == quote);
        }
    }
    token->text = text;
    token->length = (uint32_t)(to - text);
    return end + 1;
}

static const char *skip_number(const char *at)
{
    static const char digits[] = "0123456789";
    at += strspn(at, digits);
    if (*at == '.')
        at += 1 + strspn(at + 1, digits);
    if ((*at == 'e' || *at == 'E') && (at[1] == '-' || at[1] == '+') && sw_is_digit(at[2]))
        at += 2;
    return at;
}

static size_t symbol_length(const char *at)
{
    static const char *const long_symbols[] = {"<=>", "<=", ">=", "<>", "!=", "==", "||", "::"};
    for (size_t i = 0; i < SPILL_COUNT(long_symbols); i++)
        if (strncmp(at, long_symbols[i], strlen(long_symbols[i])) == 0)
            return strlen(long_symbols[i]);
    return 1;
}

static const char *read_token(sw_sql *sql, const char *start, sw_token *token)
{
    int prefix = *start && start[1] == '\'' ? tolower((unsigned char)*start) : 0;
    if (prefix == 'r' || prefix == 'x') {
        token->kind = prefix == 'x' ? SW_TOKEN_HEX_STRING : SW_TOKEN_STRING;
        return read_quoted(sql, start + 1, false, token);
    }
    if (*start == '\'' || *start == '"' || *start == '`') {
        token->kind = *start == '\'' ? SW_TOKEN_STRING : SW_TOKEN_QUOTED_NAME;
        return read_quoted(sql, start, *start == '\'', token);
    }
    const char *end = start, *value;
    if (!take_variable(sql, &end, &value))
        return NULL;
    if (value) {
        *token = (sw_token){SW_TOKEN_STRING, (uint32_t)strlen(value), value, .is_variable = true};
        return end;
    }
    if (sw_is_digit(*start) || (*start == '.' && sw_is_digit(start[1]))) {
        token->kind = SW_TOKEN_NUMBER;
        end = skip_number(start);
    } else if (is_word_byte(*start)) {
        token->kind = SW_TOKEN_WORD;
    } else if (*start) {
        token->kind = SW_TOKEN_SYMBOL;
        end += symbol_length(start);
    }
    while (token->kind != SW_TOKEN_SYMBOL && is_word_byte(*end) && strncmp(end, "\xC2\xA0", 2) != 0)
        end++;
    token->length = (uint32_t)(end - start);
    char *text = sw_sql_array(sql, token->length + 1, 1);
    token->text = text ? memcpy(text, start, token->length) : NULL;
    return text ? end : NULL;
}

const sw_token *sw_tokenize(sw_sql *sql)
{
    sw_token *tokens = NULL;
    size_t count = 0;
    for (const char *end = sql->text;;) {
        const char *start = skip_blanks(sql, end), *previous_end = end;
        sw_token *token = start ? SW_SQL_PUSH(sql, tokens, count) : NULL;
        end = token ? read_token(sql, start, token) : NULL;
        if (!end)
            return NULL;
        token->place = place_of(sql, start, end);
        if (token->kind == SW_TOKEN_END) {
            token->place = place_of(sql, previous_end, previous_end);
            return tokens;
        }
    }
}
