/* files/partition_name.h: the names in a table's folder, as Hive and Spark make and read them. */
#ifndef SW_FILES_PARTITION_NAME_H
#define SW_FILES_PARTITION_NAME_H

#include "column/parse.h"

/* Stands for NULL, and for the empty string. */
#define SW_DEFAULT_PARTITION "__HIVE_DEFAULT_PARTITION__"

/* Takes up to three times the length. Returns the end. */
char *sw_escape_name(char *to, sw_text text);

/* Takes no more than the length. */
sw_text sw_unescape_name(char *to, sw_text text);

/* A marker, a checksum or a file still being written, which readers pass over. */
bool sw_is_hidden_name(const char *name);

#endif
