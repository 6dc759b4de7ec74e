/* format/arrow/ipc/spec.h: the numbers of Arrow's Message.fbs, Schema.fbs and File.fbs.
 *
 * A *stream* is a schema message, then dictionary batches and record batches, then an end marker.
 * A message is a prefix, a flatbuffer of metadata, and a body that holds the arrays' buffers.
 * A *file* is the magic, a stream, a footer that lists its messages, the footer's size, and the
 * magic again. */
#ifndef SW_IPC_SPEC_H
#define SW_IPC_SPEC_H

#include <stdint.h>

#define IPC_MAGIC "ARROW1"
#define IPC_CONTINUATION UINT32_MAX
#define IPC_STORED_PLAIN UINT64_MAX /* In place of a compressed buffer's size. */

enum { IPC_MAGIC_BYTES = 6, IPC_ALIGNMENT = 8, IPC_V4 = 3, IPC_V5 = 4 };
enum { IPC_SCHEMA_MESSAGE = 1, IPC_DICTIONARY_MESSAGE, IPC_BATCH_MESSAGE };
enum { IPC_LZ4, IPC_ZSTD };

/* The fields of each table, in order. */
enum { MESSAGE_VERSION, MESSAGE_KIND, MESSAGE_HEADER, MESSAGE_BODY_SIZE };
enum { FOOTER_VERSION, FOOTER_SCHEMA, FOOTER_DICTIONARIES, FOOTER_BATCHES };
enum { SCHEMA_IS_BIG_ENDIAN, SCHEMA_FIELDS };
enum {
    FIELD_NAME,
    FIELD_NULLABLE,
    FIELD_TYPE_ID,
    FIELD_TYPE,
    FIELD_ENCODING,
    FIELD_CHILDREN,
    FIELD_METADATA
};
enum { PAIR_KEY, PAIR_VALUE };
enum { ENCODING_ID, ENCODING_INDEX_TYPE, ENCODING_IS_ORDERED };
enum { BATCH_LENGTH, BATCH_NODES, BATCH_BUFFERS, BATCH_COMPRESSION, BATCH_VIEW_BUFFERS };
enum { DICTIONARY_ID, DICTIONARY_BATCH, DICTIONARY_IS_DELTA };
enum { COMPRESSION_CODEC, COMPRESSION_METHOD };

/* With a size of 0, it is the end marker. */
typedef struct {
    uint32_t continuation, metadata_size;
} ipc_prefix;

/* A batch has one for each array, parents first. */
typedef struct {
    uint64_t length, null_count;
} ipc_node;

/* Where a buffer lies in the body. */
typedef struct {
    uint64_t offset, size;
} ipc_buffer;

/* Where a message lies in the file. The size of its metadata includes the prefix. */
typedef struct {
    uint64_t offset;
    uint32_t metadata_size, padding;
    uint64_t body_size;
} ipc_block;

#endif
