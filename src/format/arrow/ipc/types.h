/* format/arrow/ipc/types.h: a type in a message, as a format string of the C interface, and back.
 */
#ifndef SW_IPC_TYPES_H
#define SW_IPC_TYPES_H

#include "column/arena.h"
#include "format/arrow/ipc/wide_flatbuffer.h"

#include <spillway.h>

enum { IPC_TYPE_INT = 2 };

/* Sets the schema's format, and any flag that the type holds. Its children must be counted. An
 * unknown type gets a format that `ar_parse_field` refuses. */
SPILL_NODISCARD spill_status ipc_read_type(fb_reader *reader, unsigned id, size_t table,
                                           sw_arena *arena, struct ArrowSchema *schema,
                                           spill_error *err);

/* Puts the type's table, and returns its id. */
unsigned ipc_put_type(fb_builder *builder, size_t link, const struct ArrowSchema *schema);

#endif
