#include "storage/upload.h"

#include "storage/xml.h"

#include <stdio.h>
#include <string.h>

/* S3 takes 10,000 parts of 5 MiB to 5 GiB. Their size doubles each thousand, which reaches its
 * limit of 5 TiB. */
#define FIRST_PART_BYTES (5 * SPILL_MIB)
enum { PARTS_OF_A_SIZE = 1000, MOST_PARTS = 10000 };
enum { MOST_SENDING = 8 };    /* Of one upload's parts. */
enum { MOST_UNSETTLED = 32 }; /* Uploads that have ended. */

typedef struct {
    spill_scratch *scratch; /* NULL if it has no place there. */
    uint64_t place, capacity, size;
    sw_request *request;
} part;

struct sw_upload {
    sw_storage *storage;
    sw_request *request; /* That creates or completes it, while that runs. */
    char mark[SW_MARK_BYTES];
    char *id;               /* Escaped. NULL until it is created, and once it is complete. */
    part *parts;            /* A ring, until it is settled. */
    unsigned started, sent; /* Of its parts. */
    uint64_t size;
    bool has_sent_last;
    spill_bytes receipts; /* The body that completes it. */
    sw_upload *next_unsettled;
    char path[];
};

enum { RING = MOST_SENDING + 1 };

static spill_status add_receipt(sw_upload *upload, const char *text, spill_error *err)
{
    return spill_bytes_append(&upload->receipts, text, strlen(text), err);
}

static spill_status begin(sw_upload *upload, spill_error *err)
{
    if (!(upload->parts = spill_zalloc(upload->storage->budget, RING * sizeof(part), err)))
        return SPILL_NO_MEMORY;
    SPILL_TRY(add_receipt(upload, "<CompleteMultipartUpload>", err));
    SPILL_TRY(sw_make_mark(upload->mark, err));
    SPILL_TRY(sw_request_create(upload->storage, "POST", upload->path, "uploads=", &upload->request,
                                err));
    memcpy(upload->request->mark, upload->mark, sizeof upload->mark);
    sw_request_start(upload->request);
    return SPILL_OK;
}

spill_status sw_upload_open(sw_storage *storage, const char *path, sw_upload **out,
                            spill_error *err)
{
    sw_upload *upload = *out = spill_alloc(storage->budget, sizeof *upload + strlen(path) + 1, err);
    if (!upload)
        return SPILL_NO_MEMORY;
    *upload = (sw_upload){.storage = storage, .receipts.budget = storage->budget};
    memcpy(upload->path, path, strlen(path) + 1);
    spill_status status = begin(upload, err);
    if (status != SPILL_OK) {
        sw_upload_close(upload);
        *out = NULL;
    }
    return status;
}

const char *sw_upload_path(const sw_upload *upload)
{
    return upload->path;
}

spill_status sw_upload_confirm(sw_upload *upload, spill_error *err)
{
    if (upload->id)
        return SPILL_OK;
    char id[SW_LONGEST_KEY];
    SPILL_TRY(sw_request_finish(upload->request, "create", err));
    if (!sw_xml_value(&upload->request->answer.body, "InitiateMultipartUploadResult", "UploadId",
                      id, sizeof id))
        return sw_fail_answer(upload->request, "create", err);
    sw_url escaped = sw_url_escape(id, false);
    if (!(upload->id = spill_alloc(upload->storage->budget, strlen(escaped.text) + 1, err)))
        return SPILL_NO_MEMORY;
    memcpy(upload->id, escaped.text, strlen(escaped.text) + 1);
    sw_request_destroy(upload->request);
    upload->request = NULL;
    return SPILL_OK;
}

/* A part's number is 0 for a request about the whole upload. */
static spill_status create_request(const sw_upload *upload, const char *method, unsigned number,
                                   sw_request **out, spill_error *err)
{
    char query[SW_LONGEST_URL];
    if (number)
        snprintf(query, sizeof query, "partNumber=%u&uploadId=%s", number, upload->id);
    else
        snprintf(query, sizeof query, "uploadId=%s", upload->id);
    return sw_request_create(upload->storage, method, upload->path, query, out, err);
}

static void drop_part(const sw_upload *upload, part *p)
{
    sw_request_destroy(p->request);
    if (p->scratch)
        sw_client_discard(upload->storage->client, p->place, p->capacity);
    *p = (part){0};
}

static spill_status finish_oldest_part(sw_upload *upload, spill_error *err)
{
    part *p = &upload->parts[upload->sent % RING];
    SPILL_TRY(sw_request_finish(p->request, "write", err));
    const char *tag = p->request->answer.tag;
    if (!*tag || strpbrk(tag, "<&"))
        return sw_fail_answer(p->request, "write", err);
    char receipt[SW_TAG_BYTES + 80];
    snprintf(receipt, sizeof receipt, "<Part><PartNumber>%u</PartNumber><ETag>%s</ETag></Part>",
             ++upload->sent, tag);
    drop_part(upload, p);
    return add_receipt(upload, receipt, err);
}

static spill_status send_part(sw_upload *upload, spill_error *err)
{
    part *p = &upload->parts[upload->started % RING];
    if (upload->started == MOST_PARTS)
        return spill_fail(err, SPILL_IO, "%s is too large for one object; pass --max-file-size",
                          upload->path);
    SPILL_TRY(sw_upload_confirm(upload, err));
    SPILL_TRY(create_request(upload, "PUT", upload->started + 1, &p->request, err));
    p->request->scratch = p->scratch;
    p->request->place = p->place;
    p->request->size = p->size;
    sw_request_start(p->request);
    upload->started++;
    size_t most =
        spill_clamp(sw_bytes_ahead(upload->storage) / spill_max(p->capacity, 1), 1, MOST_SENDING);
    while (upload->started - upload->sent > most)
        SPILL_TRY(finish_oldest_part(upload, err));
    return SPILL_OK;
}

spill_status sw_upload_write(sw_upload *upload, const void *data, size_t size, spill_error *err)
{
    upload->size += size;
    for (size_t done = 0, step; done < size; done += step) {
        part *p = &upload->parts[upload->started % RING];
        if (!p->scratch) {
            p->capacity = FIRST_PART_BYTES << (upload->started / PARTS_OF_A_SIZE);
            SPILL_TRY(sw_client_reserve(upload->storage->client, p->capacity, &p->scratch,
                                        &p->place, err));
        }
        step = spill_min(size - done, p->capacity - p->size);
        SPILL_TRY(spill_scratch_write(p->scratch, p->place + p->size, (const char *)data + done,
                                      step, err));
        p->scratch->space->written -= step; /* The statistics count only what spills. */
        if ((p->size += step) == p->capacity)
            SPILL_TRY(send_part(upload, err));
    }
    return SPILL_OK;
}

static spill_status send_last_part(sw_upload *upload, spill_error *err)
{
    bool is_needed =
        !upload->has_sent_last && (!upload->started || upload->parts[upload->started % RING].size);
    upload->has_sent_last = true;
    return is_needed ? send_part(upload, err) : SPILL_OK;
}

/* Settles the oldest uploads until only `kept` are left. Of those, the older half are on their way.
 */
static spill_status settle(sw_storage *storage, size_t kept, spill_error *err)
{
    size_t count = 0;
    for (const sw_upload *upload = storage->unsettled; upload; upload = upload->next_unsettled)
        count++;
    size_t left = count;
    for (sw_upload *upload = storage->unsettled; upload && left > kept / 2;
         upload = upload->next_unsettled, left--)
        SPILL_TRY(send_last_part(upload, err));
    for (sw_upload *upload; (upload = storage->unsettled) && count > kept; count--) {
        while (upload->sent < upload->started)
            SPILL_TRY(finish_oldest_part(upload, err));
        spill_free(upload->parts);
        upload->parts = NULL;
        storage->unsettled = upload->next_unsettled;
    }
    return SPILL_OK;
}

spill_status sw_upload_end(sw_upload *upload, spill_error *err)
{
    part *last = &upload->parts[upload->started % RING];
    uint64_t needed = spill_round_up(last->size, SPILL_MIB / 16);
    if (last->scratch) { /* Many small files would otherwise count as large against --spill-limit.
                          */
        sw_client_discard(upload->storage->client, last->place + needed, last->capacity - needed);
        last->capacity = needed;
    }
    sw_upload **link = &upload->storage->unsettled;
    while (*link)
        link = &(*link)->next_unsettled;
    *link = upload;
    return settle(upload->storage, MOST_UNSETTLED, err);
}

spill_status sw_settle_uploads(sw_storage *storage, spill_error *err)
{
    return settle(storage, 0, err);
}

spill_status sw_upload_start_completing(sw_upload *upload, bool replaces, spill_error *err)
{
    SW_ASSERT(!upload->parts && !upload->request);
    SPILL_TRY(add_receipt(upload, "</CompleteMultipartUpload>", err));
    SPILL_TRY(create_request(upload, "POST", 0, &upload->request, err));
    upload->request->body = &upload->receipts;
    if (!replaces)
        snprintf(upload->request->condition, sizeof upload->request->condition, "If-None-Match: *");
    sw_request_start(upload->request);
    return SPILL_OK;
}

/* An attempt whose answer was lost may have succeeded, and then the next one fails. */
static bool has_appeared(const sw_upload *upload)
{
    sw_request *request;
    spill_error ignored;
    if (sw_request_create(upload->storage, "GET", upload->path, "", &request, &ignored) != SPILL_OK)
        return false;
    request->size = upload->size > 0;
    bool is_own = sw_request_finish(request, "open", &ignored) == SPILL_OK &&
                  strcmp(request->answer.mark, upload->mark) == 0;
    sw_request_destroy(request);
    return is_own;
}

spill_status sw_upload_complete(sw_upload *upload, bool *is_taken, spill_error *err)
{
    sw_request *request = upload->request;
    char tag[SW_TAG_BYTES];
    *is_taken = false;
    spill_status status = sw_request_finish(request, "commit", err);
    if (status == SPILL_CANCELLED)
        return status;
    if (status == SPILL_OK && !sw_xml_value(&request->answer.body, "CompleteMultipartUploadResult",
                                            "ETag", tag, sizeof tag))
        status = sw_fail_answer(request, "commit", err);
    if (status != SPILL_OK && !has_appeared(upload)) {
        *is_taken = request->answer.code == SW_HTTP_CONDITION_FAILED;
        return status;
    }
    sw_request_destroy(request);
    spill_free(upload->id);
    upload->request = NULL;
    upload->id = NULL;
    return SPILL_OK;
}

void sw_upload_close(sw_upload *upload)
{
    if (!upload)
        return;
    for (sw_upload **link = &upload->storage->unsettled; *link; link = &(*link)->next_unsettled)
        if (*link == upload) {
            *link = upload->next_unsettled;
            break;
        }
    for (size_t i = 0; upload->parts && i < RING; i++)
        drop_part(upload, &upload->parts[i]);
    spill_error ignored;
    sw_request *abort;
    bool is_created = upload->id || (upload->request && sw_request_linger(upload->request) &&
                                     sw_upload_confirm(upload, &ignored) == SPILL_OK);
    sw_request_destroy(upload->request);
    if (is_created && create_request(upload, "DELETE", 0, &abort, &ignored) == SPILL_OK)
        sw_request_detach(abort);
    spill_buffer_release(upload->receipts.buffer);
    spill_free(upload->id);
    spill_free(upload->parts);
    spill_free(upload);
}
