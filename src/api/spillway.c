/* The functions of the public header. */
#include "api/query.h"

#include <stdlib.h>

const char *spillway_version(void)
{
    return SPILLWAY_VERSION;
}

spillway_query *spillway_query_create(void)
{
    return calloc(1, sizeof(spillway_query));
}

static void free_strings(sw_strings *strings)
{
    for (size_t i = 0; i < strings->count; i++)
        free(strings->items[i]);
    free(strings->items);
}

void spillway_query_destroy(spillway_query *query)
{
    if (!query)
        return;
    free_strings(&query->tables);
    free_strings(&query->variables);
    free_strings(&query->spill_folders);
    char *texts[] = {query->output,
                     query->schema,
                     query->stats_path,
                     query->rejects_path,
                     query->sorted_by,
                     query->partition_by,
                     query->time_zone,
                     query->text.null_text,
                     query->text.date_format,
                     query->text.encoding,
                     query->writing.null_text,
                     query->plan};
    for (size_t i = 0; i < SPILL_COUNT(texts); i++)
        free(texts[i]);
    free(query);
}

static spillway_status conclude(spillway_query *query, spill_status status)
{
    switch (status) {
    case SPILL_OK:
        query->error.message[0] = '\0';
        return SPILLWAY_OK;
    case SPILL_BAD_CALL:
        return SPILLWAY_INVALID;
    case SPILL_CANCELLED:
        query->cancelled = false;
        return SPILLWAY_CANCELLED;
    default:
        return SPILLWAY_FAILED;
    }
}

spillway_status spillway_query_set(spillway_query *query, const char *name, const char *value)
{
    return conclude(query, sw_set_option(query, name, value));
}

void spillway_query_on_progress(spillway_query *query,
                                void (*callback)(void *user, const spillway_progress *progress),
                                void *user)
{
    query->on_progress = callback;
    query->progress_user = user;
}

void spillway_query_on_warning(spillway_query *query,
                               void (*callback)(void *user, const char *message), void *user)
{
    query->on_warning = callback;
    query->warning_user = user;
}

spillway_status spillway_query_run(spillway_query *query, const char *sql)
{
    return conclude(query, sw_execute(query, sql, false));
}

spillway_status spillway_query_explain(spillway_query *query, const char *sql, const char **plan)
{
    spill_status status = sw_execute(query, sql, true);
    *plan = status == SPILL_OK ? query->plan : NULL;
    return conclude(query, status);
}

void spillway_query_cancel(spillway_query *query)
{
    query->cancelled = true;
}

const char *spillway_query_error(const spillway_query *query)
{
    return query->error.message;
}

const char *spillway_query_stats(const spillway_query *query)
{
    return query->stats;
}
