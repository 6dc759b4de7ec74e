/* Reads ARROW:schema: an IPC message in base64, which is its length and then a flatbuffer. */
#include "column/escape.h"
#include "format/parquet/embedded.h"
#include "format/parquet/flatbuffer.h"

typedef struct {
    fb_reader buffer;
    pq_reader *reader;
    sw_arena *arena;
    pq_schema *schema;
    size_t leaf, end; /* The column's leaves that are still to come. */
    bool is_dry_run;  /* It only checks that the column has as many leaves. */
} walker;

/* Parquet has no durations, and no timestamps in seconds or dates in milliseconds. */
static sw_type type_of_count(uint32_t id, uint8_t ticks)
{
    if (id == IPC_TIMESTAMP)
        return (sw_type){.id = SW_TIMESTAMP, .unit = ticks};
    return sw_type_of(id == IPC_DATE ? SW_DATE : SW_INTERVAL);
}

static void note_leaf(walker *w, size_t field)
{
    static const uint8_t ticks[] = {[IPC_SECONDS] = SW_WHOLE_SECONDS,
                                    [IPC_MILLIS] = SW_MILLIS,
                                    [IPC_MICROS] = SW_MICROS,
                                    [IPC_NANOS] = SW_NANOS};
    fb_reader *fb = &w->buffer;
    uint32_t id = fb_scalar(fb, field, IPC_TYPE_ID, 1, 0);
    bool is_time = id == IPC_DURATION || id == IPC_TIMESTAMP || id == IPC_DATE;
    bool is_ordered =
        fb_scalar(fb, fb_object(fb, field, IPC_DICTIONARY), IPC_DICTIONARY_IS_ORDERED, 1, false);
    /* Polars stores its 128-bit integers as bytes, which are not in the order of their values. */
    bool is_wide = id == IPC_INT && w->schema->leaves[w->leaf].element->physical == PQ_FIXED;
    pq_type_hint *hint = is_time || is_ordered || is_wide
                             ? pq_hint_of(w->reader, w->arena, w->schema, w->leaf)
                             : NULL;
    if (hint)
        hint->origin.has_own_order = is_ordered;
    if (hint && is_wide)
        hint->type = sw_type_of(SW_CARRIED);
    if (!hint || !is_time)
        return;
    size_t type = fb_object(fb, field, IPC_TYPE);
    uint32_t unit =
        fb_scalar(fb, type, IPC_UNIT, 2, id == IPC_TIMESTAMP ? IPC_SECONDS : IPC_MILLIS);
    sw_text zone = id == IPC_TIMESTAMP ? fb_string(fb, type, IPC_ZONE) : (sw_text){0};
    fb->is_damaged |= unit > IPC_NANOS;
    if (!fb->is_damaged && pq_is_plain_integer(w->schema->leaves[w->leaf].element, PQ_INT64) &&
        (id != IPC_DATE || unit == IPC_MILLIS)) {
        hint->origin.ticks = ticks[unit];
        hint->type = type_of_count(id, ticks[unit]);
        hint->type.is_instant = sw_text_length(zone);
    }
    if (hint->type.is_instant && sw_text_length(zone)) {
        hint->origin.zone = sw_arena_text(w->arena, zone.at, sw_text_length(zone), w->reader->err);
        pq_check(w->reader, hint->origin.zone ? SPILL_OK : SPILL_NO_MEMORY);
    }
}

/* Every path ends at a leaf or ends the walk, so tables that point to each other cost little. */
static bool walk(walker *w, size_t field, size_t depth)
{
    size_t children = fb_object(&w->buffer, field, IPC_CHILDREN);
    size_t count = fb_length(&w->buffer, children);
    if (w->leaf == w->end || depth > (size_t)2 * PQ_MAX_DEPTH)
        return false;
    for (size_t child = 0; child < count; child++)
        if (!walk(w, fb_item(&w->buffer, children, child), depth + 1))
            return false;
    if (!count && !w->is_dry_run)
        note_leaf(w, field);
    w->leaf += !count;
    return true;
}

static bool walk_column(walker *w, size_t field, const pq_field *column, bool is_dry_run)
{
    w->leaf = column->first_leaf;
    w->end = w->leaf + column->leaf_count;
    w->is_dry_run = is_dry_run;
    return walk(w, field, 0) && w->leaf == w->end;
}

/* Since Arrow 0.15, a marker comes before the length. */
static fb_reader open_message(spill_buffer *value)
{
    enum { WORD = sizeof(uint32_t) };
    char *at = value->data, *end = sw_undo_base64(at, (sw_text){at, at + value->size - 1});
    if (!end || end - at < 2 * WORD)
        return (fb_reader){.is_damaged = true};
    at += memcmp(at, "\xFF\xFF\xFF\xFF", WORD) == 0 ? 2 * WORD : WORD;
    return (fb_reader){.bytes = at, .size = (size_t)(end - at)};
}

bool pq_read_arrow_schema(pq_reader *reader, sw_arena *arena, spill_buffer *value,
                          pq_schema *schema)
{
    walker w = {.buffer = open_message(value), .reader = reader, .arena = arena, .schema = schema};
    fb_reader *fb = &w.buffer;
    size_t message = fb_root(fb);
    bool is_schema = fb_scalar(fb, message, IPC_MESSAGE_KIND, 1, 0) == IPC_KIND_SCHEMA;
    size_t fields = fb_object(fb, fb_object(fb, message, IPC_MESSAGE_HEADER), IPC_SCHEMA_FIELDS);
    for (size_t i = 0, next = 0; is_schema && i < fb_length(fb, fields); i++) {
        size_t field = fb_item(fb, fields, i);
        const pq_field *column = pq_find_field(schema, fb_string(fb, field, IPC_NAME), &next);
        if (column && walk_column(&w, field, column, true))
            walk_column(&w, field, column, false);
    }
    if (!is_schema || fb->is_damaged)
        return pq_damaged(reader, "its Arrow schema cannot be parsed");
    return reader->status == SPILL_OK;
}
