#include "delta/log_file.h"

#include "column/json_value.h"
#include "format/parquet/feed.h"

#include <inttypes.h>

#define READ_BYTES (32 * SPILL_KIB)

typedef struct {
    sw_file file;
    uint64_t offset, number; /* Of the next read, and of the last line. */
    spill_bytes bytes;
    size_t used; /* Of those, by earlier lines. */
    bool has_ended;
} line_reader;

static spill_status open_lines(const dl_source *source, const char *path, uint64_t size,
                               line_reader *out, spill_error *err)
{
    sw_storage *storage = source->options.reading.storage;
    *out = (line_reader){.bytes.budget = storage->budget};
    if (!spill_bytes_room(&out->bytes, READ_BYTES, err))
        return SPILL_NO_MEMORY;
    return sw_file_open_path(storage, path, &(sw_stamp){.size = size}, &out->file, err);
}

static void close_lines(line_reader *lines)
{
    sw_file_close(&lines->file);
    spill_buffer_release(lines->bytes.buffer);
}

/* Drops the used bytes and reads more. At the end it adds a line feed, which the file may lack. */
static spill_status read_more(line_reader *lines, spill_error *err)
{
    spill_bytes *bytes = &lines->bytes;
    bytes->size -= lines->used;
    memmove(bytes->buffer->data, bytes->buffer->data + lines->used, bytes->size);
    lines->used = 0;
    size_t got, room = spill_max(READ_BYTES, bytes->size / 2);
    char *to = spill_bytes_room(bytes, room, err);
    if (!to)
        return SPILL_NO_MEMORY;
    SPILL_TRY(sw_file_read(&lines->file, lines->offset, to, room, &got, err));
    lines->offset += got;
    if ((lines->has_ended = !got))
        to[got++] = '\n';
    bytes->size += got;
    return SPILL_OK;
}

/* The object on the next line that is not blank; zeroed at the end. */
static spill_status next_object(line_reader *lines, sw_text *out, spill_error *err)
{
    for (*out = (sw_text){0}; !out->at;) {
        const char *start = lines->bytes.buffer->data + lines->used;
        const char *end = memchr(start, '\n', lines->bytes.size - lines->used);
        if (!end && lines->has_ended)
            break;
        if (!end) {
            SPILL_TRY(read_more(lines, err));
            continue;
        }
        lines->used += (size_t)(end + 1 - start);
        lines->number++;
        if ((start = sw_json_skip_spaces(start)) == end)
            continue;
        *out = (sw_text){start, sw_json_skip_value(start, 0)};
        if (*start != '{' || !out->end || sw_json_skip_spaces(out->end) != end)
            return dl_fail_damaged(lines->file.name, err, "line %" PRIu64 " is not a JSON object",
                                   lines->number);
    }
    return SPILL_OK;
}

static spill_status visit_lines(dl_action_reader *reader, line_reader *lines, sw_packer *packer,
                                spill_error *err)
{
    /* In JSON, the statistics are those that are text. */
    sw_used_parts add[DL_ADD_FIELDS], actions[DL_ACTION_KINDS];
    for (size_t field = 0; field < DL_ADD_FIELDS; field++)
        add[field] = (sw_used_parts){.is_used = field != DL_PARSED_STATS, .is_whole = true};
    for (unsigned kind = 0; kind < DL_ACTION_KINDS; kind++)
        actions[kind] =
            (sw_used_parts){.is_used = reader->kinds >> kind & 1, .is_whole = kind != DL_ADD};
    actions[DL_ADD].parts = add;
    for (;;) {
        sw_text object;
        SPILL_TRY(spill_context_poll(reader->job->spill, err));
        SPILL_TRY(next_object(lines, &object, err));
        if (!object.at)
            return SPILL_OK;
        packer->bytes.size = 0;
        spill_status status =
            sw_pack_json(packer, reader->type, &(sw_used_parts){.is_used = true, .parts = actions},
                         object, &(sw_json_rules){.mode = SW_JSON_DECLARED});
        if (status == SPILL_BAD_DATA)
            return dl_fail_damaged(lines->file.name, err,
                                   "the action on line %" PRIu64 " has a field of the wrong type",
                                   lines->number);
        SPILL_TRY(status);
        for (unsigned kind = 0; kind < DL_ACTION_KINDS; kind++) {
            sw_text fields = dl_nested_field(sw_items_in(sw_packed_from(packer, 0)), kind);
            if (fields.at)
                SPILL_TRY(reader->visit(reader, kind, fields, err));
        }
    }
}

static spill_status read_json(dl_action_reader *reader, const char *path, uint64_t size,
                              spill_error *err)
{
    line_reader lines;
    sw_packer packer = sw_packer_of(reader->job->budget, err);
    spill_status status = open_lines(reader->source, path, size, &lines, err);
    if (status == SPILL_OK)
        status = visit_lines(reader, &lines, &packer, err);
    close_lines(&lines);
    spill_buffer_release(packer.bytes.buffer);
    return status;
}

typedef struct {
    pq_feed feed;
    pq_fed_file file; /* Zeroed once it is handed out. */
} single_file;

static spill_status next_file(pq_feed *feed, sw_arena *arena, pq_fed_file *out, spill_error *err)
{
    (void)arena, (void)err;
    single_file *self = (single_file *)feed;
    *out = self->file;
    self->file = (pq_fed_file){0};
    return SPILL_OK;
}

static spill_status visit_block(dl_action_reader *reader, const size_t *kinds,
                                const spill_block *block, spill_error *err)
{
    for (size_t c = 0; c < block->columns; c++) {
        for (size_t row = 0; row < block->rows; row++) {
            /* Each action has its first field. In other rows, some writers make only that NULL. */
            sw_text fields = sw_text_of(&block->vectors[c].strings[row]);
            if (!spill_is_null(&block->vectors[c], row) && dl_field(fields, 0).at)
                SPILL_TRY(reader->visit(reader, (dl_action_kind)kinds[c], fields, err));
        }
    }
    return SPILL_OK;
}

static spill_status read_parquet(dl_action_reader *reader, const char *path, uint64_t size,
                                 spill_error *err)
{
    sw_column columns[DL_ACTION_KINDS];
    size_t kinds[DL_ACTION_KINDS];
    sw_table table = {.columns = columns, .column_count = DL_ACTION_KINDS};
    sw_scan_request request = {.columns = kinds};
    /* The statistics may be those of an earlier schema. */
    pq_mapping add[DL_ADD_FIELDS] = {[DL_PARSED_STATS].is_optional = true};
    pq_mapping mappings[DL_ACTION_KINDS] = {[DL_ADD].parts = add};
    single_file only = {.feed = {.options = &reader->source->options.reading,
                                 .table = &table,
                                 .mappings = mappings,
                                 .next = next_file},
                        .file = {.path = path, .stamp.size = size}};
    for (size_t kind = 0; kind < DL_ACTION_KINDS; kind++) {
        columns[kind] = reader->type.parts->items[kind];
        if (reader->kinds >> kind & 1) {
            kinds[request.count++] = kind;
            only.feed.leaves += sw_leaves_of(columns[kind].type);
        }
    }
    sw_source *source;
    sw_stream *stream;
    SPILL_TRY(pq_scan_feed(&only.feed, reader->job, &request, &source, err));
    SPILL_TRY(sw_stream_create(reader->job, source, &stream, err));
    spill_status status;
    for (spill_block *block; (status = sw_stream_next(stream, &block, err)) == SPILL_OK && block;) {
        status = visit_block(reader, kinds, block, err);
        spill_block_release(block);
        if (status != SPILL_OK)
            break;
    }
    sw_stream_destroy(stream);
    return status;
}

spill_status dl_read_actions(dl_action_reader *reader, const char *path, uint64_t size,
                             spill_error *err)
{
    const char *ending = strrchr(path, '.');
    return (ending && strcmp(ending, ".json") == 0 ? read_json : read_parquet)(reader, path, size,
                                                                               err);
}

spill_status dl_read_commit_time(const dl_source *source, const char *path, uint64_t size,
                                 int64_t *out, spill_error *err)
{
    line_reader lines;
    sw_text first = {0}; /* The protocol puts the time in the first action. */
    spill_status status = open_lines(source, path, size, &lines, err);
    if (status == SPILL_OK)
        status = next_object(&lines, &first, err);
    sw_text time = status == SPILL_OK
                       ? sw_json_member(sw_json_member(first, "commitInfo"), "inCommitTimestamp")
                       : (sw_text){0};
    if (!time.at || !sw_parse_value(time, sw_type_of(SW_BIGINT), SW_REFUSE_LOSS,
                                    &(spill_vector){.kind = SPILL_INT64, .ints = out}, 0))
        *out = -1;
    close_lines(&lines);
    return status;
}
