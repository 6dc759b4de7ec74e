/* files/formats.h: which format a name stands for. */
#ifndef SW_FILES_FORMATS_H
#define SW_FILES_FORMATS_H

#include "format/format.h"

/* What a path's ending says. Zeroed, it is nothing. */
typedef struct {
    sw_format_id format;
    sw_compression compression;
    const char *foreign; /* The name of a format that is not supported. */
} sw_ending;

sw_ending sw_ending_of(const char *path);

/* As in 000000_0, or 000001_0_copy_1.gz. */
bool sw_is_hive_name(const char *name);

const sw_format *sw_format_of(sw_format_id id);

#endif
