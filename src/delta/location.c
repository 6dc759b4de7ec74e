#include "delta/location.h"

#include "column/print.h"
#include "delta/actions.h"
#include "files/paths.h"

static bool has_scheme(const char *uri)
{
    size_t length = strspn(uri, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789+-");
    return length && strncmp(uri + length, ":/", 2) == 0;
}

/* Decodes %XX. False for a control character, which writers escape in the names of files. */
static bool decode(char *to, sw_text uri)
{
    for (const char *at = uri.at; at < uri.end; at++, to++) {
        *to = *at;
        if (*at == '%' && uri.end - at > 2 && sw_hex_digit(at[1]) >= 0 &&
            sw_hex_digit(at[2]) >= 0) {
            *to = (char)(sw_hex_digit(at[1]) * 16 + sw_hex_digit(at[2]));
            at += 2;
        }
        if ((unsigned char)*to < ' ' || *to == '\x7F')
            return false;
    }
    *to = '\0';
    return true;
}

spill_status dl_resolve(sw_arena *arena, const dl_source *source, const char *folder, sw_text uri,
                        const char **out, spill_error *err)
{
    if (uri.at == uri.end)
        return dl_fail_damaged(source->root, err, "its log names a file without a path");
    uri.at = sw_without_scheme(uri.at);
    sw_path start = sw_join(*uri.at == '/' || has_scheme(uri.at) ? "" : folder, "");
    char *path = sw_arena_bytes(arena, strlen(start.text) + sw_text_length(uri) + 1, err);
    if (!path)
        return SPILL_NO_MEMORY;
    if (!decode(stpcpy(path, start.text), uri))
        return dl_fail_damaged(source->root, err, "the path %s has a control character",
                               sw_excerpt_of(uri.at, sw_text_length(uri)).text);
    if (strncmp(path, "s3a://", strlen("s3a://")) == 0 ||
        strncmp(path, "s3n://", strlen("s3n://")) == 0)
        memcpy(++path, "s3", strlen("s3"));
    *out = path;
    return SPILL_OK;
}

spill_status dl_check_location(const dl_source *source, const char *path, spill_error *err)
{
    sw_path inside = sw_join(source->root, "");
    bool is_inside = strncmp(path, inside.text, strlen(inside.text)) == 0;
    bool is_readable = source->options.stays_inside ? is_inside && !strstr(path, "/../")
                       : has_scheme(path)           ? is_inside || sw_is_url(path)
                                                    : !sw_is_url(source->root);
    if (is_readable)
        return SPILL_OK;
    return spill_fail(err, SPILL_BAD_DATA,
                      "the log of %s names %s, which cannot be read from there; rewrite the table "
                      "with its files in its own folder, as a deep clone does",
                      source->root, path);
}

spill_status dl_fail_missing(const char *path, spill_error *err)
{
    return spill_fail(err, SPILL_IO,
                      "%s is missing, though the table's log names it; if VACUUM has removed it, "
                      "read a later version, and otherwise restore it",
                      path);
}
