/* format/arrow/ipc/schema.h: a schema in a message, as one of the C interface, and back. */
#ifndef SW_IPC_SCHEMA_H
#define SW_IPC_SCHEMA_H

#include "format/arrow/field.h"
#include "format/arrow/ipc/reader.h"
#include "format/arrow/ipc/wide_flatbuffer.h"

/* A dictionary-encoded field. Several may have one id. */
typedef struct {
    uint64_t id;
    size_t index;  /* Among the schema's encodings. */
    size_t column; /* That it is, or is a part of. */
    const ar_field *values;
} ipc_encoding;

typedef struct {
    size_t count;
    sw_column *columns;
    ar_field *stored;
    ar_field *plain; /* The same without dictionaries and runs, as slices have them. */
    ipc_encoding **encodings;
    size_t encoding_count;
} ipc_schema;

static inline const ipc_encoding *ipc_encoding_of(const ar_field *field)
{
    SW_ASSERT(field->layout == AR_DICTIONARY);
    return field->schema->private_data;
}

/* All of it goes in the arena. */
SPILL_NODISCARD spill_status ipc_read_schema(ipc_reader *reader, fb_reader *metadata, size_t table,
                                             sw_arena *arena, ipc_schema *out);

/* Whether the batches of one can be read with the other. */
bool ipc_schemas_equal(const ipc_schema *a, const ipc_schema *b);

/* The schema is a struct of the columns, and has no dictionaries. */
void ipc_put_schema(fb_builder *builder, size_t link, const struct ArrowSchema *schema);

#endif
