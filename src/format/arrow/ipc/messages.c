#include "format/arrow/ipc/messages.h"

#include "format/arrow/ipc/spec.h"

/* Metadata is held whole, so it may take only one part in this many of the budget. */
enum { METADATA_PARTS = 6 };

#define LONGEST_BODY (UINT64_C(1) << 48)
#define MALFORMED "its metadata is malformed"

static spill_status fail_truncated(const ipc_file *f, const char *where)
{
    return spill_fail(f->reader.err, SPILL_BAD_DATA,
                      "%s is truncated, since it stops at byte %llu, %s; wait for its writer to "
                      "finish and close it, or copy it again",
                      f->reader.name,
                      (unsigned long long)(f->is_pipe ? f->position : f->whole.size), where);
}

/* Gives fewer bytes only at the end. The first are those that told the format. */
static spill_status read_pipe(ipc_file *f, char *to, size_t size, size_t *got)
{
    const sw_file_list *files = f->reader.options->files;
    *got = f->position < files->peeked_size ? spill_min(size, files->peeked_size - f->position) : 0;
    if (*got)
        memcpy(to, files->peeked + f->position, *got);
    for (size_t more = 1; more && *got < size; *got += more)
        SPILL_TRY(sw_file_read(&f->file, 0, to + *got, size - *got, &more, f->reader.err));
    f->position += *got;
    return SPILL_OK;
}

static spill_status read_some(ipc_file *f, void *to, size_t size, size_t *got)
{
    if (f->is_pipe)
        return read_pipe(f, to, size, got);
    *got = spill_min(size, f->whole.size - f->position);
    f->position += *got;
    return ipc_read(&f->reader, &f->whole, f->position - *got, to, *got);
}

static spill_status read_all(ipc_file *f, void *to, size_t size)
{
    size_t got;
    SPILL_TRY(read_some(f, to, size, &got));
    return got == size ? SPILL_OK : fail_truncated(f, "within a message");
}

static size_t longest_metadata(const ipc_file *f)
{
    return spill_budget_limit(f->reader.budget) / METADATA_PARTS;
}

static spill_status read_metadata(ipc_file *f, sw_arena *arena, size_t size, fb_reader *out)
{
    if (!f->is_pipe && !ipc_holds(&f->whole, f->position, size))
        return fail_truncated(f, "within a message");
    if (size > longest_metadata(f))
        return spill_fail(f->reader.err, SPILL_BAD_DATA,
                          "%s has %s of metadata at byte %llu, more than this memory cap allows; "
                          "unless it is damaged, pass --memory %zuMiB or more",
                          f->reader.name, spill_describe_size(size).text,
                          (unsigned long long)f->position,
                          (size * METADATA_PARTS + f->reader.options->overhead) / SPILL_MIB + 2);
    char *bytes = sw_arena_bytes(arena, size, f->reader.err);
    *out = (fb_reader){.bytes = bytes, .size = size};
    return bytes ? read_all(f, bytes, size) : SPILL_NO_MEMORY;
}

static spill_status find_body(ipc_file *f, uint64_t size, ipc_extent *out)
{
    if (!f->is_pipe) {
        if (!ipc_holds(&f->whole, f->position, size))
            return fail_truncated(f, "within a message");
        *out = ipc_part(f->whole, f->position, size);
        f->position += size;
        return SPILL_OK;
    }
    SPILL_TRY(ipc_reserve(&f->reader, &f->message_arena, size, out));
    if (out->memory || !size)
        return read_all(f, out->memory, size);
    char *bytes = sw_arena_bytes(&f->message_arena, IPC_STEP_BYTES, f->reader.err);
    if (!bytes)
        return SPILL_NO_MEMORY;
    for (uint64_t at = 0; at < size; at += IPC_STEP_BYTES) {
        size_t some = spill_min(IPC_STEP_BYTES, size - at);
        SPILL_TRY(read_all(f, bytes, some));
        SPILL_TRY(ipc_write(&f->reader, out, at, bytes, some));
    }
    return SPILL_OK;
}

/* The message whose prefix was just read. */
static spill_status read_message(ipc_file *f, ipc_prefix prefix, sw_arena *arena, ipc_message *out)
{
    if (prefix.continuation != IPC_CONTINUATION || !prefix.metadata_size ||
        prefix.metadata_size > INT32_MAX)
        return ipc_damaged(&f->reader, "no message begins there");
    fb_reader *metadata = &out->metadata;
    SPILL_TRY(read_metadata(f, arena, prefix.metadata_size, metadata));
    size_t root = fb_root(metadata);
    out->version = fb_scalar(metadata, root, MESSAGE_VERSION, 2, 0);
    out->kind = fb_scalar(metadata, root, MESSAGE_KIND, 1, 0);
    out->header = fb_object(metadata, root, MESSAGE_HEADER);
    uint64_t body_size = fb_long(metadata, root, MESSAGE_BODY_SIZE);
    if (metadata->is_damaged || !out->kind || !out->header || body_size > LONGEST_BODY)
        return ipc_damaged(&f->reader, MALFORMED);
    if (out->version < IPC_V4 || out->version > IPC_V5)
        return spill_fail(
            f->reader.err, SPILL_BAD_DATA,
            "%s has a message of version %u at byte %llu, and only 4 and 5 are supported; "
            "write it again with pyarrow",
            f->reader.name, out->version + 1, (unsigned long long)f->reader.message_offset);
    return find_body(f, body_size, &out->body);
}

/* The format lets a stream end without its marker, but then nothing would show that it is whole. */
static spill_status next_of_stream(ipc_file *f, ipc_message *out)
{
    ipc_prefix prefix;
    size_t got;
    f->reader.message_offset = f->position;
    SPILL_TRY(read_some(f, &prefix, sizeof prefix, &got));
    if (got < sizeof prefix)
        return fail_truncated(f, "without the marker that ends a stream");
    if (prefix.continuation != IPC_CONTINUATION || prefix.metadata_size)
        return read_message(f, prefix, &f->message_arena, out);
    SPILL_TRY(read_some(f, &prefix, 1, &got));
    return got ? spill_fail(f->reader.err, SPILL_BAD_DATA,
                            "%s goes on after its stream ends at byte %llu; if it is several "
                            "streams, put each in a file of one folder",
                            f->reader.name, (unsigned long long)f->position - 1)
               : SPILL_OK;
}

static spill_status next_of_footer(ipc_file *f, ipc_message *out)
{
    ipc_block block;
    ipc_prefix prefix;
    bool is_dictionary = fb_take(&f->dictionaries, &block);
    if (!is_dictionary && !fb_take(&f->batches, &block))
        return SPILL_OK;
    f->reader.message_offset = block.offset;
    if (!ipc_holds(&f->whole, block.offset, sizeof prefix))
        return ipc_damaged(&f->reader, "the footer puts it beyond the end");
    f->position = block.offset;
    SPILL_TRY(read_all(f, &prefix, sizeof prefix));
    SPILL_TRY(read_message(f, prefix, &f->message_arena, out));
    return out->kind == (is_dictionary ? IPC_DICTIONARY_MESSAGE : IPC_BATCH_MESSAGE) &&
                   block.metadata_size == sizeof prefix + prefix.metadata_size &&
                   block.body_size == out->body.size
               ? SPILL_OK
               : ipc_damaged(&f->reader, "it is not the message that the footer lists");
}

spill_status ipc_next_message(ipc_file *file, ipc_message *out)
{
    *out = (ipc_message){0};
    sw_arena_clear(&file->message_arena);
    sw_file_release(&file->file, &file->reader);
    file->reader.column = NULL;
    return file->has_footer ? next_of_footer(file, out) : next_of_stream(file, out);
}

static spill_status open_stream(ipc_file *f, ipc_prefix prefix)
{
    SPILL_TRY(read_message(f, prefix, &f->arena, &f->schema));
    return f->schema.kind == IPC_SCHEMA_MESSAGE ? SPILL_OK
                                                : ipc_damaged(&f->reader, "it is not a schema");
}

/* The footer comes last, so a file that arrives through a pipe is first copied to the disk. */
static spill_status keep_pipe(ipc_file *f, const char *start)
{
    spill_scratch *scratch = &f->reader.scratch;
    spill_error *err = f->reader.err;
    char *bytes = sw_arena_bytes(&f->message_arena, IPC_STEP_BYTES, err);
    if (!bytes)
        return SPILL_NO_MEMORY;
    SPILL_TRY(spill_scratch_open(f->reader.options->scratch, scratch, err));
    SPILL_TRY(spill_scratch_append(scratch, start, f->position, err));
    for (size_t got = IPC_STEP_BYTES; got == IPC_STEP_BYTES;) {
        SPILL_TRY(read_pipe(f, bytes, IPC_STEP_BYTES, &got));
        SPILL_TRY(spill_scratch_append(scratch, bytes, got, err));
    }
    f->whole = (ipc_extent){.scratch = scratch, .size = f->position};
    f->is_pipe = false;
    return SPILL_OK;
}

/* If the footer lists more batches than memory holds, the file is read as the stream inside it. */
static spill_status open_footer(ipc_file *f)
{
    uint32_t size;
    char tail[sizeof size + IPC_MAGIC_BYTES] = "";
    uint64_t end = f->whole.size - sizeof tail;
    if (f->whole.size >= IPC_ALIGNMENT + sizeof tail)
        SPILL_TRY(ipc_read(&f->reader, &f->whole, end, tail, sizeof tail));
    if (memcmp(tail + sizeof size, IPC_MAGIC, IPC_MAGIC_BYTES) != 0)
        return fail_truncated(f, "without the footer that ends an Arrow file");
    memcpy(&size, tail, sizeof size);
    f->reader.message_offset = end;
    if (!size || size > end - IPC_ALIGNMENT)
        return ipc_damaged(&f->reader, "the size of the footer is wrong");
    if (size > longest_metadata(f)) {
        ipc_prefix prefix;
        f->whole.size = end - size;
        f->reader.message_offset = f->position = IPC_ALIGNMENT;
        SPILL_TRY(read_all(f, &prefix, sizeof prefix));
        return open_stream(f, prefix);
    }
    fb_reader *footer = &f->schema.metadata;
    f->reader.message_offset = f->position = end - size;
    SPILL_TRY(read_metadata(f, &f->arena, size, footer));
    size_t root = fb_root(footer);
    f->has_footer = true;
    f->schema.header = fb_object(footer, root, FOOTER_SCHEMA);
    f->dictionaries = fb_structs_of(footer, root, FOOTER_DICTIONARIES, sizeof(ipc_block));
    f->batches = fb_structs_of(footer, root, FOOTER_BATCHES, sizeof(ipc_block));
    return footer->is_damaged ? ipc_damaged(&f->reader, "the footer is malformed") : SPILL_OK;
}

static spill_status open_by_start(ipc_file *f)
{
    union {
        char bytes[IPC_ALIGNMENT];
        ipc_prefix prefix;
    } start = {{0}};
    size_t got;
    SPILL_TRY(read_some(f, &start, sizeof start, &got));
    if (!sw_starts_as_arrow(start.bytes, got)) {
        SPILL_TRY(sw_refuse_foreign(f->reader.name, start.bytes, got, f->reader.err));
        return got < sizeof start ? fail_truncated(f, "before its schema")
                                  : spill_fail(f->reader.err, SPILL_BAD_DATA,
                                               "%s does not begin as an Arrow file or stream does; "
                                               "decompress it if it was "
                                               "compressed whole, move it away, or name its real "
                                               "format with --input-format",
                                               f->reader.name);
    }
    if (start.prefix.continuation == IPC_CONTINUATION)
        return open_stream(f, start.prefix);
    if (f->is_pipe)
        SPILL_TRY(keep_pipe(f, start.bytes));
    return open_footer(f);
}

spill_status ipc_file_open(spill_budget *budget, const sw_read_options *options, size_t index,
                           ipc_file **out, spill_error *err)
{
    ipc_file *f = *out = spill_alloc(budget, sizeof *f, err);
    if (!f)
        return SPILL_NO_MEMORY;
    *f = (ipc_file){.reader = {.budget = budget, .options = options, .err = err},
                    .arena.budget = budget,
                    .message_arena.budget = budget};
    SPILL_TRY(ipc_check_cancelled(&f->reader));
    SPILL_TRY(sw_file_open(options, index, &f->file, err));
    f->reader.name = f->file.name;
    f->is_pipe = !f->file.seekable;
    if (!f->is_pipe && f->file.size > f->file.start)
        f->whole = (ipc_extent){
            .file = &f->file, .offset = f->file.start, .size = f->file.size - f->file.start};
    return open_by_start(f);
}

void ipc_file_close(ipc_file *file)
{
    if (!file)
        return;
    sw_arena_clear(&file->message_arena);
    sw_arena_clear(&file->arena);
    ipc_reader_close(&file->reader);
    sw_file_close(&file->file);
    spill_free(file);
}
