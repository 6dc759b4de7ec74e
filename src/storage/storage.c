#include "storage/class.h"
#include "storage/download.h"
#include "storage/request.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>

#define MOST_BYTES_AHEAD (128 * SPILL_MIB)
enum { LIMIT_PARTS = 8 }; /* Of a limit on the disk, they take one part in so many. */

static const sw_storage_class *class_of(const char *path)
{
    return sw_is_url(path) ? &sw_remote_storage : &sw_local_storage;
}

void sw_storage_close(sw_storage *storage)
{
    for (size_t i = 0; i < SW_EXPECTED_FILES; i++)
        sw_request_destroy(storage->expected_stats[i]);
    sw_downloads_close(storage);
    sw_client_destroy(storage->client);
    *storage = (sw_storage){0};
}

spill_status sw_stat(sw_storage *storage, const char *path, sw_entry *out, spill_error *err)
{
    *out = (sw_entry){0};
    return class_of(path)->stat(storage, path, out, err);
}

spill_status sw_stamp_of(sw_arena *arena, const sw_entry *entry, sw_stamp *out, spill_error *err)
{
    *out = (sw_stamp){.size = entry->size, .identity = entry->identity};
    return !*entry->tag || (out->tag = sw_arena_text(arena, entry->tag, strlen(entry->tag), err))
               ? SPILL_OK
               : SPILL_NO_MEMORY;
}

spill_status sw_holds(sw_storage *storage, const char *folder, const char *name, bool *out,
                      spill_error *err)
{
    char path[PATH_MAX + NAME_MAX + 2];
    snprintf(path, sizeof path, "%s%s%s", folder,
             *folder && folder[strlen(folder) - 1] != '/' ? "/" : "", name);
    *out = false;
    return class_of(path)->holds(storage, path, out, err);
}

spill_status sw_list(sw_storage *storage, const char *folder, sw_name_visitor *visit, void *user,
                     spill_error *err)
{
    return class_of(folder)->list(storage, folder, visit, user, err);
}

static spill_status closed_on_failure(sw_file *file, spill_status status)
{
    if (status != SPILL_OK)
        *file = (sw_file){.name = file->name};
    return status;
}

spill_status sw_file_open_path(sw_storage *storage, const char *path, const sw_stamp *stamp,
                               sw_file *out, spill_error *err)
{
    *out = (sw_file){.class = class_of(path),
                     .storage = storage,
                     .name = strcmp(path, "-") == 0 ? "stdin" : path};
    return closed_on_failure(out, out->class->open(path, stamp, out, err));
}

spill_status sw_file_reopen(const sw_file *file, sw_file *out, spill_error *err)
{
    *out = *file;
    return closed_on_failure(out, file->class->reopen(file, out, err));
}

void sw_file_close(sw_file *file)
{
    if (file->class)
        file->class->close(file);
    file->class = NULL;
}

spill_status sw_file_read(const sw_file *file, uint64_t offset, void *to, size_t capacity,
                          size_t *got, spill_error *err)
{
    return file->class->read(file, offset, to,
                             spill_fault_transfer(file->storage->faults, capacity), got, err);
}

spill_status sw_file_read_at(const sw_file *file, uint64_t offset, void *to, size_t size,
                             spill_error *err)
{
    SW_ASSERT(file->seekable);
    return file->class->read_at(file, offset, to, size, err);
}

spill_status sw_file_fetch(const sw_file *file, uint64_t offset, uint64_t size, const void *owner,
                           spill_error *err)
{
    return file->class->fetch ? file->class->fetch(file, offset, size, owner, err) : SPILL_OK;
}

void sw_file_release(const sw_file *file, const void *owner)
{
    if (file->class && file->class->release)
        file->class->release(file, owner);
}

spill_status sw_expect_file(sw_storage *storage, const char *path, const sw_stamp *stamp,
                            bool from_end, spill_error *err)
{
    const sw_storage_class *class = class_of(path);
    return class->expect && stamp ? class->expect(storage, path, stamp, from_end, err) : SPILL_OK;
}

uint64_t sw_bytes_ahead(const sw_storage *storage)
{
    uint64_t limit = storage->scratch ? storage->scratch->limit : 0;
    return limit ? spill_min(limit / LIMIT_PARTS, MOST_BYTES_AHEAD) : MOST_BYTES_AHEAD;
}

spill_status sw_read_whole(sw_storage *storage, const char *path, const sw_stamp *stamp,
                           spill_bytes *out, spill_error *err)
{
    sw_file file;
    SPILL_TRY(sw_file_open_path(storage, path, stamp, &file, err));
    spill_status status = SPILL_OK;
    for (size_t got = 1, step = file.size + 1, read = 0; got && status == SPILL_OK; read += got) {
        size_t room = spill_max(step - spill_min(step, read), SPILL_KIB);
        char *to = spill_bytes_room(out, room, err);
        got = 0;
        status = to ? sw_file_read(&file, file.start + read, to, room, &got, err) : SPILL_NO_MEMORY;
        out->size += got;
    }
    sw_file_close(&file);
    return status;
}

spill_status sw_fail_open(const char *path, int error, spill_error *err)
{
    return spill_fail(err, SPILL_IO, "cannot open %s: %s; check the path and its permissions", path,
                      strerror(error));
}

spill_status sw_fail_read(const char *name, int error, spill_error *err)
{
    if (error > 0)
        return spill_fail(err, SPILL_IO, "cannot read %s: %s", name, strerror(error));
    return spill_fail(err, SPILL_IO,
                      "%s became shorter while it was read; run again once nothing writes to it",
                      name);
}

spill_status sw_fail_replaced(const char *path, spill_error *err)
{
    return spill_fail(err, SPILL_IO,
                      "%s was replaced or removed while its table was read; run again", path);
}

spill_status sw_fail_changed(const char *name, spill_error *err)
{
    return spill_fail(err, SPILL_IO,
                      "%s changed while it was read; run again once nothing writes to it", name);
}
