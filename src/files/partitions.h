/* files/partitions.h: the columns that `key=value` folders give their files' rows. */
#ifndef SW_FILES_PARTITIONS_H
#define SW_FILES_PARTITIONS_H

#include "files/listing.h"

typedef struct {
    const sw_listing *listing;
    sw_column *keys;
    size_t count;
} sw_partitions;

/* Types the keys by their values, as text is typed, unless they are declared. */
SPILL_NODISCARD spill_status sw_find_partitions(sw_arena *arena, const sw_listing *listing,
                                                const sw_column *declared, size_t declared_count,
                                                sw_partitions *out, spill_error *err);

/* NULL where the file lies under no such folder. A long string goes in `strings`. */
SPILL_NODISCARD spill_status sw_partition_value(const sw_partitions *partitions, size_t file,
                                                size_t key, sw_arena *strings, sw_value *out,
                                                spill_error *err);

#endif
