/* format/text/printer.h: rows as CSV, TSV, Hive text or JSON Lines. */
#ifndef SW_TEXT_PRINTER_H
#define SW_TEXT_PRINTER_H

#include "column/packed.h"
#include "column/parse.h"
#include "format/format.h"

typedef struct {
    const sw_write_options *options;
    sw_format_id format; /* TSV counts as CSV. */
    char delimiter, escape;
    char special; /* Beside the delimiter and control characters, it makes a string not plain. */
    sw_text null_text;
    bool checks_all_values; /* Even a number or a date could hold the delimiter, or spell NULL. */
    bool guards_formulas;
    bool has_packed_columns; /* Some are nested or UUIDs. */
    sw_text header;
    sw_text *keys;    /* For JSON Lines: what stands before each value. */
    size_t row_bytes; /* No less than a row takes without its long strings. */
} sw_printer;

/* What it holds goes in the arena. */
SPILL_NODISCARD spill_status sw_printer_open(sw_printer *printer, sw_arena *arena,
                                             const sw_write_options *options, spill_error *err);

/* Appends a nested value or a UUID that is not NULL. SPILL_BAD_DATA, with no message, if the format
 * cannot hold it. */
SPILL_NODISCARD spill_status sw_put_packed_field(sw_packer *out, sw_type type,
                                                 const spill_vector *vector, size_t row,
                                                 const sw_write_options *options);

/* On any thread. */
SPILL_NODISCARD spill_status sw_print_rows(const sw_printer *printer, const spill_block *block,
                                           spill_bytes *out, spill_error *err);

#endif
