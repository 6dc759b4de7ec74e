#include "api/script/places.h"

#include "column/print.h"
#include "sql/variable.h"

#include <stdio.h>
#include <strings.h>

enum { MOST_PARTS = 3, LONGEST_PART = 200 };

/* Each part becomes one folder's name, so no name can lead out of the warehouse. */
static spill_status check_parts(const char *name, spill_error *err)
{
    size_t parts = 1, length = 0;
    bool is_plain = true;
    for (const char *at = name; *at; at++) {
        is_plain &= *at == '.' ? length > 0 : sw_is_word_byte(*at) || *at == '-';
        parts += *at == '.';
        length = *at == '.' ? 0 : length + 1;
        is_plain &= length <= LONGEST_PART;
    }
    if (is_plain && length && parts <= MOST_PARTS)
        return SPILL_OK;
    return spill_fail(err, SPILL_BAD_CALL,
                      "%s cannot be a name in the warehouse, which is [[catalog.]database.]table, "
                      "each of letters, digits, _ and -; rename it, "
                      "or write a path in single quotes",
                      sw_excerpt_of(name, strlen(name)).text);
}

sw_path sw_database_name(const char *catalog, const char *database)
{
    sw_path name;
    snprintf(name.text, sizeof name.text, "%s%s%s", catalog ? catalog : "", catalog ? "." : "",
             database  ? database
             : catalog ? "default"
                       : "");
    return name;
}

static spill_status keep_path(sw_arena *arena, sw_path path, const char **out, spill_error *err)
{
    return (*out = sw_arena_text(arena, path.text, strlen(path.text), err)) ? SPILL_OK
                                                                            : SPILL_NO_MEMORY;
}

static const char *database_location(const spillway_query *query, const char *name)
{
    for (const sw_definition *d = query->environment->state.definitions; d; d = d->earlier)
        if (d->kind == SW_DEFINES_DATABASE && d->storage.location && strcmp(d->name, name) == 0)
            return sw_without_scheme(d->storage.location);
    return NULL;
}

spill_status sw_locate_database(const spillway_query *query, sw_arena *arena, const char *name,
                                const char **out, spill_error *err)
{
    if ((*out = database_location(query, name)) || !query->warehouse)
        return SPILL_OK;
    if (*name)
        SPILL_TRY(check_parts(name, err));
    const char *dot = strchr(name, '.'), *database = dot ? dot + 1 : name;
    bool is_default = !*database || strcmp(database, "default") == 0;
    char within[MOST_PARTS * (LONGEST_PART + 2)];
    snprintf(within, sizeof within, "%.*s%s%s%s", dot ? (int)(dot - name) : 0, name, dot ? "/" : "",
             is_default ? "" : database, is_default ? "" : ".db");
    return keep_path(arena, sw_join(sw_without_scheme(query->warehouse), within), out, err);
}

static bool find_option(const spillway_query *query, const char *name, sw_table_place *out)
{
    size_t length = strlen(name);
    const char *first = sw_first_table_path(query, name, length),
               *path = first ? first : sw_table_path(query, name, length);
    out->stream = sw_table_stream(query, name, length);
    if (!path && !out->stream)
        return false;
    out->source = SW_FROM_OPTION;
    out->path = path ? sw_without_scheme(path) : NULL;
    out->is_list = first;
    out->option_name = name;
    return true;
}

static spill_status locate_in_database(const spillway_query *query, sw_arena *arena,
                                       sw_table_name name, sw_table_place *out, spill_error *err)
{
    const char *dot = strrchr(name.qualified, '.'), *table = dot ? dot + 1 : name.qualified,
               *folder;
    const char *database =
        sw_arena_text(arena, name.qualified, dot ? (size_t)(dot - name.qualified) : 0, err);
    if (!database)
        return SPILL_NO_MEMORY;
    bool has_location = database_location(query, database);
    if (!has_location && !query->warehouse)
        return SPILL_OK;
    SPILL_TRY(check_parts(name.qualified, err));
    SPILL_TRY(sw_locate_database(query, arena, database, &folder, err));
    out->source = has_location ? SW_AT_LOCATION : SW_IN_WAREHOUSE;
    /* Hive and Spark name folders in lower case, but people may not. */
    const char *spelt = name.written + strlen(name.written) - strlen(table);
    bool takes_spelling =
        !sw_is_url(folder) && !sw_has_entry(folder, table) && sw_has_entry(folder, spelt);
    return keep_path(arena, sw_join(folder, takes_spelling ? spelt : table), &out->path, err);
}

spill_status sw_locate_table(const spillway_query *query, sw_arena *arena, sw_table_name name,
                             const sw_ast_storage *defined, sw_table_place *out, spill_error *err)
{
    const sw_definition *latest = query->environment->state.definitions,
                        *found = sw_find_definition(latest, name);
    if (found && found->kind == SW_DEFINES_VIEW)
        found = sw_find_named(latest, name.qualified, false);
    *out = (sw_table_place){
        .name = {name.written, found && found->is_temporary ? NULL : name.qualified},
        .definition = found && found->kind == SW_DEFINES_TABLE ? found : NULL,
        .is_dropped = found && found->kind == SW_DROPPED};
    bool has_own_place =
        found && (found->hides_option || (found->is_temporary && !found->storage.is_external));
    if (!has_own_place &&
        (find_option(query, name.qualified, out) || find_option(query, name.written, out)))
        return SPILL_OK;
    const char *location = defined           ? defined->location
                           : out->definition ? out->definition->storage.location
                                             : NULL;
    if (!location)
        return locate_in_database(query, arena, name, out, err);
    out->source = SW_AT_LOCATION;
    out->path = sw_without_scheme(location);
    return *out->path ? SPILL_OK
                      : spill_fail(err, SPILL_BAD_CALL,
                                   "the LOCATION of %s is empty; give it a path", name.written);
}

/* Beside a warehouse it always does, so that no value can lead out of that. */
bool sw_names_table(void *user, sw_table_name name)
{
    const spillway_query *query = user;
    sw_table_place place;
    return query->warehouse || sw_find_definition(query->environment->state.definitions, name) ||
           find_option(query, name.qualified, &place) || find_option(query, name.written, &place);
}
