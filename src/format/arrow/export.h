/* format/arrow/export.h: blocks as Arrow batches inside the budget, for files. */
#ifndef SW_ARROW_EXPORT_H
#define SW_ARROW_EXPORT_H

#include "format/arrow/builder.h"
#include "format/arrow/field.h"

/* One thread at a time uses it, and it must stay where it is. */
typedef struct {
    const sw_column *columns;
    size_t count;
    struct ArrowSchema schema;
    ar_field *fields; /* Of the nested and carried columns. The others have no `schema`. */
    sw_arena arena, strings;
    ar_allocator memory;
    spill_error memory_error; /* Since a batch grows over several calls. */
} ar_exporter;

/* Borrows the columns. Close it even after a failure. */
SPILL_NODISCARD spill_status ar_exporter_open(ar_exporter *exporter, spill_budget *budget,
                                              const sw_column *columns, size_t count,
                                              spill_error *err);
void ar_exporter_close(ar_exporter *exporter);

/* Adds rows to a batch, which starts as released. `bytes` is the size of all its blocks, this one
 * included. The caller releases the batch, even after a failure. */
SPILL_NODISCARD spill_status ar_export_block(ar_exporter *exporter, const spill_block *block,
                                             size_t bytes, struct ArrowArray *batch,
                                             spill_error *err);

/* As `sw_arrow_schema`. Instants keep their input's zone, or else are shown in the query's. */
SPILL_NODISCARD spill_status ar_file_schema(spill_budget *budget, const sw_column *columns,
                                            size_t count, struct ArrowSchema *out,
                                            spill_error *err);

#endif
