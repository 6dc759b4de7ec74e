/* SET and ADD. What follows those words is plain text, as in `SET mapred.job.name=it's mine`. */
#include "sql/parser.h"

#include <strings.h>

static sw_place place_of(const sw_sql *sql, sw_text text)
{
    return (sw_place){(size_t)(text.at - sql->text), (size_t)(text.end - sql->text)};
}

static bool take_word(sw_text *text, const char *word)
{
    size_t length = strlen(word);
    if (sw_text_length(*text) < length || strncasecmp(text->at, word, length) != 0 ||
        sw_is_word_byte(text->at[length]))
        return false;
    *text = sw_text_trim((sw_text){text->at + length, text->end});
    return true;
}

/* Only comments may follow the first line. Any more would be a statement that is passed over. */
static bool keep_first_line(sw_sql *sql, sw_text *text)
{
    const char *end = text->at + strcspn(text->at, "\r\n");
    if (end < text->end && sw_skip_blanks(end) < text->end)
        return sw_sql_fail(sql, place_of(sql, (sw_text){end, end}),
                           "expected a semicolon at the end of this line");
    *text = sw_text_trim((sw_text){text->at, end < text->end ? end : text->end});
    const char *comment = memmem(text->at, sw_text_length(*text), " -- ", 4);
    if (comment && !strchr("'\"", *text->at))
        *text = sw_text_trim((sw_text){text->at, comment});
    return true;
}

static bool parse_value(sw_sql *sql, sw_text text, sw_ast_statement *out)
{
    if (sw_text_length(text) > 1 && strchr("'\"", *text.at) && text.end[-1] == *text.at) {
        sw_double_quotes double_quotes = sql->settings.double_quotes;
        sql->settings.double_quotes = SW_QUOTES_STRINGS;
        const sw_token *tokens = sw_tokenize(sql, place_of(sql, text));
        sql->settings.double_quotes = double_quotes;
        if (!tokens)
            return false;
        out->value = tokens->text;
        if ((out->is_string = tokens[1].kind == SW_TOKEN_END))
            return true;
    }
    return (out->value = sw_fill_variables(sql, place_of(sql, text))) != NULL;
}

bool sw_parse_setting(sw_sql *sql, sw_ast_statement *out)
{
    sw_text text = {sql->text + out->place.start, sql->text + out->place.end};
    out->kind = SW_STATEMENT_IGNORED;
    if (take_word(&text, "ADD"))
        return keep_first_line(sql, &text); /* Only what it then refuses could use such a file. */
    take_word(&text, "SET");
    if (take_word(&text, "VAR") || take_word(&text, "VARIABLE") || take_word(&text, "CATALOG")) {
        if (*text.at != '=' && *text.at != '.')
            return sw_sql_fail(
                sql, out->place,
                "this form of SET is not supported; write SET name=value, or USE CATALOG");
        text.at = sw_skip_blanks(sql->text + out->place.start + strlen("SET"));
    }
    sw_text rest = text;
    if (take_word(&rest, "TIME") && take_word(&rest, "ZONE")) {
        out->key = "spark.sql.session.timeZone";
    } else {
        const char *equals =
            memchr(text.at, '=', spill_min(strcspn(text.at, "\r\n"), sw_text_length(text)));
        if (!equals) /* It only shows a setting. */
            return keep_first_line(sql, &text);
        sw_text key = sw_text_trim((sw_text){text.at, equals});
        if (sw_text_length(key) > 1 && key.end[-1] == '`' && sw_text_take(&key, '`'))
            key.end--;
        key.at += sw_namespace_length(key.at);
        if (!(out->key = sw_fill_variables(sql, place_of(sql, key))))
            return false;
        rest = (sw_text){equals + 1, text.end};
        rest.at += spill_min(strspn(rest.at, " \t"), sw_text_length(rest));
    }
    out->kind = SW_STATEMENT_SET;
    return keep_first_line(sql, &rest) && parse_value(sql, rest, out);
}
