#include "storage/xml.h"

#include "storage/url.h"

#include <expat.h>
#include <limits.h>
#include <string.h>

typedef struct {
    const char *root; /* NULL once it has been met. */
    sw_xml_visitor *visit;
    void *user;
    char text[SW_LONGEST_URL];
    size_t length;
    spill_status status;
    spill_error *err;
} reader;

static void begin_element(void *user, const char *name, const char **attributes)
{
    (void)attributes;
    reader *r = user;
    if (r->root && strcmp(name, r->root) != 0)
        r->status = SPILL_BAD_DATA;
    r->root = NULL;
    r->length = 0;
}

static void add_text(void *user, const char *text, int length)
{
    reader *r = user;
    if (r->length + (size_t)length < sizeof r->text)
        memcpy(r->text + r->length, text, (size_t)length);
    r->length += (size_t)length;
}

static void end_element(void *user, const char *name)
{
    reader *r = user;
    r->text[r->length < sizeof r->text ? r->length : 0] = '\0';
    if (r->status == SPILL_OK)
        r->status = r->visit(r->user, name, r->text, r->err);
    r->length = 0;
}

spill_status sw_read_xml(const spill_bytes *xml, const char *root, sw_xml_visitor *visit,
                         void *user, spill_error *err)
{
    /* A slow answer is kept alive with blanks, which may come before its declaration. */
    const char *start = xml->size ? memchr(xml->buffer->data, '<', xml->size) : NULL;
    if (!start || xml->size > INT_MAX)
        return SPILL_BAD_DATA;
    XML_Parser parser = XML_ParserCreate(NULL);
    if (!parser)
        return spill_fail_system_memory(err);
    reader r = {.root = root, .visit = visit, .user = user, .err = err};
    XML_SetUserData(parser, &r);
    XML_SetElementHandler(parser, begin_element, end_element);
    XML_SetCharacterDataHandler(parser, add_text);
    bool is_valid = XML_Parse(parser, start, (int)(xml->buffer->data + xml->size - start), true) ==
                    XML_STATUS_OK;
    XML_ParserFree(parser);
    return r.status == SPILL_OK && !is_valid ? SPILL_BAD_DATA : r.status;
}

typedef struct {
    const char *name;
    char *out;
    size_t capacity;
} search;

static spill_status keep_match(void *user, const char *name, char *text, spill_error *err)
{
    (void)err;
    const search *s = user;
    if (!*s->out && strcmp(name, s->name) == 0 && strlen(text) < s->capacity)
        memcpy(s->out, text, strlen(text) + 1);
    return SPILL_OK;
}

bool sw_xml_value(const spill_bytes *xml, const char *root, const char *name, char *out,
                  size_t capacity)
{
    *out = '\0';
    if (sw_read_xml(xml, root, keep_match, &(search){name, out, capacity}, &(spill_error){""}) !=
        SPILL_OK)
        *out = '\0';
    return *out;
}
