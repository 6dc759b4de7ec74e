/* storage/download.h: reading a remote file. Its ranges come in pieces, which wait in a scratch
 * file, so that fetching far ahead takes no memory. The functions are a storage class's. */
#ifndef SW_STORAGE_DOWNLOAD_H
#define SW_STORAGE_DOWNLOAD_H

#include "storage/storage.h"

spill_status sw_object_open(const char *path, const sw_stamp *stamp, sw_file *out,
                            spill_error *err);
spill_status sw_object_reopen(const sw_file *file, sw_file *out, spill_error *err);
void sw_object_close(sw_file *file);
spill_status sw_object_read(const sw_file *file, uint64_t offset, void *to, size_t capacity,
                            size_t *got, spill_error *err);
spill_status sw_object_read_at(const sw_file *file, uint64_t offset, void *to, size_t size,
                               spill_error *err);
spill_status sw_object_fetch(const sw_file *file, uint64_t offset, uint64_t size, const void *owner,
                             spill_error *err);
void sw_object_release(const sw_file *file, const void *owner);
spill_status sw_object_expect(sw_storage *storage, const char *path, const sw_stamp *stamp,
                              bool from_end, spill_error *err);

/* For a server that gives no ranges. It keeps all of the file until the storage is closed. */
SPILL_NODISCARD spill_status sw_download_whole(sw_storage *storage, const char *path, sw_entry *out,
                                               spill_error *err);

/* Drops the pieces that files share. */
void sw_downloads_close(sw_storage *storage);

#endif
