#include "storage/url.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool is_https(const char *path)
{
    return strncmp(path, "https://", strlen("https://")) == 0;
}

bool sw_is_s3(const char *path)
{
    return strncmp(path, "s3://", strlen("s3://")) == 0 ||
           strncmp(path, "s3a://", strlen("s3a://")) == 0;
}

bool sw_is_url(const char *path)
{
    return sw_is_s3(path) || is_https(path);
}

const char *sw_after_scheme(const char *url)
{
    return url + strcspn(url, ":") + strlen("://");
}

const char *sw_key_of(const char *url)
{
    const char *slash = strchrnul(sw_after_scheme(url), '/');
    return slash + (*slash == '/');
}

sw_url sw_url_escape(const char *text, bool keeps_slashes)
{
    sw_url escaped;
    char *to = escaped.text;
    for (; *text && to + sizeof "%00" < escaped.text + sizeof escaped.text; text++) {
        unsigned char byte = (unsigned char)*text;
        if ((byte < 128 && isalnum(byte)) || strchr("-._~", byte) || (byte == '/' && keeps_slashes))
            *to++ = *text;
        else
            to += snprintf(to, sizeof "%00", "%%%02X", byte);
    }
    *to = '\0';
    return escaped;
}

void sw_url_unescape(char *text)
{
    char *to = text;
    for (; *text; text++) {
        if (*text == '%' && isxdigit((unsigned char)text[1]) && isxdigit((unsigned char)text[2])) {
            *to++ = (char)strtol((char[]){text[1], text[2], '\0'}, NULL, 16);
            text += 2;
        } else {
            *to++ = (char)(*text == '+' ? ' ' : *text);
        }
    }
    *to = '\0';
}

sw_url sw_without_secrets(const char *path)
{
    sw_url shown;
    if (!is_https(path)) {
        snprintf(shown.text, sizeof shown.text, "%s", path);
        return shown;
    }
    const char *host = sw_after_scheme(path), *user_end = memrchr(host, '@', strcspn(host, "/?#"));
    host = user_end ? user_end + 1 : host;
    snprintf(shown.text, sizeof shown.text, "https://%.*s", (int)strcspn(host, "?#"), host);
    return shown;
}
