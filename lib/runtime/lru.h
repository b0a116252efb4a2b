// A table that threads share. An entry stays while anyone holds it; the others go in the order of
// their last use.
#pragma once

#include "lib/base/text.h"

#include <pthread.h>
#include <sys/queue.h>

// The first member of each entry.
typedef struct LruEntry {
    pthread_mutex_t lock; // for the holders, over the rest of the entry
    uint64_t hash;
    int holders;
    LIST_ENTRY(LruEntry) in_bucket;
    TAILQ_ENTRY(LruEntry) in_idle;
} LruEntry;

typedef struct {
    size_t entry_bytes;
    // An entry's key follows its LruEntry. With no bytes, the hash itself is the key.
    size_t key_bytes;
    bool (*keys_equal)(const void *left, const void *right);
    void (*release)(void *owner, void *entry); // frees what the entry owns
} LruKind;

#define LRU_BUCKET_BITS 11

typedef struct {
    const LruKind *kind;
    void *owner;
    pthread_mutex_t lock;
    LIST_HEAD(, LruEntry) buckets[1 << LRU_BUCKET_BITS];
    TAILQ_HEAD(, LruEntry) idle; // the oldest first
    int idle_count;
} Lru;

// The table starts zeroed. Nobody may hold an entry at its end.
void lru_start(Lru *lru, const LruKind *kind, void *owner);
void lru_end(Lru *lru);

// Holds the key's entry, which is zeroed if it is new. NULL, with the reason, without memory.
void *lru_hold(Lru *lru, uint64_t hash, const void *key, Reason *why);
void lru_drop(Lru *lru, void *held);

// Releases the oldest entries that nobody holds, until `kept` such are left.
void lru_trim(Lru *lru, int kept);
