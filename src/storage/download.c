#include "storage/download.h"

#include "storage/request.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#define PIECE_BYTES (4 * SPILL_MIB)
/* A file's start and end are each read more than once, to tell its columns and then its rows. The
 * latest such pieces are shared. */
#define EDGE_BYTES (128 * SPILL_KIB)
enum { MOST_EDGES = 2 * SW_EXPECTED_FILES + 8 };
enum { MOST_UNASKED = 16 }; /* Of a file's pieces that were read without being fetched. */

typedef struct sw_piece {
    sw_request *request;
    uint64_t from, size;
    size_t references;
    spill_scratch own;      /* Of a whole file. */
    char tag[SW_TAG_BYTES]; /* That an edge was asked for with. */
    uint64_t whole_size;
    struct sw_piece *next; /* Among the shared ones. */
} piece;

typedef struct {
    piece *piece;
    const void *owner; /* NULL if it was not fetched; the object, if it was read ahead. */
} claim;

/* The storage's lock guards it, and the pieces' references. */
typedef struct sw_object {
    char tag[SW_TAG_BYTES]; /* Empty until it is known. */
    claim *claims;
    size_t count, capacity;
    uint64_t next_offset, ahead_end,
        run; /* Where reading in order has got to, and over how many bytes. */
    uint64_t last_miss_end, last_miss;
    char address[];
} object;

/* Pieces take places of only a few sizes, so that one can reuse another's. */
static uint64_t place_size(uint64_t size)
{
    enum { SIZES_PER_DOUBLING = 4 };
    uint64_t step = 1;
    while (2 * step * SIZES_PER_DOUBLING <= size)
        step *= 2;
    return spill_round_up(size, step);
}

static void drop_piece(piece *p)
{
    if (--p->references)
        return;
    sw_client *client = p->request ? p->request->client : NULL;
    bool has_place = client && p->request->scratch && p->request->size;
    uint64_t place = has_place ? p->request->place : 0;
    sw_request_destroy(p->request);
    if (has_place)
        sw_client_discard(client, place, place_size(p->size));
    spill_scratch_close(&p->own);
    spill_free(p);
}

/* Without a size, it is the whole file, and is not yet started. */
static spill_status create_piece(sw_storage *storage, const char *address, uint64_t from,
                                 uint64_t size, piece **out, spill_error *err)
{
    piece *p = spill_alloc(storage->budget, sizeof *p, err);
    if (!p)
        return SPILL_NO_MEMORY;
    *p = (piece){.from = from, .size = size, .references = 1};
    spill_status status = sw_request_create(storage, "GET", address, "", &p->request, err);
    if (status == SPILL_OK)
        status = size ? sw_client_reserve(p->request->client, place_size(size),
                                          &p->request->scratch, &p->request->place, err)
                      : spill_scratch_open(storage->scratch, &p->own, err);
    if (status != SPILL_OK) {
        drop_piece(p);
        return status;
    }
    p->request->from = from;
    p->request->size = size;
    if (size)
        sw_request_start(p->request);
    *out = p;
    return SPILL_OK;
}

static bool covers(const piece *p, uint64_t offset)
{
    return offset >= p->from && offset - p->from < p->size;
}

static piece *find_shared(const sw_storage *storage, const char *address, uint64_t size,
                          const char *tag, uint64_t offset)
{
    for (piece *p = storage->shared_pieces; p; p = p->next)
        if (covers(p, offset) && p->whole_size == size &&
            (!*p->tag || !*tag || strcmp(p->tag, tag) == 0) &&
            strcmp(p->request->path, address) == 0)
            return p;
    return NULL;
}

static void share(sw_storage *storage, piece *added)
{
    added->next = storage->shared_pieces;
    storage->shared_pieces = added;
    size_t edges = 0;
    for (piece **link = &storage->shared_pieces, *p; (p = *link);) {
        if (p->request->size && ++edges > MOST_EDGES) {
            *link = p->next;
            drop_piece(p);
        } else {
            link = &p->next;
        }
    }
}

/* The shared piece for that offset; NULL if there is none, and it is near neither end. */
static spill_status find_edge(sw_storage *storage, const char *address, uint64_t size,
                              const char *tag, uint64_t offset, piece **out, spill_error *err)
{
    uint64_t length = spill_min(size, EDGE_BYTES);
    if ((*out = find_shared(storage, address, size, tag, offset)) ||
        (offset >= length && offset < size - length))
        return SPILL_OK;
    SPILL_TRY(
        create_piece(storage, address, offset < length ? 0 : size - length, length, out, err));
    (*out)->whole_size = size;
    snprintf((*out)->tag, sizeof(*out)->tag, "%s", tag);
    share(storage, *out);
    return SPILL_OK;
}

spill_status sw_object_expect(sw_storage *storage, const char *path, const sw_stamp *stamp,
                              bool from_end, spill_error *err)
{
    if (!stamp->size)
        return SPILL_OK;
    pthread_mutex_lock(&storage->lock);
    spill_status status = find_edge(storage, stamp->address ? stamp->address : path, stamp->size,
                                    stamp->tag ? stamp->tag : "", from_end ? stamp->size - 1 : 0,
                                    &(piece *){NULL}, err);
    pthread_mutex_unlock(&storage->lock);
    return status;
}

spill_status sw_download_whole(sw_storage *storage, const char *path, sw_entry *out,
                               spill_error *err)
{
    piece *p = storage->shared_pieces;
    while (p && (p->request->size || strcmp(p->request->path, path) != 0))
        p = p->next;
    if (!p) {
        SPILL_TRY(create_piece(storage, path, 0, 0, &p, err));
        p->request->scratch = &p->own;
        spill_status status = sw_request_finish(p->request, "read", err);
        if (status != SPILL_OK) {
            drop_piece(p);
            return status;
        }
        p->whole_size = p->size = p->request->answer.whole_size = p->request->answer.size;
        pthread_mutex_lock(&storage->lock);
        share(storage, p);
        pthread_mutex_unlock(&storage->lock);
    }
    *out = (sw_entry){.kind = SW_FILE, .size = p->size};
    return SPILL_OK;
}

void sw_downloads_close(sw_storage *storage)
{
    for (piece *p; (p = storage->shared_pieces); drop_piece(p))
        storage->shared_pieces = p->next;
}

static spill_status create_object(const char *address, const char *tag, sw_file *out,
                                  spill_error *err)
{
    object *o = out->object =
        spill_zalloc(out->storage->budget, sizeof *o + strlen(address) + 1, err);
    if (!o)
        return SPILL_NO_MEMORY;
    snprintf(o->tag, sizeof o->tag, "%s", tag ? tag : "");
    memcpy(o->address, address, strlen(address) + 1);
    out->seekable = out->is_remote = true;
    return SPILL_OK;
}

spill_status sw_object_open(const char *path, const sw_stamp *stamp, sw_file *out, spill_error *err)
{
    const char *address = stamp && stamp->address ? stamp->address : path;
    if (stamp && stamp->size) {
        out->size = stamp->size;
        return create_object(address, stamp->tag, out, err);
    }
    sw_entry entry;
    SPILL_TRY(sw_stat(out->storage, address, &entry, err));
    if (entry.kind != SW_FILE)
        return sw_fail_open(path, entry.kind ? EISDIR : ENOENT, err);
    out->size = entry.size;
    return create_object(address, entry.tag, out, err);
}

spill_status sw_object_reopen(const sw_file *file, sw_file *out, spill_error *err)
{
    pthread_mutex_lock(&file->storage->lock);
    spill_status status = create_object(file->object->address, file->object->tag, out, err);
    pthread_mutex_unlock(&file->storage->lock);
    return status;
}

void sw_object_close(sw_file *file)
{
    object *o = file->object;
    pthread_mutex_lock(&file->storage->lock);
    while (o->count)
        drop_piece(o->claims[--o->count].piece);
    pthread_mutex_unlock(&file->storage->lock);
    spill_free(o->claims);
    spill_free(o);
}

/* Drops the owner's pieces that end by `end`, but for the newest `kept`. */
static void release(object *o, const void *owner, uint64_t end, size_t kept)
{
    for (size_t i = o->count, seen = 0; i--;) {
        piece *p = o->claims[i].piece;
        if (o->claims[i].owner != owner || p->from + p->size > end || ++seen <= kept)
            continue;
        drop_piece(p);
        memmove(o->claims + i, o->claims + i + 1, (--o->count - i) * sizeof *o->claims);
    }
}

void sw_object_release(const sw_file *file, const void *owner)
{
    pthread_mutex_lock(&file->storage->lock);
    release(file->object, owner, UINT64_MAX, 0);
    pthread_mutex_unlock(&file->storage->lock);
}

static piece *find_piece(const sw_file *file, uint64_t offset)
{
    const object *o = file->object;
    for (size_t i = 0; i < o->count; i++)
        if (covers(o->claims[i].piece, offset))
            return o->claims[i].piece;
    return find_shared(file->storage, o->address, file->size, o->tag, offset);
}

/* Has the owner hold all of the range, in the pieces that there are or in new ones. */
static spill_status claim_range(const sw_file *file, uint64_t offset, uint64_t size,
                                const void *owner, spill_error *err)
{
    object *o = file->object;
    for (uint64_t end = offset + spill_min(size, file->size - spill_min(offset, file->size));
         offset < end;) {
        SPILL_TRY(spill_reserve(file->storage->budget, &o->claims, &o->capacity, o->count + 1,
                                sizeof *o->claims, err));
        piece *p = find_piece(file, offset);
        if (p)
            p->references++;
        else
            SPILL_TRY(create_piece(file->storage, o->address, offset,
                                   spill_min(end - offset, PIECE_BYTES), &p, err));
        o->claims[o->count++] = (claim){p, owner};
        offset = p->from + p->size;
    }
    return SPILL_OK;
}

spill_status sw_object_fetch(const sw_file *file, uint64_t offset, uint64_t size, const void *owner,
                             spill_error *err)
{
    pthread_mutex_lock(&file->storage->lock);
    spill_status status = claim_range(file, offset, size, owner, err);
    pthread_mutex_unlock(&file->storage->lock);
    return status;
}

/* Misses that follow one another, as in a long footer, fetch more and more. */
static spill_status hold_piece(const sw_file *file, uint64_t offset, size_t size, piece **out,
                               spill_error *err)
{
    object *o = file->object;
    if (!(*out = find_piece(file, offset)))
        SPILL_TRY(find_edge(file->storage, o->address, file->size, o->tag, offset, out, err));
    if (!*out) {
        size_t least = offset == o->last_miss_end ? 4 * o->last_miss : EDGE_BYTES;
        o->last_miss = spill_min(spill_max(size, spill_min(least, PIECE_BYTES)),
                                 MOST_UNASKED / 2 * PIECE_BYTES);
        o->last_miss_end = offset + o->last_miss;
        release(o, NULL, UINT64_MAX, MOST_UNASKED / 2);
        SPILL_TRY(claim_range(file, offset, o->last_miss, NULL, err));
        *out = find_piece(file, offset);
    }
    (*out)->references++;
    return SPILL_OK;
}

/* Stores differ in whether a listing's ETags have their quotes. */
static bool is_same_tag(const char *a, const char *b)
{
    a += *a == '"';
    b += *b == '"';
    size_t length = strlen(a) - (*a && a[strlen(a) - 1] == '"');
    return strncmp(a, b, length) == 0 && (!b[length] || strcmp(b + length, "\"") == 0);
}

/* Every piece must be of the object that was listed, or else of the one that the first was of. */
static spill_status await_piece(const sw_file *file, const piece *p, spill_error *err)
{
    const sw_answer *answer = &p->request->answer;
    SPILL_TRY(sw_request_wait(p->request, "read", err));
    if (answer->code == SW_HTTP_NOT_FOUND || answer->code == SW_HTTP_BAD_RANGE)
        return sw_fail_replaced(file->name, err);
    SPILL_TRY(sw_request_finish(p->request, "read", err));
    object *o = file->object;
    pthread_mutex_lock(&file->storage->lock);
    if (!*o->tag)
        memcpy(o->tag, answer->tag, sizeof o->tag);
    bool is_same = is_same_tag(o->tag, answer->tag);
    pthread_mutex_unlock(&file->storage->lock);
    if (!is_same || (answer->whole_size && answer->whole_size != file->size))
        return sw_fail_replaced(file->name, err);
    bool is_as_asked = answer->from == p->from && answer->size == p->size &&
                       (answer->code == SW_HTTP_PARTIAL || p->size == file->size);
    return is_as_asked ? SPILL_OK : sw_fail_answer(p->request, "read", err);
}

spill_status sw_object_read_at(const sw_file *file, uint64_t offset, void *to, size_t size,
                               spill_error *err)
{
    if (offset > file->size || size > file->size - offset)
        return sw_fail_read(file->name, -1, err);
    pthread_mutex_t *lock = &file->storage->lock;
    for (size_t done = 0, step; done < size; done += step, offset += step) {
        piece *p;
        pthread_mutex_lock(lock);
        spill_status status = hold_piece(file, offset, size - done, &p, err);
        pthread_mutex_unlock(lock);
        SPILL_TRY(status);
        step = spill_min(size - done, p->from + p->size - offset);
        if ((status = await_piece(file, p, err)) == SPILL_OK)
            status = spill_scratch_read(p->request->scratch, p->request->place + offset - p->from,
                                        (char *)to + done, step, err);
        pthread_mutex_lock(lock);
        drop_piece(p);
        pthread_mutex_unlock(lock);
        SPILL_TRY(status);
    }
    return SPILL_OK;
}

/* It reads ahead by several times what has been read, so that a look at a file's start stays cheap.
 */
static spill_status read_ahead(const sw_file *file, uint64_t offset, size_t size, spill_error *err)
{
    enum { GROWTH = 8 };
    object *o = file->object;
    if (offset != o->next_offset) {
        release(o, o, UINT64_MAX, 0);
        o->run = o->ahead_end = 0;
    }
    release(o, o, offset, 0);
    uint64_t ahead = spill_min(o->run * GROWTH, sw_bytes_ahead(file->storage));
    o->run += size;
    o->next_offset = offset + size;
    if (!offset)
        SPILL_TRY(
            find_edge(file->storage, o->address, file->size, o->tag, 0, &(piece *){NULL}, err));
    uint64_t from = spill_max(o->ahead_end, offset), end = o->next_offset + ahead;
    if (end <= EDGE_BYTES ||
        (from >= o->next_offset && end < from + spill_min(ahead / 2, PIECE_BYTES)))
        return SPILL_OK;
    o->ahead_end = end;
    return claim_range(file, from, end - from, o, err);
}

spill_status sw_object_read(const sw_file *file, uint64_t offset, void *to, size_t capacity,
                            size_t *got, spill_error *err)
{
    /* The first read keeps to the start that may be there already. */
    *got = spill_min(spill_min(capacity, offset < EDGE_BYTES ? EDGE_BYTES - offset : PIECE_BYTES),
                     file->size - spill_min(offset, file->size));
    if (!*got)
        return SPILL_OK;
    pthread_mutex_lock(&file->storage->lock);
    spill_status status = read_ahead(file, offset, *got, err);
    pthread_mutex_unlock(&file->storage->lock);
    return status == SPILL_OK ? sw_object_read_at(file, offset, to, *got, err) : status;
}
