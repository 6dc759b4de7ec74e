#include "format/arrow/ipc/reader.h"

#include "column/print.h"

/* String views and dictionaries are read a value at a time. So short reads from the disk go through
 * a small cache, in which each page has one possible slot. */
enum { PAGE_BYTES = 4096, SLOT_BITS = 5, LONGEST_CACHED_READ = 512 };

struct ipc_page {
    const void *source;
    uint64_t offset, size;
    char bytes[PAGE_BYTES];
};

/* What an extent gives back when its arena is cleared. */
typedef struct {
    ipc_reader *reader;
    ipc_extent extent;
} loan;

void ipc_reader_close(ipc_reader *reader)
{
    spill_scratch_close(&reader->scratch);
    spill_free(reader->pages);
    sw_inflater_destroy(reader->zstd);
}

void ipc_note_damage(const ipc_reader *reader, const char *problem)
{
    const char *column = reader->column ? reader->column : "";
    spill_error_set(
        reader->err,
        "%s is damaged in the metadata or message at byte %llu%s%s: %s; copy it or write it again",
        reader->name, (unsigned long long)reader->message_offset, reader->column ? ", column " : "",
        sw_excerpt_of(column, strlen(column)).text, problem);
}

spill_status ipc_check_cancelled(const ipc_reader *reader)
{
    const atomic_bool *cancelled = reader->options->cancelled;
    return cancelled && *cancelled ? spill_fail(reader->err, SPILL_CANCELLED, "cancelled")
                                   : SPILL_OK;
}

static spill_status read_disk(const ipc_reader *reader, const ipc_extent *extent, uint64_t offset,
                              void *to, size_t size)
{
    offset += extent->offset;
    return extent->file ? sw_file_read_at(extent->file, offset, to, size, reader->err)
                        : spill_scratch_read(extent->scratch, offset, to, size, reader->err);
}

/* Pages count from the start of their extent. No range of the scratch file is used twice, so they
 * never go out of date. */
static spill_status find_page(ipc_reader *reader, const ipc_extent *extent, uint64_t start,
                              const struct ipc_page **out)
{
    const uint64_t golden_ratio = UINT64_C(0x9E3779B97F4A7C15);
    if (!reader->pages && !(reader->pages = spill_zalloc(
                                reader->budget, sizeof *reader->pages << SLOT_BITS, reader->err)))
        return SPILL_NO_MEMORY;
    const void *source = extent->file ? (const void *)extent->file : extent->scratch;
    uint64_t offset = extent->offset + start, size = spill_min(PAGE_BYTES, extent->size - start);
    struct ipc_page *page = &reader->pages[offset * golden_ratio >> (64 - SLOT_BITS)];
    *out = page;
    if (page->source == source && page->offset == offset && page->size == size)
        return SPILL_OK;
    page->source = NULL;
    SPILL_TRY(read_disk(reader, extent, start, page->bytes, size));
    page->source = source;
    page->offset = offset;
    page->size = size;
    return SPILL_OK;
}

spill_status ipc_read(ipc_reader *reader, const ipc_extent *extent, uint64_t offset, void *to,
                      size_t size)
{
    if (!ipc_holds(extent, offset, size))
        return ipc_damaged(reader, "a buffer is shorter than its contents");
    if (!size)
        return SPILL_OK;
    if (extent->memory) {
        memcpy(to, extent->memory + extent->offset + offset, size);
        return SPILL_OK;
    }
    size_t within = offset % PAGE_BYTES;
    if (size > LONGEST_CACHED_READ || within + size > PAGE_BYTES)
        return read_disk(reader, extent, offset, to, size);
    const struct ipc_page *page;
    SPILL_TRY(find_page(reader, extent, offset - within, &page));
    memcpy(to, page->bytes + within, size);
    return SPILL_OK;
}

static void give_back(void *item)
{
    const loan *self = item;
    if (self->extent.memory)
        self->reader->room += self->extent.size;
    else
        spill_scratch_discard(self->extent.scratch, self->extent.offset, self->extent.size);
}

spill_status ipc_reserve(ipc_reader *reader, sw_arena *arena, uint64_t size, ipc_extent *out)
{
    *out = (ipc_extent){.size = size};
    if (!size)
        return SPILL_OK;
    loan *taken = SW_NEW(arena, loan, 1, reader->err);
    if (!taken)
        return SPILL_NO_MEMORY;
    if (size <= reader->room) {
        if (!(out->memory = sw_arena_bytes(arena, size, reader->err)))
            return SPILL_NO_MEMORY;
        reader->room -= size;
    } else {
        out->scratch = &reader->scratch;
        if (!out->scratch->space)
            SPILL_TRY(spill_scratch_open(reader->options->scratch, out->scratch, reader->err));
        SPILL_TRY(spill_scratch_reserve(out->scratch, size, &out->offset, reader->err));
    }
    *taken = (loan){.reader = reader, .extent = *out};
    return sw_arena_own(arena, taken, give_back, reader->err);
}

spill_status ipc_write(const ipc_reader *reader, const ipc_extent *extent, uint64_t offset,
                       const void *data, size_t size)
{
    SW_ASSERT(!extent->file && ipc_holds(extent, offset, size));
    if (size && extent->memory)
        memcpy(extent->memory + extent->offset + offset, data, size);
    else if (size)
        SPILL_TRY(
            spill_scratch_write(extent->scratch, extent->offset + offset, data, size, reader->err));
    return ipc_check_cancelled(reader);
}

spill_status ipc_keep(ipc_reader *reader, sw_arena *arena, ipc_extent *extent)
{
    ipc_extent from = *extent;
    SPILL_TRY(ipc_reserve(reader, arena, from.size, extent));
    if (extent->memory || !from.size)
        return ipc_read(reader, &from, 0, extent->memory, from.size);
    char *bytes = spill_alloc(reader->budget, IPC_STEP_BYTES, reader->err);
    spill_status status = bytes ? SPILL_OK : SPILL_NO_MEMORY;
    for (uint64_t at = 0; at < from.size && status == SPILL_OK; at += IPC_STEP_BYTES) {
        size_t some = spill_min(IPC_STEP_BYTES, from.size - at);
        status = ipc_read(reader, &from, at, bytes, some);
        if (status == SPILL_OK)
            status = ipc_write(reader, extent, at, bytes, some);
    }
    spill_free(bytes);
    return status;
}
