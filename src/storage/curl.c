#include "storage/curl.h"

#include <dlfcn.h>
#include <pthread.h>

sw_curl_functions sw_curl;
static spill_error failure;

static void *find(void *library, const char *name)
{
    void *function = dlsym(library, name);
    if (!function)
        spill_error_set(&failure, "it lacks %s", name);
    return function;
}

static void load(void)
{
    void *library = dlopen("libcurl.so.4", RTLD_NOW | RTLD_LOCAL);
    if (!library) {
        spill_error_set(&failure, "%s", dlerror());
        return;
    }
#define FIND(name) *(void **)&sw_curl.name = find(library, "curl_" #name);
    SW_CURL_FUNCTIONS(FIND)
    if (!*failure.message && sw_curl.global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK)
        spill_error_set(&failure, "it does not start");
}

spill_status sw_load_curl(spill_error *err)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    if (!*failure.message)
        return SPILL_OK;
    return spill_fail(err, SPILL_IO, "a URL needs libcurl 7.85 or later, but %s; install libcurl4",
                      failure.message);
}
