/* format/arrow/arrow.h: Arrow's C stream interface, in and out. */
#ifndef SW_ARROW_H
#define SW_ARROW_H

#include "column/arena.h"
#include "exec/table.h"

#include <spillway.h>

typedef enum {
    SW_UNNUMBERED,
    SW_NUMBERED,         /* The stream ends with each row's position and its file's name. */
    SW_PLANNED_NUMBERED, /* It lacks them, but the table has them, and so is only for planning. */
} sw_numbering;

/* Borrows the stream, which only the driver calls. A table that was scanned releases it when it is
 * destroyed. */
SPILL_NODISCARD spill_status sw_arrow_open(sw_arena *arena, const char *name,
                                           struct ArrowArrayStream *stream, sw_numbering numbering,
                                           sw_table **out, spill_error *err);

typedef struct {
    char name[64];
} sw_arrow_zone;

/* As the database names it, or by an offset in whole minutes. Accepts NULL. */
sw_arrow_zone sw_arrow_zone_name(const sw_zone *zone);

/* What these three give comes from malloc, and is marked as released after a failure. */

/* Instants are shown in `zone`. */
SPILL_NODISCARD spill_status sw_arrow_schema(const sw_column *columns, size_t count,
                                             const sw_zone *zone, struct ArrowSchema *out,
                                             spill_error *err);
SPILL_NODISCARD spill_status sw_arrow_copy_schema(const struct ArrowSchema *schema,
                                                  struct ArrowSchema *out, spill_error *err);

/* The next few MiB of rows; marked as released at the end. */
SPILL_NODISCARD spill_status sw_arrow_batch(spill_budget *budget, sw_stream *rows,
                                            const sw_column *columns, size_t count,
                                            struct ArrowArray *out, spill_error *err);

#endif
