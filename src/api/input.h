/* api/input.h: what inputs.c, which opens tables, shares with input_options.c and describe.c. */
#ifndef SW_API_INPUT_H
#define SW_API_INPUT_H

#include "api/inputs.h"
#include "files/listing.h"

#include <sys/stat.h>

struct sw_input {
    sw_table *table;
    sw_table_place place;
    sw_as_of as_of;
    sw_listing listing;
    bool is_missing;
    struct stat pipe; /* If it is one; otherwise zero. */

    const void *first_option; /* Of its own, which tells it from other uses of the path; or NULL. */
    sw_input_options options;
    sw_read_options reading;
    sw_ast_keys sorted_by;
};

/* Sets `options`, `reading` and `sorted_by`. `written` are the options in the SQL: those of
 * read_files, or of the table's definition. The query's hold wherever the table's own say nothing.
 */
SPILL_NODISCARD spill_status sw_settle_options(const sw_inputs *inputs,
                                               const sw_ast_option *written, size_t count,
                                               sw_input *input, spill_error *err);

/* Whether an entry NAME.OPTION=VALUE has either spelling of the name. Each may be NULL. */
bool sw_is_option_of(const char *entry, sw_table_name name);

/* Whether it is for standard input, or for a table that the caller has added. */
bool sw_is_option_of_given_table(const spillway_query *query, const char *entry);

/* The first of the query's table options for that name, or NULL. */
const char *sw_first_option_of(const spillway_query *query, sw_table_name name);

/* Lists the files. A declared table whose folder is missing has none. */
SPILL_NODISCARD spill_status sw_list_input(sw_inputs *inputs, sw_input *input, spill_error *err);

#endif
