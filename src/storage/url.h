/* storage/url.h: the parts of a URL, and its escapes. */
#ifndef SW_STORAGE_URL_H
#define SW_STORAGE_URL_H

#include "spill/base.h"

enum { SW_LONGEST_KEY = 1024, SW_LONGEST_BUCKET = 255, SW_LONGEST_URL = 8192 };

/* `s3://`, `s3a://` or `https://`. */
bool sw_is_url(const char *path);
bool sw_is_s3(const char *path);

/* What follows the scheme. For S3 that is the bucket, a slash and the key, which has no escapes. */
const char *sw_after_scheme(const char *url);
const char *sw_key_of(const char *url);

typedef struct {
    char text[SW_LONGEST_URL];
} sw_url;

/* Escapes all but letters, digits and `-._~`, as a signature needs. */
sw_url sw_url_escape(const char *text, bool keeps_slashes);

/* In place. A plus is a space, as in S3's listings. */
void sw_url_unescape(char *text);

/* For messages and plans: an https URL without its password and its query, where a signature may
 * be. Any other path stays as it is. */
sw_url sw_without_secrets(const char *path);

#endif
