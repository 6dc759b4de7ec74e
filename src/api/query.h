/* api/query.h: what lies behind the public `spillway_query`. */
#ifndef SW_API_QUERY_H
#define SW_API_QUERY_H

#include "api/options.h"
#include "sql/bind.h"

#include <spillway.h>

#define SW_MIN_MEMORY (32 * SPILL_MIB)

typedef struct {
    char **items;
    size_t count;
} sw_strings;

typedef struct {
    char *name;
    struct ArrowArrayStream stream;                        /* Released once a run has read it. */
    int (*open)(void *user, struct ArrowArrayStream *out); /* Gives another. May be NULL. */
    void *user;
} sw_named_stream;

typedef struct {
    const spillway_extension *functions;
    void *library; /* NULL if they are the caller's own. */
} sw_extension;

typedef enum { SW_WHOLE_QUERY, SW_TASK_KEYS, SW_TASK_PART } sw_task_kind;

/* For tests: each size that is not 0 replaces the planner's, and faults can be injected. */
typedef struct {
    sw_sizes sizes;
    spill_faults *faults;
    bool always_fetches; /* See `sw_query`. */
    bool refuses_paths;  /* The SQL can read only the tables that were added. */
    size_t leaked;       /* What the budget still had out when the last run ended. */
} sw_tuning;

struct spillway_query {
    atomic_int references; /* The caller's, and one for each stream of a result. */
    bool is_running;
    sw_named_stream *streams;
    sw_extension *extensions;
    size_t stream_count, extension_count;

    sw_strings tables;        /* Each NAME=PATH. */
    sw_strings table_paths;   /* The same, for tables that are lists. */
    sw_strings variables;     /* See sql/variable.h. */
    sw_strings table_options; /* Each NAME.OPTION=VALUE. */
    sw_strings spill_folders;
    char *output, *stats_path, *rejects_path, *partition_by, *time_zone, *warehouse;
    bool overwrite, overwrite_partitions, append, no_sync, keep_order, whole_process, keep_session;
    struct sw_environment *environment; /* While a script runs, or a session is kept. */
    sw_input_options input;
    sw_write_options writing;
    bool names_compression;
    uint64_t memory, spill_limit, threads; /* 0 for the default. */
    spill_io_mode spill_io;
    sw_null_order null_order;
    sw_double_quotes double_quotes;
    sw_task_kind task;
    bool numbered_input, fixes_time;
    uint64_t current_time;
    struct sw_rounds *rounds;       /* Of a coordinator. */
    spillway_text instructions;     /* Of a task in a round. It owns them. */
    struct ArrowArrayStream pieces; /* Likewise. */

    void (*on_progress)(void *user, const spillway_progress *progress);
    void (*on_warning)(void *user, const char *message);
    bool (*should_cancel)(void *user);
    void *progress_user, *warning_user, *cancel_user;

    atomic_bool cancelled;
    spill_error error;
    bool error_is_internal;
    char *more_error; /* Lines that the end of the call adds to its message. */
    char *long_error; /* The message with those; NULL if there were none. */
    char *stats;      /* NULL until a run has succeeded. */
    char *answer;     /* The last plan or split. */
    sw_tuning tuning;
};

/* Fails while a run or a stream is under way. */
SPILL_NODISCARD spill_status sw_check_idle(spillway_query *query);

/* Ends a public call. */
spillway_status sw_conclude(spillway_query *query, spill_status status);

SPILL_NODISCARD spill_status sw_set_option(spillway_query *query, const char *name,
                                           const char *value);

/* These find a table by its name, in any letter case; NULL if there is none of that kind. */
const char *sw_table_path(const spillway_query *query, const char *name, size_t length);
sw_named_stream *sw_table_stream(const spillway_query *query, const char *name, size_t length);

const char *sw_first_table_path(const spillway_query *query, const char *name, size_t length);

/* The PATH of an entry NAME=PATH that has this name; otherwise NULL. */
const char *sw_path_if_named(const char *entry, const char *name, size_t length);

/* Fails if a table has the name already. */
SPILL_NODISCARD spill_status sw_check_table_name(spillway_query *query, const char *name,
                                                 size_t length);

SPILL_NODISCARD spill_status sw_load_extension(spillway_query *query, const char *path);
void sw_unload_extensions(spillway_query *query);
void sw_release_streams(spillway_query *query);
void sw_release_rounds(spillway_query *query);

#endif
