/* api/inputs.h: the tables that a run reads. Each is opened once, when the query first names it,
 * and lasts through all the run's attempts. */
#ifndef SW_API_INPUTS_H
#define SW_API_INPUTS_H

#include "api/outputs.h"
#include "api/script/places.h"
#include "files/listing.h"
#include "format/arrow/arrow.h"

typedef struct sw_input sw_input;

/* Start with all but the last two members set. */
typedef struct {
    spillway_query *query;
    sw_arena *arena;
    sw_outputs *outputs;     /* None of them may overlap an input. */
    sw_read_options reading; /* For a table with no options of its own. */
    sw_sql source;           /* For parsing those. */
    sw_numbering numbering;  /* Of the Arrow streams. */
    bool spares_streams;     /* Opening a pipe or a stream is SPILL_CANCELLED, and reads nothing. */
    sw_input **items;
    size_t count;
} sw_inputs;

/* Says in which option's text parsing has failed. */
spill_status sw_fail_in_option(const sw_sql *sql, const char *option);

/* As a catalog's `open`. */
SPILL_NODISCARD spill_status sw_inputs_open(sw_inputs *inputs, const sw_ast_from *from,
                                            sw_as_of as_of, sw_opened_table *out, spill_error *err);
void sw_inputs_close(sw_inputs *inputs);

/* Fails if a table option names no table, or does not suit its table. */
SPILL_NODISCARD spill_status sw_inputs_check_options(const sw_inputs *inputs, spill_error *err);

/* Which of the query's streams an open table reads, in the order in which they were added. */
size_t sw_inputs_stream_number(const sw_inputs *inputs, const sw_table *table);

/* Tells the tables in which the column may yet turn up to expect it; `*added` if any does now. */
SPILL_NODISCARD spill_status sw_inputs_expect(sw_inputs *inputs, sw_unknown_column column,
                                              bool *added, spill_error *err);

/* Fails if --schema has a column that it can apply to none of the files opened so far. If
 * `is_lenient`, it may be for another statement's. */
SPILL_NODISCARD spill_status sw_inputs_check_schema(const sw_inputs *inputs, bool is_lenient,
                                                    spill_error *err);

/* How a table's files are written. */
typedef struct {
    bool exists;
    sw_table_schema schema; /* Without columns if it has no file, and no statement declared any. */
    sw_write_options writing; /* Without a format if nothing tells it. */
    const char *read_only_because;
} sw_table_description;

/* For a table that is to be written. `storage` is that of its definition, or empty. It looks into
 * the files only for what the definition leaves open, and not at all if they are `replaced`. */
SPILL_NODISCARD spill_status sw_inputs_describe(sw_inputs *inputs, const sw_table_place *place,
                                                const sw_ast_storage *storage, bool replaced,
                                                sw_table_description *out, spill_error *err);

#endif
