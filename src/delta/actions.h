/* delta/actions.h: the entries of a log, as far as a reader needs them. Whether it came from JSON
 * or from Parquet, an action is the packed fields of a struct: see column/packed.h. */
#ifndef SW_DELTA_ACTIONS_H
#define SW_DELTA_ACTIONS_H

#include "column/packed.h"

typedef enum {
    DL_ADD,
    DL_REMOVE,
    DL_METADATA,
    DL_PROTOCOL,
    DL_SIDECAR,
    DL_ACTION_KINDS
} dl_action_kind;

/* The fields of an add. A remove has the first two. */
enum {
    DL_PATH,
    DL_VECTOR,
    DL_PARTITION_VALUES,
    DL_SIZE,
    DL_MODIFIED,
    DL_STATS,
    DL_PARSED_STATS,
    DL_ADD_FIELDS
};

/* Of a deletion vector's descriptor, and of the other actions. */
enum { DL_VECTOR_STORAGE, DL_VECTOR_PLACE, DL_VECTOR_OFFSET, DL_VECTOR_SIZE, DL_VECTOR_ROWS };
enum { DL_SCHEMA, DL_PARTITION_COLUMNS, DL_CONFIGURATION, DL_FORMAT };
enum { DL_READER_VERSION, DL_READER_FEATURES };
enum { DL_SIDECAR_PATH, DL_SIDECAR_SIZE };

/* A struct with one field for each kind of action. `stats` is the type of DL_PARSED_STATS. */
SPILL_NODISCARD spill_status dl_actions_type(sw_arena *arena, sw_type stats, sw_type *out,
                                             spill_error *err);

/* These take the items of a struct. One that is NULL is zeroed, and so is each of its fields. */

/* The field's item; zeroed if it is NULL. */
sw_text dl_field(sw_text fields, size_t index);

/* The items within a nested field. */
sw_text dl_nested_field(sw_text fields, size_t index);

int64_t dl_integer_field(sw_text fields, size_t index, int64_t if_null);

/* The descriptor in an add or a remove; zeroed if it has no deletion vector. */
sw_text dl_vector_of(sw_text fields);

/* A terminated copy of an item of text. A zeroed or NULL item gives a zeroed text. */
SPILL_NODISCARD spill_status dl_text(sw_arena *arena, sw_text item, sw_text *out, spill_error *err);

/* The value of a key in a map of strings, as `dl_text` gives it. The exact spelling wins. */
SPILL_NODISCARD spill_status dl_look_up(sw_arena *arena, sw_text entries, const char *key,
                                        sw_text *out, spill_error *err);

/* `where` is the table, or one of its files. */
spill_status dl_fail_damaged(const char *where, spill_error *err, const char *format, ...)
    SPILL_PRINTF(3, 4);

#endif
