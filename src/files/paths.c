#include "files/paths.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

sw_path sw_join(const char *folder, const char *name)
{
    sw_path path;
    bool needs_slash = *folder && folder[strlen(folder) - 1] != '/';
    snprintf(path.text, sizeof path.text, "%s%s%s", folder, needs_slash ? "/" : "", name);
    return path;
}

bool sw_has_entry(const char *folder, const char *name)
{
    return access(sw_join(folder, name).text, F_OK) == 0;
}

bool sw_leave_partition(char *path)
{
    char *slash = strrchr(path, '/');
    if (!slash || slash == path || !strchr(slash, '=') ||
        (sw_is_url(path) && slash < sw_after_scheme(path)))
        return false;
    *slash = '\0';
    return true;
}

spill_status sw_make_parents(const char *path, spill_error *err)
{
    if (sw_is_url(path)) /* An object store has no folders to make. */
        return SPILL_OK;
    sw_path above = sw_join("", path);
    for (char *slash = strchr(above.text + 1, '/'); slash && slash[strspn(slash, "/")];
         slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        if (access(above.text, F_OK) != 0 && mkdir(above.text, 0777) != 0 && errno != EEXIST)
            return spill_fail(err, SPILL_IO,
                              "cannot create the folder %s: %s; check the path and its permissions",
                              above.text, strerror(errno));
        *slash = '/';
    }
    return SPILL_OK;
}

spill_status sw_names_add(sw_names *names, sw_arena *arena, const char *name, spill_error *err)
{
    char **added = SW_PUSH(arena, names->items, names->count, err);
    return added && (*added = sw_arena_text(arena, name, strlen(name), err)) ? SPILL_OK
                                                                             : SPILL_NO_MEMORY;
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

void sw_names_sort(sw_names *names)
{
    if (names->count)
        qsort(names->items, names->count, sizeof *names->items, compare_names);
}

bool sw_names_have(const sw_names *names, const char *name)
{
    return names->count &&
           bsearch(&name, names->items, names->count, sizeof *names->items, compare_names);
}

typedef struct {
    sw_arena *arena;
    sw_names *names;
} collector;

static spill_status collect(void *user, const char *name, const sw_entry *entry, spill_error *err)
{
    (void)entry;
    return sw_names_add(((collector *)user)->names, ((collector *)user)->arena, name, err);
}

spill_status sw_read_folder(sw_storage *storage, sw_arena *arena, const char *folder, sw_names *out,
                            spill_error *err)
{
    *out = (sw_names){0};
    SPILL_TRY(sw_list(storage, folder, collect, &(collector){arena, out}, err));
    sw_names_sort(out);
    return SPILL_OK;
}

const char *sw_without_scheme(const char *path)
{
    if (strncmp(path, "file:///", strlen("file:///")) == 0)
        return path + strlen("file://");
    return strncmp(path, "file:/", strlen("file:/")) == 0 && path[strlen("file:/")] != '/'
               ? path + strlen("file:")
               : path;
}
