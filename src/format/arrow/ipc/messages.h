/* format/arrow/ipc/messages.h: the messages of a file or a stream, one after another.
 * A file's are found by its footer, with all the dictionaries first. */
#ifndef SW_IPC_MESSAGES_H
#define SW_IPC_MESSAGES_H

#include "format/arrow/ipc/reader.h"
#include "format/arrow/ipc/wide_flatbuffer.h"

typedef struct {
    unsigned kind; /* 0 after the last. */
    unsigned version;
    fb_reader metadata;
    size_t header; /* The table of its kind. */
    ipc_extent body;
} ipc_message;

typedef struct {
    ipc_reader reader;
    sw_file file;
    bool is_pipe; /* Otherwise `whole` has the bytes. */
    ipc_extent whole;
    uint64_t position; /* Of the next message. */

    bool has_footer;
    fb_structs dictionaries, batches; /* Those of the footer that are still to come. */
    ipc_message schema;               /* Its metadata is the footer, if there is one. */

    sw_arena arena;         /* Lasts as long as the file. */
    sw_arena message_arena; /* Lasts until the next message. */
} ipc_file;

/* Reads as far as the schema. Close it even after a failure. */
SPILL_NODISCARD spill_status ipc_file_open(spill_budget *budget, const sw_read_options *options,
                                           size_t index, ipc_file **out, spill_error *err);

/* Accepts NULL. */
void ipc_file_close(ipc_file *file);

/* The message before it is then gone. */
SPILL_NODISCARD spill_status ipc_next_message(ipc_file *file, ipc_message *out);

#endif
