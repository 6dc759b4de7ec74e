/* api/query.h: what lies behind the public `spillway_query`. */
#ifndef SW_API_QUERY_H
#define SW_API_QUERY_H

#include "format/format.h"
#include "sql/query.h"

#include <spillway.h>

#define SW_MIN_MEMORY (32 * SPILL_MIB)

typedef struct {
    char **items;
    size_t count;
} sw_strings;

/* For tests: each size that is not 0 replaces the planner's, and faults can be injected. */
typedef struct {
    sw_sizes sizes;
    spill_faults *faults;
    size_t leaked; /* What the budget still had out when the last run ended. */
} sw_tuning;

struct spillway_query {
    sw_strings tables;    /* Each NAME=PATH. */
    sw_strings variables; /* Each NAME=VALUE. */
    sw_strings spill_folders;
    char *output, *schema, *stats_path, *rejects_path, *sorted_by, *partition_by, *time_zone;
    bool overwrite, overwrite_partitions, no_sync, keep_order, whole_process;
    sw_format_id input_format;
    sw_text_options text;
    sw_write_options writing;
    bool names_compression;
    uint64_t memory, spill_limit, threads; /* 0 for the default. */
    spill_io_mode spill_io;
    sw_null_order null_order;

    void (*on_progress)(void *user, const spillway_progress *progress);
    void (*on_warning)(void *user, const char *message);
    void *progress_user, *warning_user;

    atomic_bool cancelled;
    spill_error error;
    char stats[1024];
    char *plan;
    sw_tuning tuning;
};

/* Runs the query, or only fills in `plan`. */
SPILL_NODISCARD spill_status sw_execute(spillway_query *query, const char *sql, bool only_explain);

SPILL_NODISCARD spill_status sw_set_option(spillway_query *query, const char *name,
                                           const char *value);

/* The path of the table with that name, in any letter case; NULL if there is none. */
const char *sw_table_path(const spillway_query *query, const char *name, size_t length);

#endif
