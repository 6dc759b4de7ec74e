/* api/script/places.h: where the table of a name lies. The options `table` come first, then a
 * LOCATION, then the warehouse, in Hive's layout. */
#ifndef SW_API_SCRIPT_PLACES_H
#define SW_API_SCRIPT_PLACES_H

#include "api/script/environment.h"

typedef struct {
    enum { SW_NOWHERE, SW_FROM_OPTION, SW_AT_LOCATION, SW_IN_WAREHOUSE } source;
    const char *path; /* NULL for a stream. Of a list, the first. */
    sw_named_stream *stream;
    bool is_list;
    const char *option_name; /* As the option `table` spells it, if that gives it. */
    sw_table_name name;      /* For its own options. A temporary table has no qualified one. */
    const sw_definition *definition; /* Of the table, if the script has one. */
    bool is_dropped;
} sw_table_place;

/* `defined` is from a statement that defines the table anew, or NULL. The path is in the arena. */
SPILL_NODISCARD spill_status sw_locate_table(const spillway_query *query, sw_arena *arena,
                                             sw_table_name name, const sw_ast_storage *defined,
                                             sw_table_place *out, spill_error *err);

/* The name in a database's definition, and its folder: NULL if it has none. */
sw_path sw_database_name(const char *catalog, const char *database);
SPILL_NODISCARD spill_status sw_locate_database(const spillway_query *query, sw_arena *arena,
                                                const char *name, const char **out,
                                                spill_error *err);

/* As `sw_script_context` wants it, with the query as `user`. */
bool sw_names_table(void *query, sw_table_name name);

#endif
