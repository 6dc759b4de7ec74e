/* api/script/environment.h: what a script's statements leave for those that follow: settings,
 * variables, and the views, tables and databases that they define. There is no metastore, so it
 * all ends with the run. */
#ifndef SW_API_SCRIPT_ENVIRONMENT_H
#define SW_API_SCRIPT_ENVIRONMENT_H

#include "api/query.h"
#include "files/staging.h"
#include "sql/statement.h"

typedef struct sw_definition {
    const struct sw_definition *earlier;
    enum { SW_DEFINES_VIEW, SW_DEFINES_TABLE, SW_DEFINES_DATABASE, SW_DROPPED } kind;
    const char *name; /* Qualified, unless it is temporary. */
    bool is_temporary;
    sw_view view;
    sw_table_schema schema; /* Without columns if only the files tell them. */
    sw_ast_storage storage;
    bool hides_option; /* DROP TABLE has ended what the option `table` said of the name. */
} sw_definition;

/* Its lists only grow, so a copy of this is a snapshot. */
typedef struct {
    sw_sql_settings sql;
    const char *time_zone; /* NULL for the query's own. */
    bool sets_double_quotes;
    bool overwrites_statically;       /* Spark's partitionOverwriteMode. */
    const sw_definition *definitions; /* The latest, which hides earlier ones of its name. */
} sw_script_state;

typedef struct sw_environment {
    size_t cap; /* The option `memory`, or its default. */
    spill_budget *budget;
    sw_arena arena;
    sw_script_state state;

    char *text; /* The script, after any earlier ones whose views it may use. */
    size_t text_size;
    size_t variables_given; /* How many of the query's own are in the state. */
    sw_names read_pipes;    /* By earlier statements. */
    sw_staging *temporary;  /* The folder of temporary tables; NULL until one is made. */
    size_t temporary_tables;
} sw_environment;

/* Makes the query's environment if it has none, and adds a script, which begins at `*start`. */
SPILL_NODISCARD spill_status sw_environment_open(spillway_query *query, const char *sql,
                                                 size_t *start);

/* Removes the temporary tables. Accepts NULL. */
void sw_environment_destroy(sw_environment *environment);

/* Each of these copies what it is given. */
SPILL_NODISCARD spill_status sw_set_variable(sw_environment *environment, const char *setting,
                                             spill_error *err);
SPILL_NODISCARD spill_status sw_define(sw_environment *environment, sw_definition definition,
                                       spill_error *err);
SPILL_NODISCARD spill_status sw_keep_text(sw_environment *environment, const char **text,
                                          spill_error *err);

/* The latest definition that a name refers to, which may be SW_DROPPED; or NULL. */
const sw_definition *sw_find_definition(const sw_definition *latest, sw_table_name name);

/* Only those that are temporary, or only the others. */
const sw_definition *sw_find_named(const sw_definition *latest, const char *name,
                                   bool is_temporary);

/* As `sw_script_context` wants it, with the query as `user`. */
const sw_view *sw_find_view(void *query, sw_table_name name, const sw_view *within);

/* A path for a new temporary table, in the arena. */
SPILL_NODISCARD spill_status sw_place_temporary_table(spillway_query *query, const char **out,
                                                      spill_error *err);

/* Applies a SET statement. SPILL_BAD_CALL has no caret yet. */
SPILL_NODISCARD spill_status sw_apply_setting(sw_environment *environment,
                                              const sw_ast_statement *statement, sw_zones *zones,
                                              spill_error *err);

#endif
