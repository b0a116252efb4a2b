// The host's side of each copy: the type and the size of its array, and whether the host changes
// that array after it has been uploaded.
#include "tool/program/recorder/recorder.h"

#include <stdatomic.h>
#include <sys/uio.h>
#include <unistd.h>

enum { UPLOAD_LIMIT = 16, SAMPLES = 256, SAMPLE_BYTES = 256 };

typedef struct {
    uint64_t address;
    const char *element;
    size_t extent;
} Description;

// Of the two pointers of the copy that this thread is about to make.
static _Thread_local Description described[2];

typedef struct {
    _Atomic uint64_t from; // 0: a free place. free() clears it without the lock
    uint64_t to, digest;
    size_t bytes;
} Upload;

static Upload uploads[UPLOAD_LIMIT];

// tool/user/typed_copies.cuh calls this. An unknown extent is SIZE_MAX.
EXPORTED void gemmbench_describe_array(const void *array, const char *element, size_t extent) {
    described[1] = described[0];
    described[0] = (Description){(uint64_t)array, element, extent == SIZE_MAX ? 0 : extent};
}

void arrays_forget(uint64_t address, size_t bytes) {
    for (Upload *upload = uploads; upload < uploads + UPLOAD_LIMIT; upload++) {
        const uint64_t from = upload->from;
        if (from && (from - address < bytes || address - from < upload->bytes))
            upload->from = 0;
    }
}

// Of evenly spread samples, read by the system so that memory which is gone cannot crash us. It is
// then 0.
static uint64_t sample_digest(uint64_t address, size_t bytes) {
    static uint64_t words[SAMPLES * (SAMPLE_BYTES / sizeof(uint64_t))];
    const size_t count = MIN(CEIL_DIV(bytes, SAMPLE_BYTES), SAMPLES);
    const size_t length = MIN(bytes, SAMPLE_BYTES);
    struct iovec samples[SAMPLES];
    for (size_t i = 0; i < count; i++)
        samples[i] =
            (struct iovec){pointer_to(address + (bytes - length) * i / MAX(count - 1, 1)), length};
    memset(words, 0, sizeof words);
    const ssize_t read =
        process_vm_readv(getpid(), &(struct iovec){words, sizeof words}, 1, samples, count, 0);
    return read == (ssize_t)(count * length) ? digest(words, read) | 1 : 0;
}

static void watch_upload(const Event *copy, size_t bytes) {
    Upload *upload = uploads;
    while (upload < uploads + UPLOAD_LIMIT && upload->from)
        upload++;
    if (upload == uploads + UPLOAD_LIMIT || capturing)
        return;
    upload->to = copy->to;
    upload->bytes = bytes;
    upload->digest = sample_digest(copy->from, bytes);
    upload->from = copy->from;
}

static size_t extent_of(uint64_t address, size_t declared) {
    const size_t block = heap_block_bytes(address);
    return block ? block : memory_is_on_host(address) ? memory_room(address) : declared;
}

// As with &pointer, or the address of a vector. Anything smaller may be a struct.
static bool is_address_of_pointer(const Event *copy) {
    uint64_t first_word = 0;
    if (copy->value == COPY_TO_DEVICE && copy->width > 64 && !strcmp(copy->call, "cudaMemcpy") &&
        !memory_is_known(copy->from))
        memcpy(&first_word, pointer_to(copy->from), sizeof first_word);
    return first_word && heap_block_bytes(first_word) == copy->width &&
           heap_block_bytes(copy->from) < copy->width;
}

static bool is_on_device(uint64_t address) {
    return memory_is_known(address) && !memory_is_on_host(address);
}

void arrays_describe(Event *copy) {
    const bool is_upload =
        copy->value == COPY_TO_DEVICE || (copy->value == COPY_ANYWHERE && is_on_device(copy->to));
    const uint64_t host = is_upload ? copy->from : copy->to;
    const Description description = described[!is_upload];
    memset(described, 0, sizeof described);
    if (copy->error || !copy->rows || !copy->width || copy->value == COPY_ON_DEVICE ||
        is_on_device(host))
        return;
    const size_t bytes =
        (copy->rows - 1) * (is_upload ? copy->from_pitch : copy->to_pitch) + copy->width;
    const bool is_described = description.address == host;
    copy->element = is_described ? description.element : NULL;
    copy->extent = is_address_of_pointer(copy)
                       ? sizeof(void *)
                       : extent_of(host, is_described ? description.extent : 0);
    arrays_forget(host, bytes);
    if (is_upload)
        watch_upload(copy, bytes);
}

void arrays_log_changes(void) {
    for (Upload *upload = uploads; upload < uploads + UPLOAD_LIMIT; upload++) {
        const uint64_t from = upload->from, now = from ? sample_digest(from, upload->bytes) : 0;
        if (!now || !upload->digest || now == upload->digest)
            continue;
        upload->from = 0;
        log_event((Event){EVENT_REFILL, upload->to, .from = from, .value = is_on_stack(from)});
    }
}
