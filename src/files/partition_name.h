/* files/partition_name.h: the names in a table's folder, as Hive and Spark make and read them. */
#ifndef SW_FILES_PARTITION_NAME_H
#define SW_FILES_PARTITION_NAME_H

#include "column/parse.h"
#include "files/paths.h"

/* Stands for NULL, and for the empty string. */
#define SW_DEFAULT_PARTITION "__HIVE_DEFAULT_PARTITION__"

/* At the top of an ext4 volume. Only root can read it. */
#define SW_LOST_AND_FOUND "lost+found"

/* Of a folder's name. An object's key may be so long, though a local name has at most NAME_MAX. */
enum { SW_LONGEST_FOLDER_NAME = 1024 };

/* Takes up to three times the length. Returns the end. */
char *sw_escape_name(char *to, sw_text text);

/* Takes no more than the length. */
sw_text sw_unescape_name(char *to, sw_text text);

/* As CAST prints it, but -0.0 is 0.0, since equal values share a folder. Not for strings. Takes up
 * to SW_MAX_PRINTED bytes, and returns the end. */
char *sw_print_partition_value(char *to, sw_type type, const spill_vector *values, size_t row);

/* The name that Spillway gives the folder of the same value, as `k=1` for `k=01` if the key is an
 * integer. The key's name is escaped, and has its `=`. A folder of another key keeps its name. */
sw_path sw_own_spelling(const sw_column *key, const char *name);

/* A marker, a checksum, a file still being written or lost+found, which readers pass over. */
bool sw_is_hidden_name(const char *name);

#endif
