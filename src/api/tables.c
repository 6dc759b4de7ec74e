/* The tables that a query can name: paths and Arrow streams. */
#include "api/query.h"

#include <stdlib.h>
#include <strings.h>

const char *sw_path_if_named(const char *entry, const char *name, size_t length)
{
    return strcspn(entry, "=") == length && strncasecmp(entry, name, length) == 0
               ? entry + length + 1
               : NULL;
}

static const char *find_path(const sw_strings *entries, const char *name, size_t length)
{
    const char *path = NULL;
    for (size_t i = 0; i < entries->count && !path; i++)
        path = sw_path_if_named(entries->items[i], name, length);
    return path;
}

const char *sw_table_path(const spillway_query *query, const char *name, size_t length)
{
    return find_path(&query->tables, name, length);
}

const char *sw_first_table_path(const spillway_query *query, const char *name, size_t length)
{
    return find_path(&query->table_paths, name, length);
}

sw_named_stream *sw_table_stream(const spillway_query *query, const char *name, size_t length)
{
    for (size_t i = 0; i < query->stream_count; i++) {
        sw_named_stream *named = &query->streams[i];
        if (strlen(named->name) == length && strncasecmp(named->name, name, length) == 0)
            return named;
    }
    return NULL;
}

spill_status sw_check_table_name(spillway_query *query, const char *name, size_t length)
{
    if (sw_table_path(query, name, length) || sw_first_table_path(query, name, length) ||
        sw_table_stream(query, name, length))
        return spill_fail(&query->error, SPILL_BAD_CALL, "--table names %.*s twice; keep one",
                          (int)length, name);
    return SPILL_OK;
}

/* A stream that has been read gives its name up. */
static spill_status find_place(spillway_query *query, const char *name, sw_named_stream **out)
{
    SPILL_TRY(sw_check_idle(query));
    if ((*out = sw_table_stream(query, name, strlen(name))) && !(*out)->stream.release)
        return SPILL_OK;
    SPILL_TRY(sw_check_table_name(query, name, strlen(name)));
    sw_named_stream *streams = realloc(query->streams, (query->stream_count + 1) * sizeof *streams);
    if (!streams)
        return spill_fail_system_memory(&query->error);
    query->streams = streams;
    *out = &streams[query->stream_count];
    **out = (sw_named_stream){.name = strdup(name)};
    if (!(*out)->name)
        return spill_fail_system_memory(&query->error);
    query->stream_count++;
    return SPILL_OK;
}

spillway_status spillway_query_add_stream(spillway_query *query, const char *name,
                                          struct ArrowArrayStream *stream)
{
    sw_named_stream *named = NULL;
    spill_status status = name && stream && stream->release
                              ? find_place(query, name, &named)
                              : spill_fail(&query->error, SPILL_BAD_CALL,
                                           "a table needs a name, and a stream that has not been "
                                           "released or read");
    if (status == SPILL_OK) {
        *named = (sw_named_stream){.name = named->name, .stream = *stream};
        stream->release = NULL;
    } else if (stream && stream->release) {
        stream->release(stream);
    }
    return sw_conclude(query, status);
}

spillway_status spillway_query_add_source(spillway_query *query, const char *name,
                                          int (*open)(void *user, struct ArrowArrayStream *out),
                                          void *user)
{
    sw_named_stream *named = NULL;
    spill_status status = name && open
                              ? find_place(query, name, &named)
                              : spill_fail(&query->error, SPILL_BAD_CALL,
                                           "a source needs a name, and a function that opens it");
    if (status == SPILL_OK)
        *named = (sw_named_stream){.name = named->name, .open = open, .user = user};
    return sw_conclude(query, status);
}

void sw_release_streams(spillway_query *query)
{
    for (size_t i = 0; i < query->stream_count; i++) {
        sw_named_stream *named = &query->streams[i];
        if (named->stream.release)
            named->stream.release(&named->stream);
        free(named->name);
    }
    free(query->streams);
}
