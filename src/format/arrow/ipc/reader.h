/* format/arrow/ipc/reader.h: the bytes of one file that is being read, wherever they lie.
 *
 * A record batch may be far larger than the cap, so its buffers are *extents*: ranges of the file
 * itself, of memory, or of a scratch file. Only the driver uses a reader. */
#ifndef SW_IPC_READER_H
#define SW_IPC_READER_H

#include "format/file.h"

/* One of the first three is set, unless it is empty. */
typedef struct {
    char *memory;
    const sw_file *file;
    spill_scratch *scratch;
    uint64_t offset, size;
} ipc_extent;

/* Set the first four members, and zero the rest. It must then stay where it is. */
typedef struct {
    spill_budget *budget;
    const sw_read_options *options;
    const char *name;
    spill_error *err; /* Of the call in progress. */

    uint64_t message_offset; /* For errors. */
    const char *column;      /* Likewise; NULL between columns. */
    size_t room;             /* The memory that new extents may still take. */
    spill_scratch scratch;
    struct ipc_page *pages;
    sw_inflater *zstd;
} ipc_reader;

/* Every arena that holds one of its extents must have been cleared. */
void ipc_reader_close(ipc_reader *reader);

/* Both set the reader's error. */
void ipc_note_damage(const ipc_reader *reader, const char *problem);
SPILL_NODISCARD spill_status ipc_check_cancelled(const ipc_reader *reader);

static inline spill_status ipc_damaged(const ipc_reader *reader, const char *problem)
{
    ipc_note_damage(reader, problem);
    return SPILL_BAD_DATA;
}

static inline bool ipc_holds(const ipc_extent *extent, uint64_t offset, uint64_t size)
{
    return offset <= extent->size && size <= extent->size - offset;
}

static inline ipc_extent ipc_part(ipc_extent extent, uint64_t offset, uint64_t size)
{
    SW_ASSERT(ipc_holds(&extent, offset, size));
    extent.offset += offset;
    extent.size = size;
    return extent;
}

/* A range beyond the extent is reported as damage. */
SPILL_NODISCARD spill_status ipc_read(ipc_reader *reader, const ipc_extent *extent, uint64_t offset,
                                      void *to, size_t size);

/* A new extent, in memory if there is room. It lasts until the arena is cleared, and must be
 * written in full before it is read. */
SPILL_NODISCARD spill_status ipc_reserve(ipc_reader *reader, sw_arena *arena, uint64_t size,
                                         ipc_extent *out);
SPILL_NODISCARD spill_status ipc_write(const ipc_reader *reader, const ipc_extent *extent,
                                       uint64_t offset, const void *data, size_t size);

/* Replaces an extent by a new one with the same bytes. */
SPILL_NODISCARD spill_status ipc_keep(ipc_reader *reader, sw_arena *arena, ipc_extent *extent);

/* Replaces a buffer of a compressed batch by its content, which may be a part of it. */
SPILL_NODISCARD spill_status ipc_decompress(ipc_reader *reader, sw_arena *arena, unsigned codec,
                                            ipc_extent *buffer);

#define IPC_STEP_BYTES (64 * SPILL_KIB) /* Of a copy from one extent to another. */

#endif
