/* The extensions of a query, and the libraries that they come from. */
#include "api/query.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

static bool is_known(const spillway_query *query, const spillway_extension *functions)
{
    for (size_t i = 0; i < query->extension_count; i++)
        if (query->extensions[i].functions == functions)
            return true;
    return false;
}

static spill_status append(spillway_query *query, sw_extension extension, const char *origin)
{
    int version = extension.functions ? extension.functions->version : 0;
    if (version < 1 || version > SPILLWAY_EXTENSION_VERSION)
        return spill_fail(&query->error, SPILL_BAD_CALL,
                          "%s is for version %d of the extension interface, and this Spillway has "
                          "%d; build it with this release's spillway.h",
                          origin, version, SPILLWAY_EXTENSION_VERSION);
    sw_extension *grown = realloc(query->extensions, (query->extension_count + 1) * sizeof *grown);
    if (!grown)
        return spill_fail_system_memory(&query->error);
    query->extensions = grown;
    grown[query->extension_count++] = extension;
    return SPILL_OK;
}

/* Takes the library over, even on failure. Adding one twice changes nothing. */
static spill_status add(spillway_query *query, sw_extension extension, const char *origin)
{
    bool is_new = !is_known(query, extension.functions);
    spill_status status = is_new ? append(query, extension, origin) : SPILL_OK;
    if (extension.library && (!is_new || status != SPILL_OK))
        dlclose(extension.library);
    return status;
}

/* A bare name means a file in the working folder, as for every other option. */
spill_status sw_load_extension(spillway_query *query, const char *path)
{
    char located[PATH_MAX + 2];
    snprintf(located, sizeof located, "%s%s", strchr(path, '/') ? "" : "./", path);
    void *library = dlopen(located, RTLD_NOW | RTLD_LOCAL);
    if (!library)
        return spill_fail(&query->error, SPILL_BAD_CALL,
                          "--load: %s; name a library that was built with cc -shared -fPIC",
                          dlerror());
    const spillway_extension *(*describe)(void) = dlsym(library, "spillway_describe_extension");
    if (describe)
        return add(query, (sw_extension){describe(), library}, path);
    dlclose(library);
    return spill_fail(&query->error, SPILL_BAD_CALL,
                      "--load: %s has no function spillway_describe_extension; define it as "
                      "spillway.h declares it",
                      path);
}

spillway_status spillway_query_add_extension(spillway_query *query,
                                             const spillway_extension *extension)
{
    spill_status status = sw_check_idle(query);
    if (status == SPILL_OK)
        status = add(query, (sw_extension){extension, NULL}, "the extension");
    return sw_conclude(query, status);
}

void sw_unload_extensions(spillway_query *query)
{
    for (size_t i = 0; i < query->extension_count; i++)
        if (query->extensions[i].library)
            dlclose(query->extensions[i].library);
    free(query->extensions);
}
