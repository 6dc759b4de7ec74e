/* storage/signature.h: where a request to S3 goes, and its signature, which is AWS's version 4.
 * libcurl 7.88 has one of its own, but signs a key with `=` in it wrongly. */
#ifndef SW_STORAGE_SIGNATURE_H
#define SW_STORAGE_SIGNATURE_H

#include "storage/profile.h"
#include "storage/url.h"

typedef struct {
    const char *method, *path;
    const char *query; /* Escaped, and in order of name. Each name has its `=`. */
    const char *mark;  /* The object's `x-amz-meta-spillway`, or empty. */
    const char *region;
    time_t now;
} sw_s3_call;

typedef struct {
    char url[3 * SW_LONGEST_URL];
    char headers[SW_TOKEN_BYTES + 2048]; /* Each line ends with a line feed. */
} sw_signed_call;

SPILL_NODISCARD spill_status sw_sign(const sw_aws_profile *profile, const sw_s3_call *call,
                                     sw_signed_call *out, spill_error *err);

#endif
