/* sql/suggest.h: the known name that is nearest to an unknown one. */
#ifndef SW_SQL_SUGGEST_H
#define SW_SQL_SUGGEST_H

#include <stddef.h>

/* Start with only `wanted` set. */
typedef struct {
    const char *wanted;
    const char *best; /* NULL while no name has been near enough. */
    size_t distance;
} sw_suggestion;

void sw_consider(sw_suggestion *suggestion, const char *name);

#endif
