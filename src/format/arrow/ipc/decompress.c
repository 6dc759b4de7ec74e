/* Decompressing a buffer of any size, in steps. LZ4's frames are parsed here, because its library's
 * stable interface would take memory from outside the budget. */
#include "format/arrow/ipc/reader.h"
#include "format/arrow/ipc/spec.h"

#define XXH_INLINE_ALL
#include <lz4.h>
#include <xxhash.h>

#define WRONG_SIZE "a buffer does not decompress to its stated size"
#define WRONG_CHECKSUM "a compressed buffer does not match its checksum"
#define LZ4_FRAME_MAGIC UINT32_C(0x184D2204)
#define LZ4_PLAIN_BLOCK UINT32_C(0x80000000)
#define LZ4_HISTORY (64 * SPILL_KIB) /* A block may copy from this far before it. */

enum { MOST_GROWTH = 1 << 16 }; /* Neither codec shrinks anything by so much. */
enum {
    HAS_DICTIONARY = 1,
    HAS_CHECKSUM = 4,
    HAS_SIZE = 8,
    HAS_BLOCK_CHECKSUMS = 16,
    VERSION_BITS = 0xC0,
    VERSION_1 = 0x40
};

typedef struct {
    ipc_reader *reader;
    ipc_extent packed, plain;
    uint64_t taken, given;
    char *in, *out; /* One allocation. LZ4's history lies between the two. */
} decoder;

static spill_status take(decoder *d, void *to, size_t size)
{
    d->taken += size;
    return ipc_read(d->reader, &d->packed, d->taken - size, to, size);
}

static spill_status give(decoder *d, size_t size)
{
    if (size > d->plain.size - d->given)
        return ipc_damaged(d->reader, WRONG_SIZE);
    d->given += size;
    return ipc_write(d->reader, &d->plain, d->given - size, d->out, size);
}

static spill_status make_room(decoder *d, size_t in, size_t out)
{
    spill_free(d->in);
    if (!(d->in = spill_alloc(d->reader->budget, in + out, d->reader->err)))
        return SPILL_NO_MEMORY;
    d->out = d->in + in;
    return SPILL_OK;
}

static spill_status decode_zstd(decoder *d)
{
    ipc_reader *reader = d->reader;
    if (!reader->zstd)
        SPILL_TRY(sw_inflater_create(reader->budget, SW_ZSTD, &reader->zstd, reader->err));
    SPILL_TRY(make_room(d, IPC_STEP_BYTES, IPC_STEP_BYTES));
    uint8_t *in = (uint8_t *)d->in, *out = (uint8_t *)d->out;
    sw_flow flow = {.in = in, .in_end = in, .out_end = out + IPC_STEP_BYTES};
    do {
        if (flow.in == flow.in_end) {
            size_t some = spill_min(IPC_STEP_BYTES, d->packed.size - d->taken);
            SPILL_TRY(take(d, in, some));
            flow.in = in;
            flow.in_end = in + some;
        }
        flow.out = out;
        spill_status status = sw_inflate(reader->zstd, &flow, reader->err);
        if (status == SPILL_BAD_DATA) {
            spill_error cause = *reader->err;
            return ipc_damaged(reader, cause.message);
        }
        SPILL_TRY(status);
        SPILL_TRY(give(d, (size_t)(flow.out - out)));
    } while (flow.out == flow.out_end || d->taken < d->packed.size);
    return sw_inflater_is_between_members(reader->zstd) ? SPILL_OK
                                                        : ipc_damaged(reader, WRONG_SIZE);
}

static spill_status check_sum(decoder *d, uint32_t found)
{
    uint32_t stated;
    SPILL_TRY(take(d, &stated, sizeof stated));
    return stated == found ? SPILL_OK : ipc_damaged(d->reader, WRONG_CHECKSUM);
}

/* The header is the magic, the flags, the size of a block, perhaps the content's, and a checksum.
 */
static spill_status take_lz4_header(decoder *d, uint8_t *flags, size_t *block_size)
{
    uint32_t magic;
    uint8_t header[2 + sizeof(uint64_t) + 1];
    SPILL_TRY(take(d, &magic, sizeof magic));
    SPILL_TRY(take(d, header, 2));
    *flags = header[0];
    unsigned size_code = header[1] >> 4;
    if (magic != LZ4_FRAME_MAGIC || (*flags & (VERSION_BITS | HAS_DICTIONARY)) != VERSION_1 ||
        size_code < 4 || size_code > 7)
        return ipc_damaged(d->reader, "a buffer is not an LZ4 frame");
    *block_size = (size_t)1 << (8 + 2 * size_code);
    size_t length = *flags & HAS_SIZE ? 2 + sizeof(uint64_t) : 2;
    SPILL_TRY(take(d, header + 2, length - 1));
    return header[length] == (uint8_t)(XXH32(header, length, 0) >> 8)
               ? SPILL_OK
               : ipc_damaged(d->reader, WRONG_CHECKSUM);
}

static spill_status decode_lz4_frame(decoder *d)
{
    uint8_t flags;
    size_t block_size, history = 0;
    SPILL_TRY(take_lz4_header(d, &flags, &block_size));
    size_t most_in = spill_min(block_size, d->packed.size),
           most_out = spill_min(block_size, d->plain.size);
    SPILL_TRY(make_room(d, most_in + LZ4_HISTORY, most_out));
    XXH32_state_t sum;
    XXH32_reset(&sum, 0);
    for (;;) {
        uint32_t word;
        SPILL_TRY(take(d, &word, sizeof word));
        if (!word)
            return flags & HAS_CHECKSUM ? check_sum(d, XXH32_digest(&sum)) : SPILL_OK;
        size_t size = word & ~LZ4_PLAIN_BLOCK;
        bool is_plain = word & LZ4_PLAIN_BLOCK;
        if (size > (is_plain ? most_out : most_in))
            return ipc_damaged(d->reader, WRONG_SIZE);
        SPILL_TRY(take(d, is_plain ? d->out : d->in, size));
        if (flags & HAS_BLOCK_CHECKSUMS)
            SPILL_TRY(check_sum(d, XXH32(is_plain ? d->out : d->in, size, 0)));
        int made = is_plain ? (int)size
                            : LZ4_decompress_safe_usingDict(d->in, d->out, (int)size, (int)most_out,
                                                            d->out - history, (int)history);
        if (made < 0)
            return ipc_damaged(d->reader, WRONG_SIZE);
        if (flags & HAS_CHECKSUM)
            XXH32_update(&sum, d->out, (size_t)made);
        SPILL_TRY(give(d, (size_t)made));
        history = spill_min(history + (size_t)made, LZ4_HISTORY);
        memmove(d->out - history, d->out + made - history, history);
    }
}

spill_status ipc_decompress(ipc_reader *reader, sw_arena *arena, unsigned codec, ipc_extent *buffer)
{
    uint64_t size;
    if (!buffer->size)
        return SPILL_OK;
    SPILL_TRY(ipc_read(reader, buffer, 0, &size, sizeof size));
    *buffer = ipc_part(*buffer, sizeof size, buffer->size - sizeof size);
    if (size == IPC_STORED_PLAIN)
        return SPILL_OK;
    if (size / MOST_GROWTH > buffer->size)
        return ipc_damaged(reader, WRONG_SIZE);
    decoder d = {.reader = reader, .packed = *buffer};
    SPILL_TRY(ipc_reserve(reader, arena, size, &d.plain));
    *buffer = d.plain;
    spill_status status = SPILL_OK;
    while (status == SPILL_OK && d.taken < d.packed.size)
        status = codec == IPC_ZSTD ? decode_zstd(&d) : decode_lz4_frame(&d);
    spill_free(d.in);
    return status == SPILL_OK && d.given != size ? ipc_damaged(reader, WRONG_SIZE) : status;
}
