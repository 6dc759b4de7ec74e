/* format/text/cell.h: the text of a table for people: made safe for a terminal, measured and cut.
 */
#ifndef SW_TEXT_CELL_H
#define SW_TEXT_CELL_H

#include "column/parse.h"
#include "spill/buffer.h"

/* In a sequence of cells, each is followed by its text. */
typedef struct {
    size_t size, width;
} sw_cell;

/* These two count widths by the thread's locale. Text that is wider than `most` ends in an
 * ellipsis. */
SPILL_NODISCARD spill_status sw_add_cell(spill_bytes *cells, sw_text text, bool is_binary,
                                         size_t most, spill_error *err);

/* Writes at most the cell's size and an ellipsis. Returns the end, and sets `*width`. */
char *sw_put_cell(char *to, sw_cell cell, const char *text, size_t most, size_t *width);

/* Moves past the cell at `*at`, and gives its text. */
static inline const char *sw_take_cell(const char **at, sw_cell *out)
{
    SW_ASSERT(*at);
    memcpy(out, *at, sizeof *out);
    *at += sizeof *out + out->size;
    return *at - out->size;
}

#define SW_ELLIPSIS "\xE2\x80\xA6"

/* Of a table's borders and spaces: for each column, and at the end of a line. */
enum { SW_COLUMN_BORDER = 3, SW_LINE_BORDER = 1 };

/* Narrows the columns to fit a line. If that is not enough, those in the middle get the width 0,
 * and room is left for one column of ellipses. No column gets less than its `least`, unless it is
 * alone. */
void sw_fit_columns(size_t *widths, const size_t *least, size_t count, size_t line);

#endif
