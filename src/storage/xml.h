/* storage/xml.h: the elements of S3's answers. */
#ifndef SW_STORAGE_XML_H
#define SW_STORAGE_XML_H

#include "spill/buffer.h"

/* Called at each element's end. `text` is its own, if it holds no other, and may be changed. */
typedef spill_status sw_xml_visitor(void *user, const char *name, char *text, spill_error *err);

/* SPILL_BAD_DATA, with no message, if it is not XML whose outermost element is `root`. */
SPILL_NODISCARD spill_status sw_read_xml(const spill_bytes *xml, const char *root,
                                         sw_xml_visitor *visit, void *user, spill_error *err);

/* The text of the first element of that name. False, and empty, if it is missing or does not fit.
 */
bool sw_xml_value(const spill_bytes *xml, const char *root, const char *name, char *out,
                  size_t capacity);

#endif
