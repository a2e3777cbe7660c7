/* A process's settings. They lie in its ring, where the program, its drains and a collector may all
 * read and change them, from any thread and without a lock. Zeroed, all have their defaults.
 *
 * A setting keeps its slot for good, so a site can remember which one concerns it. Everything is
 * relaxed but a value, which publishes its name. What the program has written over counts as unset.
 */
#ifndef UH_FORMAT_SETTINGS_H
#define UH_FORMAT_SETTINGS_H

#include "format/record.h"

#include <stdatomic.h>

enum {
    UH_SETTING_SLOTS = 512, /* slot 0 is never set */
    UH_SETTING_NAME_MAX = 63,
    UH_SETTINGS_BYTES_MAX = 64 << 10, /* of the records of all */
    UH_UNSET = -1,

    UH_DEFAULT_LOG_INTERVAL_NS = 1000000000,
    UH_DEFAULT_MIN_DURATION_NS = 10000,
};

#define UH_SETTING_MAX ((INT64_C(1) << 48) - 2)

typedef struct uh_settings {
    _Atomic uint64_t values[UH_SETTING_SLOTS]; /* 0 if unset */
    _Atomic uint64_t keys[UH_SETTING_SLOTS];   /* 0 for a slot that is free, as are all after it */
    _Atomic uint64_t names[UH_SETTING_SLOTS][(UH_SETTING_NAME_MAX + 1) / sizeof(uint64_t)];
} uh_settings;

/* A setting with room for its name, into which `record` points. */
typedef struct uh_setting {
    struct uh_setting_record record;
    char name[UH_SETTING_NAME_MAX + 1];
} uh_setting;

static inline bool uh_setting_is_named(int64_t kind)
{
    return kind == UH_SETTING_HIDDEN || kind == UH_SETTING_BUDGET;
}

/* The slot that a setting has, or 0. */
uint32_t uh_setting_find(const uh_settings *settings, uh_setting_kind kind, uh_span name);

/* The slot of a setting, which takes a free one if it is new; 0 if there is none left. */
uint32_t uh_setting_slot(uh_settings *settings, uh_setting_kind kind, uh_span name);

/* The value in a slot, or UH_UNSET. */
int64_t uh_setting_value(const uh_settings *settings, uint32_t slot);

/* Takes the kind, name and value of a record. Any negative value unsets, and one that is too large
 * is the largest. Returns false if the kind is unknown, or there is no room. */
bool uh_settings_change(uh_settings *settings, const struct uh_setting_record *record);

/* Fills in the kind, name and value in a slot. Returns false if it holds no sound setting. */
bool uh_settings_read(const uh_settings *settings, uint32_t slot, uh_setting *setting);

/* One more than the last slot that is in use. */
uint32_t uh_settings_end(const uh_settings *settings);

/* Appends a record for each setting that has a slot, set or not. */
void uh_put_settings(uh_buffer *buffer, const uh_settings *settings);

/* Makes the changes in some records, as far as there is room. Returns false if they are malformed.
 */
bool uh_take_settings(uh_settings *settings, uh_span records);

/* Into zeroed settings, with each in the same slot. */
void uh_settings_copy(uh_settings *to, const uh_settings *from);

#endif
