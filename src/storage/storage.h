/* storage/storage.h: bytes by their path, on the local disk or behind a URL. It lists folders and
 * reads ranges of files; storage/upload.h and files/output.h create and commit them.
 *
 * Only the driver may call the functions that take a storage, apart from `sw_file_open_path` and
 * `sw_expect_file`. Any threads may read one file at once. */
#ifndef SW_STORAGE_STORAGE_H
#define SW_STORAGE_STORAGE_H

#include "column/arena.h"
#include "spill/buffer.h"
#include "spill/scratch.h"
#include "storage/url.h"

#include <pthread.h>

enum { SW_EXPECTED_FILES = 24 };

/* One serves a statement. Set the members that are known, and zero the rest. */
typedef struct sw_storage {
    spill_budget *budget;
    spill_scratch_space *scratch; /* Remote bytes wait there, on their way in or out. */
    spill_faults *faults;
    const atomic_bool *cancelled; /* May be NULL. */
    bool (*on_stall)(void *user); /* Called while a pipe or a server is silent. May be NULL. */
    void *user;

    /* While it is set, this listing answers for the paths that it covers. */
    const struct sw_key_list *held_keys;

    /* For URLs. */
    struct sw_client *client; /* NULL until one is used. */
    pthread_mutex_t lock;     /* Zeroed, it is unlocked. */
    struct sw_piece *shared_pieces;
    struct sw_upload *unsettled;
    struct sw_request *expected_stats[SW_EXPECTED_FILES];
    size_t expected_count; /* So far. */
} sw_storage;

/* Its files must be closed. */
void sw_storage_close(sw_storage *storage);

enum { SW_TAG_BYTES = 128 };

/* Tells a file from any other that has had its path. Each member may be 0 or NULL if it is not
 * known, but a URL needs its size. */
typedef struct {
    uint64_t size;
    uint64_t identity;   /* On the local disk. */
    const char *tag;     /* Behind a URL: its ETag. */
    const char *address; /* If the path leaves out the secrets of a URL, all of it. */
} sw_stamp;

typedef struct {
    enum {
        SW_MISSING,
        SW_FILE,
        SW_FOLDER,
        SW_PIPE,
        SW_DEVICE
    } kind; /* Of a link, that of its target. */
    bool is_link;
    uint64_t size, identity, device, inode;
    int64_t modified; /* In nanoseconds since 1970. */
    char tag[SW_TAG_BYTES];
} sw_entry;

SPILL_NODISCARD spill_status sw_stat(sw_storage *storage, const char *path, sw_entry *out,
                                     spill_error *err);

/* Says that `sw_stat` will soon be called, so that up to SW_EXPECTED_FILES URLs are asked for side
 * by side. */
SPILL_NODISCARD spill_status sw_expect_stat(sw_storage *storage, const char *path,
                                            spill_error *err);

/* The tag goes in the arena. */
SPILL_NODISCARD spill_status sw_stamp_of(sw_arena *arena, const sw_entry *entry, sw_stamp *out,
                                         spill_error *err);

/* Whether anything has that name in the folder, as far as this user can see. */
SPILL_NODISCARD spill_status sw_holds(sw_storage *storage, const char *folder, const char *name,
                                      bool *out, spill_error *err);

/* Visits each name in a folder, in no order, and holds none of them. `entry` is NULL where only
 * `sw_stat` could tell it, as on the local disk. */
typedef spill_status sw_name_visitor(void *user, const char *name, const sw_entry *entry,
                                     spill_error *err);
SPILL_NODISCARD spill_status sw_list(sw_storage *storage, const char *folder,
                                     sw_name_visitor *visit, void *user, spill_error *err);

/* Zeroed, it is closed. */
typedef struct {
    const struct sw_storage_class *class;
    sw_storage *storage;
    const char *name; /* For messages. */
    bool seekable, is_remote;
    uint64_t start, size; /* Of a seekable file: where reading begins, and where it ends. */
    union {               /* Its class's own. */
        int descriptor;
        struct sw_object *object;
    };
} sw_file;

/* `-` is standard input. It borrows the path, and fails if the file is not the one that `stamp`,
 * which may be NULL, describes. After a failure the file is closed. */
SPILL_NODISCARD spill_status sw_file_open_path(sw_storage *storage, const char *path,
                                               const sw_stamp *stamp, sw_file *out,
                                               spill_error *err);

/* The same bytes again, whatever has become of the path. */
SPILL_NODISCARD spill_status sw_file_reopen(const sw_file *file, sw_file *out, spill_error *err);
void sw_file_close(sw_file *file);

/* For reading from start to end, which a remote file then does ahead. It reads at least one byte,
 * unless the file has ended. `offset` counts only in a seekable file. */
SPILL_NODISCARD spill_status sw_file_read(const sw_file *file, uint64_t offset, void *to,
                                          size_t capacity, size_t *got, spill_error *err);

/* Reads exactly this range of a seekable file. */
SPILL_NODISCARD spill_status sw_file_read_at(const sw_file *file, uint64_t offset, void *to,
                                             size_t size, spill_error *err);

/* Has a remote file begin to fetch a range, and keep it until it is closed or `owner` releases all
 * of its own. Neither does anything for a local file. */
SPILL_NODISCARD spill_status sw_file_fetch(const sw_file *file, uint64_t offset, uint64_t size,
                                           const void *owner, spill_error *err);
void sw_file_release(const sw_file *file, const void *owner);

/* Says that a file will soon be opened, and its start or its end read. Up to SW_EXPECTED_FILES
 * remote ones are then fetched side by side. */
SPILL_NODISCARD spill_status sw_expect_file(sw_storage *storage, const char *path,
                                            const sw_stamp *stamp, bool from_end, spill_error *err);

/* How many bytes it is worth fetching before they are read. */
uint64_t sw_bytes_ahead(const sw_storage *storage);

/* All of a small file. The caller releases the buffer, even after a failure. */
SPILL_NODISCARD spill_status sw_read_whole(sw_storage *storage, const char *path,
                                           const sw_stamp *stamp, spill_bytes *out,
                                           spill_error *err);

/* Differs once a file has been written to. 0 for a pipe, and for a remote file, whose reads then
 * fail. */
uint64_t sw_file_version(const sw_file *file);

/* These are only for the local disk. They differ for a file that has taken another's name. The
 * second takes a folder's descriptor, and an empty `path` means that itself. */
uint64_t sw_identity_of_open(const sw_file *file);
uint64_t sw_file_identity(int folder, const char *path);

/* `error` is an errno value, or for the second -1 if the file ended too soon. */
spill_status sw_fail_open(const char *path, int error, spill_error *err);
spill_status sw_fail_read(const char *name, int error, spill_error *err);
spill_status sw_fail_replaced(const char *path, spill_error *err);
spill_status sw_fail_changed(const char *name, spill_error *err);

#endif
