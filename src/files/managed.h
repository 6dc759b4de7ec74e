/* files/managed.h: tables whose files alone do not tell their rows, so they are neither listed as
 * plain folders nor written to. Of their logs, delta/ reads Delta Lake's. */
#ifndef SW_FILES_MANAGED_H
#define SW_FILES_MANAGED_H

#include "spill/base.h"
#include "storage/storage.h"

/* Whether it is a folder of a Hive ACID table, which may delete rows of the files beside it. */
bool sw_is_acid_name(const char *name);

/* Fails if the folder is a Delta Lake, Hudi, Iceberg or Hive ACID table. */
SPILL_NODISCARD spill_status sw_refuse_managed(sw_storage *storage, const char *folder,
                                               spill_error *err);

/* Fails if an output's path is a Delta Lake table, or lies anywhere in one. */
SPILL_NODISCARD spill_status sw_refuse_delta_output(sw_storage *storage, const char *path,
                                                    spill_error *err);

#endif
