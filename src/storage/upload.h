/* storage/upload.h: writing an object to S3, as a multipart upload. Nobody sees it until it is
 * completed, and then it is whole. Its parts wait in a scratch file. Only the driver may use it. */
#ifndef SW_STORAGE_UPLOAD_H
#define SW_STORAGE_UPLOAD_H

#include "storage/request.h"

typedef struct sw_upload sw_upload;

SPILL_NODISCARD spill_status sw_upload_open(sw_storage *storage, const char *path, sw_upload **out,
                                            spill_error *err);

/* Aborts it, unless it was completed. Accepts NULL. */
void sw_upload_close(sw_upload *upload);

const char *sw_upload_path(const sw_upload *upload);

/* Waits until the store has agreed to take it. */
SPILL_NODISCARD spill_status sw_upload_confirm(sw_upload *upload, spill_error *err);

SPILL_NODISCARD spill_status sw_upload_write(sw_upload *upload, const void *data, size_t size,
                                             spill_error *err);

/* Ends the writing. The last parts of many uploads are sent side by side, so it may not wait for
 * its own, and may report another's failure. */
SPILL_NODISCARD spill_status sw_upload_end(sw_upload *upload, spill_error *err);

/* Waits until the store has all of each upload that has ended. */
SPILL_NODISCARD spill_status sw_settle_uploads(sw_storage *storage, spill_error *err);

/* Begin and end the completion of a settled upload. `*is_taken` says that it failed because it may
 * not replace the object that is there. */
SPILL_NODISCARD spill_status sw_upload_start_completing(sw_upload *upload, bool replaces,
                                                        spill_error *err);
SPILL_NODISCARD spill_status sw_upload_complete(sw_upload *upload, bool *is_taken,
                                                spill_error *err);

#endif
