/* storage/class.h: what each kind of storage provides. The members are storage.h's functions. */
#ifndef SW_STORAGE_CLASS_H
#define SW_STORAGE_CLASS_H

#include "storage/storage.h"

typedef struct sw_storage_class {
    spill_status (*stat)(sw_storage *storage, const char *path, sw_entry *out, spill_error *err);
    spill_status (*holds)(sw_storage *storage, const char *path, bool *out, spill_error *err);
    spill_status (*list)(sw_storage *storage, const char *folder, sw_name_visitor *visit,
                         void *user, spill_error *err);

    /* These two find all of `out` set but what is their own to find. */
    spill_status (*open)(const char *path, const sw_stamp *stamp, sw_file *out, spill_error *err);
    spill_status (*reopen)(const sw_file *file, sw_file *out, spill_error *err);
    void (*close)(sw_file *file);
    spill_status (*read)(const sw_file *file, uint64_t offset, void *to, size_t capacity,
                         size_t *got, spill_error *err);
    spill_status (*read_at)(const sw_file *file, uint64_t offset, void *to, size_t size,
                            spill_error *err);

    /* These may be NULL. */
    spill_status (*fetch)(const sw_file *file, uint64_t offset, uint64_t size, const void *owner,
                          spill_error *err);
    void (*release)(const sw_file *file, const void *owner);
    spill_status (*expect)(sw_storage *storage, const char *path, const sw_stamp *stamp,
                           bool from_end, spill_error *err);
} sw_storage_class;

extern const sw_storage_class sw_local_storage, sw_remote_storage;

#endif
