/* format/compression.h: the general-purpose codecs behind one interface, inside the budget.
 * One thread at a time uses an inflater or a deflater. */
#ifndef SW_COMPRESSION_H
#define SW_COMPRESSION_H

#include "spill/buffer.h"

typedef enum {
    SW_UNCOMPRESSED,
    SW_ZSTD,
    SW_SNAPPY, /* Only Parquet's, which has its own code for it. */
    SW_GZIP,
    SW_LZ4,    /* Only Arrow's, which has its own code for it. */
    SW_BROTLI, /* Only inflated. */
} sw_compression;

/* What a deflater holds at most. */
#define SW_DEFLATER_BYTES (3 * SPILL_MIB / 2)

typedef struct sw_inflater sw_inflater;
typedef struct sw_deflater sw_deflater;

/* What is left to read, and the room that is left to write. */
typedef struct {
    const uint8_t *in, *in_end;
    uint8_t *out, *out_end;
} sw_flow;

SPILL_NODISCARD spill_status sw_inflater_create(spill_budget *budget, sw_compression compression,
                                                sw_inflater **out, spill_error *err);

/* Accepts NULL. */
void sw_inflater_destroy(sw_inflater *inflater);

/* Goes on until the input is used up or the output is full, through any number of concatenated
 * members. For SPILL_BAD_DATA, `err` holds only the codec's own words. */
SPILL_NODISCARD spill_status sw_inflate(sw_inflater *inflater, sw_flow *flow, spill_error *err);

/* The same where the flow holds the whole input and room for the whole output. Takes less memory.
 */
SPILL_NODISCARD spill_status sw_inflate_whole(sw_inflater *inflater, sw_flow *flow,
                                              spill_error *err);

/* Whether the input so far ends with a complete member. */
bool sw_inflater_is_between_members(const sw_inflater *inflater);

typedef enum { SW_TEXT_FILE, SW_TEXT_PAGE, SW_NUMBER_PAGE } sw_content;

/* Appends `data` to `out` as one member that stands alone. `*deflater` starts as NULL, and keeps
 * what later calls with the same codec can use again. */
SPILL_NODISCARD spill_status sw_deflate(sw_deflater **deflater, sw_compression compression,
                                        sw_content content, const void *data, size_t size,
                                        spill_bytes *out, spill_error *err);

/* Accepts NULL. */
void sw_deflater_destroy(sw_deflater *deflater);

#endif
