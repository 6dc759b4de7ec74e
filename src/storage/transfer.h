/* storage/transfer.h: one attempt at a request, over libcurl. Only the client's thread uses it. */
#ifndef SW_STORAGE_TRANSFER_H
#define SW_STORAGE_TRANSFER_H

#include "storage/curl.h"
#include "storage/profile.h"
#include "storage/request.h"
#include "storage/url.h"

/* What attempts share. Start with it zeroed. */
typedef struct {

    sw_aws_profile profile;
    bool has_profile;
    struct {
        char bucket[SW_LONGEST_BUCKET + 1], region[SW_REGION_BYTES];
    } moved[8]; /* Buckets that are not in the profile's region. */
    size_t moved_count;
} sw_transfer_settings;

typedef struct sw_transfer sw_transfer;

/* Adds it to `multi`, with the request as its private pointer. If it cannot, it sets the request's
 * status and cause. */
bool sw_transfer_begin(sw_transfer_settings *shared, CURLM *multi, sw_request *request);

/* Whether the server has been silent for too long. */
bool sw_transfer_has_stalled(const sw_request *request);

typedef enum {
    SW_FINAL,
    SW_TRY_AGAIN,
    SW_TRY_AGAIN_LESS /* The attempt was slow, or another is not likely to do better. */
} sw_outcome;

/* Sets the request's answer, status and cause. */
sw_outcome sw_transfer_end(sw_transfer_settings *shared, CURLM *multi, sw_request *request,
                           CURLcode result);

#endif
