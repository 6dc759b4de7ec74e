/* files/destination.h: where a query's rows go: a stream, a file or a folder, in some format. */
#ifndef SW_FILES_DESTINATION_H
#define SW_FILES_DESTINATION_H

#include "files/delivery.h"
#include "files/listing.h"
#include "files/output.h"

typedef struct sw_destination sw_destination;

typedef struct {
    sw_output_options output;
    sw_write_options writing; /* Without columns. The format may be left to the path. */
    bool names_compression;
    bool is_partitioned;
    bool is_folder; /* Whatever its path looks like. */
    bool is_table;  /* Of a statement, which may read what it replaces. */
    bool clears_static_partition;
    bool may_read_output; /* An Arrow stream may. Checking the inputs can set it too. */
    void (*before_write)(void *user, size_t bytes); /* May be NULL. */
    void *user;
} sw_destination_options;

/* Chooses the format, and touches nothing yet. It copies the entry that `existing` points to. */
SPILL_NODISCARD spill_status sw_destination_create(spill_budget *budget,
                                                   const sw_destination_options *options,
                                                   sw_destination **out, spill_error *err);

/* Discards what was not committed. Accepts NULL. */
void sw_destination_destroy(sw_destination *destination);

bool sw_destination_is_stream(const sw_destination *destination);

sw_memory_request sw_destination_memory_request(const sw_destination *destination);

/* Whether the format can hold the columns. */
SPILL_NODISCARD spill_status sw_destination_check(const sw_destination *destination,
                                                  const sw_result *result, spill_error *err);

/* Fails if writing would change the input, unless that is a table which is only added to or has
 * partitions replaced. */
SPILL_NODISCARD spill_status sw_destination_check_input(sw_destination *destination,
                                                        const char *input, spill_error *err);

/* The same for an input's files, under whichever path the output has them. */
SPILL_NODISCARD spill_status sw_destination_check_files(sw_destination *destination,
                                                        const sw_listing *input, spill_error *err);

SPILL_NODISCARD spill_status sw_destination_open(sw_destination *destination, spill_error *err);

/* As `sw_deliver`. */
SPILL_NODISCARD spill_status sw_destination_write(sw_destination *destination, sw_job *job,
                                                  const sw_result *result, sw_stream *rows,
                                                  spill_error *err);

/* As the functions of the same names in output.h. */
bool sw_destination_rewind(sw_destination *destination);
SPILL_NODISCARD spill_status sw_destination_flush(sw_destination *destination, spill_error *err);
SPILL_NODISCARD spill_status sw_destination_commit(sw_destination *destination, spill_error *err);

#endif
