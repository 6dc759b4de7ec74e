/* A query as the public header shows it: its life, its callbacks and its outcome. */
#include "api/query.h"

#include "api/flag_names.h"
#include "api/script/environment.h"
#include "column/utf8.h"
#include "sql/function_names.h"
#include "sql/lexer.h"

#include <stdlib.h>

const char *spillway_version(void)
{
    return SPILLWAY_VERSION;
}

const char *spillway_function_name(size_t index)
{
    return sw_function_name_at(index);
}

spillway_sql_state spillway_sql_state_of(const char *sql)
{
    sw_place last = {0};
    for (sw_place next = sw_find_statement(sql, 0, SW_QUOTES_AUTO); next.start < next.end;
         next = sw_find_statement(sql, last.end, SW_QUOTES_AUTO))
        last = next;
    return !last.end              ? SPILLWAY_SQL_EMPTY
           : sql[last.end] == ';' ? SPILLWAY_SQL_COMPLETE
                                  : SPILLWAY_SQL_UNFINISHED;
}

spillway_query *spillway_query_create(void)
{
    spill_set_option_names(&sw_flag_names);
    spillway_query *query = calloc(1, sizeof *query);
    if (query)
        query->references = 1;
    return query;
}

static void free_strings(sw_strings *strings)
{
    for (size_t i = 0; i < strings->count; i++)
        free(strings->items[i]);
    free(strings->items);
}

void spillway_query_destroy(spillway_query *query)
{
    if (!query || --query->references)
        return;
    sw_environment_destroy(query->environment);
    sw_release_streams(query);
    sw_release_rounds(query);
    free_strings(&query->table_paths);
    sw_unload_extensions(query);
    free_strings(&query->tables);
    free_strings(&query->variables);
    free_strings(&query->spill_folders);
    free_strings(&query->table_options);
    sw_free_input_options(&query->input);
    char *texts[] = {query->output,       query->stats_path, query->rejects_path,
                     query->partition_by, query->time_zone,  query->writing.null_text,
                     query->answer,       query->stats,      query->warehouse,
                     query->long_error};
    for (size_t i = 0; i < SPILL_COUNT(texts); i++)
        free(texts[i]);
    free(query);
}

spill_status sw_check_idle(spillway_query *query)
{
    return query->is_running ? spill_fail(&query->error, SPILL_BAD_CALL,
                                          "the query is running; read its stream to the end or "
                                          "release it, or create another query")
                             : SPILL_OK;
}

static void ask_for_report(spill_error *err)
{
    static const char request[] = "; this is a bug in Spillway " SPILLWAY_VERSION
                                  ", so please report it with the query and this message";
    spill_error cause = *err;
    spill_error_set(err, "%.*s%s", (int)(sizeof err->message - sizeof request), cause.message,
                    request);
}

/* Without the memory for it, the first part of the message stands alone. */
static void add_more_error(spillway_query *query)
{
    free(query->long_error);
    size_t room = query->more_error ? 4 * strlen(query->more_error) + 1 : 0;
    query->long_error = room ? malloc(sizeof query->error.message + room) : NULL;
    if (query->long_error)
        sw_copy_harmless(stpcpy(query->long_error, query->error.message), room,
                         sw_text_from(query->more_error));
    free(query->more_error);
    query->more_error = NULL;
}

spillway_status sw_conclude(spillway_query *query, spill_status status)
{
    query->error_is_internal = status == SPILL_INTERNAL;
    if (query->error_is_internal)
        ask_for_report(&query->error);
    spill_error raw = query->error; /* It may quote a path or a name from the data. */
    sw_copy_harmless(query->error.message, sizeof raw.message, sw_text_from(raw.message));
    add_more_error(query);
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
    return sw_conclude(query, sw_set_option(query, name, value));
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

void spillway_query_cancel_when(spillway_query *query, bool (*should_cancel)(void *user),
                                void *user)
{
    query->should_cancel = should_cancel;
    query->cancel_user = user;
}

void spillway_query_cancel(spillway_query *query)
{
    query->cancelled = true;
}

const char *spillway_query_error(const spillway_query *query)
{
    return query->long_error ? query->long_error : query->error.message;
}

bool spillway_query_error_is_internal(const spillway_query *query)
{
    return query->error_is_internal;
}

const char *spillway_query_stats(const spillway_query *query)
{
    return query->stats ? query->stats : "";
}
