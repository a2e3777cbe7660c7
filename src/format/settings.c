#include "format/settings.h"

#include "format/hash.h"

enum {
    KIND_BITS = 8,
    VALUE_BITS = 48,
    UNNAMED_SETTINGS = UH_SETTING_KINDS - UH_SETTING_LOG_OVER_BUDGET, /* always find room */
};

static uint64_t peek(const _Atomic uint64_t *word)
{
    return atomic_load_explicit(word, memory_order_relaxed);
}

static void poke(_Atomic uint64_t *word, uint64_t value)
{
    atomic_store_explicit(word, value, memory_order_relaxed);
}

static uint64_t key_of(uint64_t kind, uh_span name)
{
    return uh_hash(name) << KIND_BITS | kind;
}

/* One more than the value, under a check. */
static uint64_t value_word(int64_t value, uint64_t key)
{
    uint64_t low = (uint64_t)value + 1;
    return value < 0 ? 0 : ((low ^ key) * UH_GOLDEN_RATIO >> VALUE_BITS) << VALUE_BITS | low;
}

/* Whoever finds a slot writes its name again, as the one who took it may not have got that far. */
static void write_name(uh_settings *settings, uint32_t slot, uh_span name)
{
    uint64_t words[UH_COUNT(settings->names[slot])] = {0};
    if (name.size > 0)
        memcpy(words, name.data, name.size);
    for (size_t i = 0; i < UH_COUNT(words); i++)
        poke(&settings->names[slot][i], words[i]);
}

uint32_t uh_setting_find(const uh_settings *settings, uh_setting_kind kind, uh_span name)
{
    uint64_t key = key_of(kind, uh_text_cut(name, UH_SETTING_NAME_MAX));
    for (uint32_t slot = 1; slot < UH_SETTING_SLOTS; slot++) {
        if (peek(&settings->keys[slot]) == key)
            return slot;
    }
    return 0;
}

uint32_t uh_setting_slot(uh_settings *settings, uh_setting_kind kind, uh_span name)
{
    name = uh_text_cut(name, UH_SETTING_NAME_MAX);
    uint64_t key = key_of(kind, name);
    uint32_t end = UH_SETTING_SLOTS - (uh_setting_is_named(kind) ? UNNAMED_SETTINGS : 0);
    for (uint32_t slot = 1; slot < end; slot++) {
        uint64_t found = peek(&settings->keys[slot]);
        bool taken = found == 0 && atomic_compare_exchange_strong_explicit(
                                       &settings->keys[slot], &found, key, memory_order_relaxed,
                                       memory_order_relaxed);
        if (taken || found == key) {
            write_name(settings, slot, name);
            return slot;
        }
    }
    return 0;
}

int64_t uh_setting_value(const uh_settings *settings, uint32_t slot)
{
    uint64_t word = atomic_load_explicit(&settings->values[slot], memory_order_acquire);
    int64_t value = (int64_t)(word & ((UINT64_C(1) << VALUE_BITS) - 1)) - 1;
    return word && slot && word == value_word(value, peek(&settings->keys[slot])) ? value
                                                                                  : UH_UNSET;
}

bool uh_settings_change(uh_settings *settings, const struct uh_setting_record *record)
{
    if (record->kind <= 0 || record->kind >= UH_SETTING_KINDS)
        return false;
    uh_setting_kind kind = (uh_setting_kind)record->kind;
    uint32_t slot =
        uh_setting_slot(settings, kind, uh_setting_is_named(kind) ? record->name : (uh_span){0});
    /* The inlined path takes any value for a category that is off. */
    bool unsets = kind == UH_SETTING_HIDDEN && record->value == 0;
    int64_t value = unsets ? UH_UNSET : uh_min(record->value, UH_SETTING_MAX);
    if (slot)
        atomic_store_explicit(&settings->values[slot],
                              value_word(value, peek(&settings->keys[slot])), memory_order_release);
    return slot != 0;
}

bool uh_settings_read(const uh_settings *settings, uint32_t slot, uh_setting *setting)
{
    int64_t value = uh_setting_value(settings, slot);
    for (size_t i = 0; i < UH_COUNT(settings->names[slot]); i++) {
        uint64_t word = peek(&settings->names[slot][i]);
        memcpy(setting->name + i * sizeof word, &word, sizeof word);
    }
    setting->name[UH_SETTING_NAME_MAX] = '\0';
    uint64_t key = peek(&settings->keys[slot]);
    uint64_t kind = key & ((1U << KIND_BITS) - 1);
    setting->record =
        (struct uh_setting_record){(int64_t)kind, value, uh_text(setting->name), 0, 0};
    return kind != 0 && key == key_of(kind, setting->record.name);
}

uint32_t uh_settings_end(const uh_settings *settings)
{
    uint32_t slot = 1;
    while (slot < UH_SETTING_SLOTS && peek(&settings->keys[slot]))
        slot++;
    return slot;
}

void uh_put_settings(uh_buffer *buffer, const uh_settings *settings)
{
    for (uint32_t slot = 1, end = uh_settings_end(settings); slot < end; slot++) {
        uh_setting setting;
        if (uh_settings_read(settings, slot, &setting))
            uh_put_record(buffer, &(uh_record){UH_RECORD_SETTING, .setting = setting.record});
    }
}

bool uh_take_settings(uh_settings *settings, uh_span records)
{
    uh_cursor cursor = uh_cursor_over(records);
    for (uh_record record; uh_take_record(&cursor, &record);) {
        if (record.kind == UH_RECORD_SETTING)
            uh_settings_change(settings, &record.setting);
    }
    return !cursor.failed;
}

void uh_settings_copy(uh_settings *to, const uh_settings *from)
{
    for (uint32_t slot = 1, end = uh_settings_end(from); slot < end; slot++) {
        poke(&to->keys[slot], peek(&from->keys[slot]));
        for (size_t i = 0; i < UH_COUNT(from->names[slot]); i++)
            poke(&to->names[slot][i], peek(&from->names[slot][i]));
        atomic_store_explicit(&to->values[slot], peek(&from->values[slot]), memory_order_release);
    }
}
