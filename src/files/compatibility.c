/* Spillway widens the types of a table's files, but most readers take one file's schema for all. */
#include "files/compatibility.h"

#include "column/print.h"
#include "files/input.h"
#include "format/parquet/embedded_writer.h"
#include "format/parquet/table.h"

#include <stdio.h>

static void ignore_warning(void *user, const char *message)
{
    (void)user;
    (void)message;
}

/* The sample's first line was read as a header, whether or not it is one. */
static spill_status check_header(const sw_table *sample, const sw_write_options *writing,
                                 spill_error *err)
{
    bool has_header = false;
    for (size_t c = 0; c < writing->count; c++)
        has_header |= sw_table_column(sample, writing->columns[c].name) != NULL;
    if (has_header != writing->no_header)
        return SPILL_OK;
    if (has_header)
        return spill_fail(err, SPILL_BAD_CALL,
                          "%s has a header, so new files need one; remove --no-output-header",
                          sample->description);
    return spill_fail(err, SPILL_BAD_CALL,
                      "the first line of %s names none of the columns to be written; give them "
                      "the table's names, pass its --output-delimiter, or pass --no-output-header "
                      "if it has no header",
                      sample->description);
}

/* A column's type as a reader of its file finds it. */
typedef struct {
    sw_type type;
    uint8_t ticks;    /* As an origin's. */
    const char *zone; /* Of an instant. */
} stored_type;

static const char *plain_zone(const char *zone)
{
    return strcmp(zone, "Etc/UTC") == 0 || strcmp(zone, "+00:00") == 0 ? "UTC" : zone;
}

static stored_type stored_as(sw_format_id format, sw_type type, sw_origin origin,
                             const char *default_zone)
{
    const char *zone = plain_zone(origin.zone ? origin.zone : default_zone);
    if (format == SW_PARQUET && type.id == SW_TIMESTAMP && type.unit == SW_WHOLE_SECONDS &&
        origin.ticks == SW_MICROS)
        type.unit = SW_MILLIS; /* Parquet has no coarser unit. */
    return (stored_type){
        .type = type, .ticks = origin.ticks, .zone = type.is_instant ? zone : "UTC"};
}

/* Parquet output keeps the unit that a duration came with, but Arrow output has microseconds. */
static sw_origin written_origin(sw_format_id format, sw_type type)
{
    return format == SW_PARQUET ? pq_hint_for(type).origin
                                : (sw_origin){.zone = sw_origin_of(type).zone, .ticks = SW_MICROS};
}

static bool is_same(stored_type a, stored_type b)
{
    return a.type.id == SW_CARRIED
               ? b.type.id == SW_CARRIED
               : sw_type_equal(a.type, b.type) && a.ticks == b.ticks && strcmp(a.zone, b.zone) == 0;
}

/* Whether a stored number means the same under both, which have a wider type in common. */
static bool counts_alike(stored_type a, stored_type b)
{
    sw_type x = a.type, y = b.type;
    return x.id == SW_NULL || y.id == SW_NULL ||
           (sw_is_floating(x) == sw_is_floating(y) && (x.id == SW_DATE) == (y.id == SW_DATE) &&
            x.scale == y.scale && x.unit == y.unit && x.skipped_fields == y.skipped_fields &&
            a.ticks == b.ticks);
}

/* As CAST takes it. */
static sw_type_text sql_name(sw_type type)
{
    sw_type_text name = sw_type_name(type);
    if (sw_is_interval(type))
        snprintf(name.text, sizeof name.text, "INTERVAL %s", sw_interval_fields(type));
    return name;
}

static spill_error describe(stored_type stored)
{
    static const char *const ticks[] = {[SW_MICROS] = "",
                                        [SW_MILLIS] = " in milliseconds",
                                        [SW_NANOS] = " in nanoseconds",
                                        [SW_WHOLE_SECONDS] = " in seconds"};
    spill_error text;
    spill_error_set(&text, "%s%s%s%s", sql_name(stored.type).text, ticks[stored.ticks],
                    stored.type.is_instant ? " in " : "",
                    stored.type.is_instant ? stored.zone : "");
    return text;
}

static spill_status fail_type(const char *name, const char *file, stored_type old, stored_type own,
                              spill_error *err)
{
    spill_error advice;
    if (old.type.id == SW_CARRIED || own.type.id == SW_CARRIED)
        spill_error_set(&advice, "rename the column, or write to a new table");
    else if (old.ticks != SW_MICROS)
        spill_error_set(&advice, "no CAST gives that unit, so copy the table to a new one%s",
                        sw_is_interval(old.type) ? ", with INTERVAL 0 SECONDS added to the column"
                                                 : "");
    else if (sw_type_equal(old.type, own.type) && own.ticks != SW_MICROS)
        spill_error_set(&advice, "add INTERVAL 0 SECONDS to it");
    else if (sw_type_equal(old.type, own.type))
        spill_error_set(&advice, "pass --time-zone %s", old.zone);
    else
        spill_error_set(&advice, "CAST it to %s", sql_name(old.type).text);
    return spill_fail(err, SPILL_BAD_CALL,
                      "column %s is %s in %s, but would be %s%s in the new files, and readers need "
                      "one type; %s",
                      sw_excerpt_of(name, strlen(name)).text, describe(old).message, file,
                      old.type.id == SW_CARRIED && own.type.id == SW_CARRIED ? "another " : "",
                      describe(own).message, advice.message);
}

/* A zone only says how instants are shown. If the query's is the table's, a column that came with
 * another gets it too. */
static spill_status adopt_zone(const sw_new_files *files, sw_type *type, const char *zone,
                               spill_error *err)
{
    sw_arena *arena = files->arena;
    if (!type->is_instant || (!files->writing.takes_table_zone &&
                              strcmp(plain_zone(sw_arrow_zone_name(type->zone).name), zone) != 0))
        return SPILL_OK;
    sw_origin *origin = SW_NEW(arena, sw_origin, 1, err);
    if (!origin)
        return SPILL_NO_MEMORY;
    *origin = sw_origin_of(*type);
    type->origin = origin;
    origin->zone = sw_arena_text(arena, zone, strlen(zone), err);
    return origin->zone ? SPILL_OK : SPILL_NO_MEMORY;
}

/* A number takes the table's type if that is wider and its vectors are the same, as with an INT
 * that is added to a BIGINT column. */
static void adopt_width(sw_type *type, sw_type stored)
{
    sw_type wider;
    if (!sw_is_numeric(*type) || !pq_widen(stored, *type, &wider) ||
        !sw_type_equal(wider, stored) || sw_type_kind(*type) != sw_type_kind(stored) ||
        type->scale != stored.scale)
        return;
    type->id = stored.id;
    type->precision = stored.precision;
}

/* An append needs the same type. Replaced partitions may have a wider one, as BIGINT is for INT. */
static spill_status check_types(const sw_table *sample, const sw_new_files *files,
                                const sw_table_rules *rules, spill_error *err)
{
    bool appends = rules->options->mode == SW_APPEND;
    sw_format_id format = files->writing.format;
    for (sw_column *column = files->columns; column < files->columns + files->writing.count;
         column++) {
        const sw_column *found = sw_table_column(sample, column->name);
        if (!found || found->type.id == SW_NULL)
            continue;
        if (appends && sw_origin_of(found->type).is_unsigned)
            return spill_fail(
                err, SPILL_BAD_CALL,
                "column %s is unsigned in %s, but would be signed in the new files, "
                "and readers need one type; copy the table to a new one, and add to that",
                sw_excerpt_of(column->name, strlen(column->name)).text, sample->description);
        stored_type old =
            stored_as(format, sw_without_collation(found->type), sw_origin_of(found->type), "UTC");
        if (appends && !rules->new_files) { /* They are still to be written. */
            adopt_width(&column->type, old.type);
            SPILL_TRY(adopt_zone(files, &column->type, old.zone, err));
        }
        sw_arrow_zone zone =
            (format == SW_PARQUET ? pq_written_zone : sw_arrow_zone_name)(column->type.zone);
        stored_type own =
            stored_as(format, column->type, written_origin(format, column->type), zone.name);
        sw_type wider;
        if (!pq_widen(old.type, own.type, &wider) || !(appends ? is_same : counts_alike)(old, own))
            return fail_type(column->name, sample->description, old, own, err);
    }
    return SPILL_OK;
}

spill_status sw_check_sample(const sw_new_files *files, const sw_table_rules *rules,
                             spill_error *err)
{
    const char *sample = rules->kept->newest.text;
    const sw_write_options *writing = &files->writing;
    bool is_delimited = writing->format == SW_CSV || writing->format == SW_TSV;
    if (!*sample || writing->format == SW_HIVE || writing->format == SW_JSONL)
        return SPILL_OK;
    sw_read_options reading = {.format = writing->format,
                               .storage = rules->options->storage,
                               .scratch = writing->scratch,
                               .warn = ignore_warning};
    if (is_delimited) {
        reading.text.has_header = true;
        reading.text.delimiter = writing->delimiter          ? writing->delimiter
                                 : writing->format == SW_TSV ? '\t'
                                                             : ',';
    }
    sw_arena arena = {.budget = files->arena->budget};
    sw_listing listing = {
        .paths = (char **)&sample, .count = 1, .is_single = true, .root_bytes = strlen(sample)};
    sw_table *table;
    spill_status status = sw_input_open(&arena, sample, &listing, reading, true, &table, err);
    if (status == SPILL_OK) {
        status = is_delimited ? check_header(table, writing, err)
                              : check_types(table, files, rules, err);
        table->destroy(table);
    } else if (status != SPILL_NO_MEMORY && status != SPILL_INTERNAL) {
        status = SPILL_OK; /* It tells nothing: another run may have replaced it. */
    }
    sw_arena_clear(&arena);
    return status;
}

spill_status sw_check_compatible(const sw_new_files *files, const sw_table_rules *rules, int folder,
                                 const char *path, spill_error *err)
{
    SW_ASSERT(rules->kept);
    *rules->kept = (sw_kept_files){0};
    SPILL_TRY(sw_check_table(rules, folder, path, err));
    return sw_check_sample(files, rules, err);
}
