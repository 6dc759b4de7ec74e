#include "format/text/cell.h"

#include "column/utf8.h"

#include <stdio.h>
#include <wchar.h>

enum { LONGEST_CHARACTER = 7 }; /* As it is shown, with a terminator. */

static size_t width_of(int32_t code)
{
    int columns = code < 0x7F ? 1 : wcwidth((wchar_t)code);
    return columns < 0 ? 1 : (size_t)columns;
}

/* Escapes what a terminal would act on. */
static char *put_character(char *to, sw_text *text, bool is_binary, size_t *width)
{
    const char *start = text->at;
    int32_t code =
        is_binary && (signed char)*start < 0 ? (text->at++, -1) : sw_take_character(text);
    if (!sw_is_control(code)) {
        *width += width_of(code);
        return mempcpy(to, start, (size_t)(text->at - start));
    }
    const char *letter = code > 0 && code < ' ' ? strchr("\nn\rr\tt", code) : NULL;
    int length = letter        ? snprintf(to, LONGEST_CHARACTER, "\\%c", letter[1])
                 : code > 0x7F ? snprintf(to, LONGEST_CHARACTER, "\\u%04X", (unsigned)code & 0xFFFF)
                               : snprintf(to, LONGEST_CHARACTER, "\\x%02X", (unsigned char)*start);
    *width += (size_t)length;
    return to + length;
}

spill_status sw_add_cell(spill_bytes *cells, sw_text text, bool is_binary, size_t most,
                         spill_error *err)
{
    enum { GROWTH = 4, BYTES_PER_COLUMN = 16 }; /* The second allows for marks that take no room. */
    size_t length =
        spill_min(sw_text_length(text), most < SIZE_MAX ? (most + 1) * BYTES_PER_COLUMN : most);
    char *start =
        spill_bytes_room(cells, sizeof(sw_cell) + GROWTH * length + 2 * LONGEST_CHARACTER, err);
    if (!start)
        return SPILL_NO_MEMORY;
    sw_cell made = {0};
    char *to = start + sizeof made;
    for (const char *end = text.at + length; text.at < end && made.width <= most;)
        to = put_character(to, &text, is_binary, &made.width);
    if (text.at < text.end) {
        to = stpcpy(to, SW_ELLIPSIS);
        made.width++;
    }
    made.size = (size_t)(to - start) - sizeof made;
    memcpy(start, &made, sizeof made);
    cells->size += sizeof made + made.size;
    return SPILL_OK;
}

char *sw_put_cell(char *to, sw_cell cell, const char *text, size_t most, size_t *width)
{
    *width = cell.width;
    if (cell.width <= most)
        return mempcpy(to, text, cell.size);
    sw_text rest = {text, text + cell.size};
    const char *end = text;
    *width = 1;
    for (size_t next;
         rest.at < rest.end && (next = *width + width_of(sw_take_character(&rest))) <= most;
         end = rest.at)
        *width = next;
    return mempcpy(mempcpy(to, text, (size_t)(end - text)), SW_ELLIPSIS, strlen(SW_ELLIPSIS));
}

static size_t narrowed(size_t width, size_t least, size_t most)
{
    return spill_min(width, spill_max(least, most));
}

static size_t line_with(const size_t *widths, const size_t *least, size_t count, size_t most)
{
    size_t line = SW_LINE_BORDER;
    for (size_t c = 0; c < count; c++)
        line += widths[c] ? narrowed(widths[c], least[c], most) + SW_COLUMN_BORDER : 0;
    return line;
}

/* It takes columns from both ends in turn, since a query's own often come last. */
static void hide_middle(size_t *widths, const size_t *least, size_t count, size_t room)
{
    size_t first = 0, end = count, used = SW_LINE_BORDER;
    for (bool is_left = true; first < end; is_left = !is_left) {
        size_t c = is_left ? first : end - 1;
        used += narrowed(widths[c], least[c], 0) + SW_COLUMN_BORDER;
        if (used > room && first)
            break;
        first += is_left;
        end -= !is_left;
    }
    memset(widths + first, 0, (end - first) * sizeof *widths);
}

void sw_fit_columns(size_t *widths, const size_t *least, size_t count, size_t line)
{
    if (count > 1 && line_with(widths, least, count, 0) > line) {
        line -= spill_min(line, SW_COLUMN_BORDER + 1);
        hide_middle(widths, least, count, line);
    }
    size_t most = line;
    while (most && line_with(widths, least, count, most) > line)
        most--;
    size_t alone =
        spill_max(line, SW_COLUMN_BORDER + SW_LINE_BORDER + 1) - SW_COLUMN_BORDER - SW_LINE_BORDER;
    for (size_t c = 0; c < count; c++)
        widths[c] = spill_min(narrowed(widths[c], least[c], most), alone);
}
