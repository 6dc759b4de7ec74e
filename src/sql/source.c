#include "sql/source.h"

#include "column/utf8.h"

#include <stdarg.h>
#include <stdio.h>

enum { SHOWN_BEFORE = 60, SHOWN_AFTER = 40, MAX_CAUSE = 700 };

void *sw_sql_locate(sw_sql *sql, sw_place place)
{
    if (sql->placed || sql->builder.status == SPILL_NO_MEMORY)
        return NULL;
    const char *at = sql->text + place.start, *earlier_end = memrchr(sql->text, '\0', place.start);
    const char *line = earlier_end ? earlier_end + 1 : sql->text;
    size_t line_number = 1;
    for (const char *c = line; c < at; c++) {
        if (*c == '\n') {
            line_number++;
            line = c + 1;
        }
    }
    const char *from = at - spill_min((size_t)(at - line), SHOWN_BEFORE);
    const char *to = at + spill_min(strcspn(at, "\r\n"), SHOWN_AFTER);
    while (from < at && sw_continues_character(*from))
        from++;
    while (to > at && sw_continues_character(*to))
        to--;
    char shown[SHOWN_BEFORE + SHOWN_AFTER + 1] = {0};
    for (const char *c = from; c < to; c++)
        shown[c - from] = (char)((unsigned char)*c < ' ' ? ' ' : *c);

    spill_error cause = *sql->builder.err;
    spill_error_set(sql->builder.err, "line %zu, column %zu: %.*s\n  %s\n  %*s^", line_number,
                    sw_count_characters((sw_text){line, at}) + 1, MAX_CAUSE, cause.message, shown,
                    (int)sw_count_characters((sw_text){from, at}), "");
    sql->builder.status = SPILL_BAD_CALL;
    sql->placed = true;
    return NULL;
}

void *sw_sql_fail(sw_sql *sql, sw_place place, const char *format, ...)
{
    if (sql->builder.status != SPILL_OK)
        return NULL;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(sql->builder.err->message, sizeof sql->builder.err->message, format, arguments);
    va_end(arguments);
    return sw_sql_locate(sql, place);
}

void *sw_sql_fail_within(sw_sql *outer, const sw_sql *inner, const char *context, ...)
{
    char text[200];
    va_list arguments;
    va_start(arguments, context);
    vsnprintf(text, sizeof text, context, arguments);
    va_end(arguments);
    spill_error cause = *inner->builder.err;
    spill_error_set(outer->builder.err, "%s: %s", text, cause.message);
    outer->builder.status = inner->builder.status;
    outer->placed = true;
    return NULL;
}

void *sw_sql_array(sw_sql *sql, size_t count, size_t item_size)
{
    return sw_builder_array(&sql->builder, count, item_size);
}

const char *sw_sql_quote(sw_sql *sql, sw_place place, size_t most)
{
    char *quoted = sw_sql_array(sql, spill_min(place.end - place.start, most) + sizeof "...", 1);
    if (!quoted)
        return NULL;
    size_t length = 0, at = place.start;
    for (; at < place.end && length < most; at++) {
        bool is_space = (unsigned char)sql->text[at] <= ' ';
        if (!is_space || (length && quoted[length - 1] != ' '))
            quoted[length++] = (char)(is_space ? ' ' : sql->text[at]);
    }
    if (at < place.end) {
        while (length && sw_continues_character(sql->text[at--]))
            length--;
        memcpy(quoted + length, "...", sizeof "...");
    }
    return quoted;
}
