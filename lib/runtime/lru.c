#include "lib/runtime/lru.h"

#include "lib/runtime/memory.h"

void lru_start(Lru *lru, const LruKind *kind, void *owner) {
    lru->kind = kind;
    lru->owner = owner;
    pthread_mutex_init(&lru->lock, NULL);
    TAILQ_INIT(&lru->idle);
}

void lru_end(Lru *lru) {
    lru_trim(lru, 0);
    pthread_mutex_destroy(&lru->lock);
}

static int bucket_of(uint64_t hash) {
    return (int)(hash * 0x9E3779B97F4A7C15 >> (64 - LRU_BUCKET_BITS));
}

static LruEntry *find(Lru *lru, uint64_t hash, const void *key) {
    LruEntry *entry;
    LIST_FOREACH(entry, &lru->buckets[bucket_of(hash)], in_bucket) {
        if (entry->hash == hash && (!key || lru->kind->keys_equal(entry + 1, key)))
            break;
    }
    if (entry && !entry->holders) {
        TAILQ_REMOVE(&lru->idle, entry, in_idle);
        lru->idle_count--;
    }
    return entry;
}

static LruEntry *add(Lru *lru, uint64_t hash, const void *key, Reason *why) {
    LruEntry *entry = host_allocate(lru->kind->entry_bytes, why);
    if (!entry)
        return NULL;
    pthread_mutex_init(&entry->lock, NULL);
    entry->hash = hash;
    if (key)
        memcpy(entry + 1, key, lru->kind->key_bytes);
    LIST_INSERT_HEAD(&lru->buckets[bucket_of(hash)], entry, in_bucket);
    return entry;
}

void *lru_hold(Lru *lru, uint64_t hash, const void *key, Reason *why) {
    pthread_mutex_lock(&lru->lock);
    LruEntry *entry = find(lru, hash, key);
    if (!entry)
        entry = add(lru, hash, key, why);
    if (entry)
        entry->holders++;
    pthread_mutex_unlock(&lru->lock);
    return entry;
}

void lru_drop(Lru *lru, void *held) {
    LruEntry *entry = held;
    pthread_mutex_lock(&lru->lock);
    if (!--entry->holders) {
        TAILQ_INSERT_TAIL(&lru->idle, entry, in_idle);
        lru->idle_count++;
    }
    pthread_mutex_unlock(&lru->lock);
}

static LruEntry *remove_oldest(Lru *lru, int kept) {
    pthread_mutex_lock(&lru->lock);
    LruEntry *entry = lru->idle_count > kept ? TAILQ_FIRST(&lru->idle) : NULL;
    if (entry) {
        TAILQ_REMOVE(&lru->idle, entry, in_idle);
        LIST_REMOVE(entry, in_bucket);
        lru->idle_count--;
    }
    pthread_mutex_unlock(&lru->lock);
    return entry;
}

// Releasing may wait for the GPU, so it is done outside the lock.
void lru_trim(Lru *lru, int kept) {
    for (LruEntry *entry; (entry = remove_oldest(lru, kept));) {
        lru->kind->release(lru->owner, entry);
        pthread_mutex_destroy(&entry->lock);
        free(entry);
    }
}
