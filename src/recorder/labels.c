#include "recorder/labels.h"

#include "drain/host.h"
#include "recorder/arena.h"
#include "recorder/events.h"

#include <errno.h>

enum {
    KEPT_LABELS = 1024,
    LABEL_SIZE = 2 * UH_RING_TEXT_MAX + 1,
};

/* A key, a zero byte and a value, as in an event. */
typedef struct label {
    uint8_t *both;
    uint16_t key_size;
    uint16_t size;
    uint16_t capacity;
} label;

/* Under UH_LOCK_STATE. */
static label labels[KEPT_LABELS];

static void keep(uh_span both, size_t key_size)
{
    for (label *l = labels; l < labels + KEPT_LABELS; l++) {
        if (l->both && (l->key_size != key_size || memcmp(l->both, both.data, key_size) != 0))
            continue;
        /* Doubling bounds what a key that is set again and again can take. */
        uint8_t *larger = both.size > l->capacity ? uh_arena_take(2 * both.size) : NULL;
        if (larger)
            *l = (label){larger, (uint16_t)key_size, 0, (uint16_t)(2 * both.size)};
        if (l->both && both.size <= l->capacity) {
            memcpy(l->both, both.data, both.size);
            l->size = (uint16_t)both.size;
        }
        return;
    }
}

void uh_labels_set(const char *key, const char *value)
{
    uh_span first = uh_text_start(key, UH_RING_TEXT_MAX);
    uh_span second = uh_text_start(value, UH_RING_TEXT_MAX);
    uint8_t bytes[LABEL_SIZE];
    memcpy(bytes, first.data, first.size);
    bytes[first.size] = '\0';
    memcpy(bytes + first.size + 1, second.data, second.size);
    uh_span both = {bytes, first.size + 1 + second.size};

    int saved_errno = errno;
    uh_lock(UH_LOCK_STATE);
    keep(both, first.size);
    uh_unlock(UH_LOCK_STATE);
    errno = saved_errno;
    uh_record_long(NULL, UH_PAYLOAD_LABEL, both);
}

/* Each is copied out, since the drain may call the program's allocator. */
void uh_labels_tell(uh_drain *drain)
{
    for (size_t i = 0; i < KEPT_LABELS; i++) {
        uint8_t bytes[LABEL_SIZE];
        uh_lock(UH_LOCK_STATE);
        label l = labels[i];
        if (l.both)
            memcpy(bytes, l.both, l.size);
        uh_unlock(UH_LOCK_STATE);
        if (!l.both)
            return;
        size_t value_at = l.key_size + 1U;
        uh_drain_label(drain, (struct uh_label_record){{bytes, l.key_size},
                                                       {bytes + value_at, l.size - value_at}});
    }
}
