/* api/options.h: the options that say how a table is read. A query has one set for all its tables,
 * and a table may have some of its own. */
#ifndef SW_API_OPTIONS_H
#define SW_API_OPTIONS_H

#include "format/format.h"

/* Zeroed where nothing is set. It owns its strings. */
typedef struct {
    sw_format_id format;
    sw_text_options text;
    char *schema, *sorted_by;
} sw_input_options;

void sw_free_input_options(sw_input_options *options);

/* A copy that has none of the strings. */
sw_input_options sw_input_flags(const sw_input_options *options);

/* Takes the command's names and Spark's, in any letter case and with -, _ or neither. */
SPILL_NODISCARD spill_status sw_set_table_option(sw_input_options *options, const char *name,
                                                 const char *value, spill_error *err);

/* The same for a value of `table-option`, which is NAME.OPTION=VALUE. */
SPILL_NODISCARD spill_status sw_apply_table_option(sw_input_options *options, const char *entry,
                                                   spill_error *err);

/* The length of such a value's NAME; 0 if it has another form. */
size_t sw_table_option_owner(const char *entry);

/* Takes the command's names only. Sets `*is_known` if the option is one of these. */
SPILL_NODISCARD spill_status sw_set_input_option(sw_input_options *options, const char *name,
                                                 const char *value, bool *is_known,
                                                 spill_error *err);

#endif
