/* storage/curl.h: libcurl, loaded when a URL is first used. With its TLS and its other libraries it
 * would cost every local job several MiB of the cap, and several milliseconds. */
#ifndef SW_STORAGE_CURL_H
#define SW_STORAGE_CURL_H

#include "spill/base.h"

#define CURL_DISABLE_TYPECHECK
#include <curl/curl.h>

// clang-format off
#define SW_CURL_FUNCTIONS(X) \
    X(global_init) X(getdate) X(slist_append) X(slist_free_all) \
    X(easy_init) X(easy_setopt) X(easy_getinfo) X(easy_header) X(easy_strerror) X(easy_cleanup) \
    X(multi_init) X(multi_setopt) X(multi_add_handle) X(multi_remove_handle) X(multi_perform) \
    X(multi_poll) X(multi_wakeup) X(multi_info_read) X(multi_cleanup)
// clang-format on

#define SW_CURL_MEMBER(name) __typeof__(curl_##name) *(name);
typedef struct {
    SW_CURL_FUNCTIONS(SW_CURL_MEMBER)
} sw_curl_functions;

/* Set once `sw_load_curl` has succeeded. */
extern sw_curl_functions sw_curl;

SPILL_NODISCARD spill_status sw_load_curl(spill_error *err);

#endif
