/* storage/profile.h: credentials, region and endpoint, from AWS's environment variables and profile
 * files. No metadata service is ever asked. */
#ifndef SW_STORAGE_PROFILE_H
#define SW_STORAGE_PROFILE_H

#include "spill/base.h"

#include <limits.h>
#include <stdatomic.h>
#include <time.h>

enum { SW_REGION_BYTES = 64, SW_KEY_BYTES = 256, SW_TOKEN_BYTES = 8192 };

/* What is not set is empty. Without a key, requests are not signed. */
typedef struct {
    char key[SW_KEY_BYTES], secret[SW_KEY_BYTES], token[SW_TOKEN_BYTES];
    char region[SW_REGION_BYTES], endpoint[1024], certificates[PATH_MAX];
    time_t renewal; /* When it should be loaded again; 0 for never. */
} sw_aws_profile;

/* It may run the profile's credential_process, which it ends once `*stop` is set. */
SPILL_NODISCARD spill_status sw_load_profile(const atomic_bool *stop, sw_aws_profile *out,
                                             spill_error *err);

/* Takes what a credential_process printed. It changes the text, which needs a spare byte and
 * SPILL_PADDING more after it. */
bool sw_take_credentials(char *json, size_t size, sw_aws_profile *out);

/* A time such as 2024-01-31T10:00:00.5+01:00, in nanoseconds since 1970; 0 if it is not one. */
int64_t sw_parse_iso_time(const char *text);

#endif
