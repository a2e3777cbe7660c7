/* How the copies of the recorder in a process become one.
 *
 * Plugins may each link the static library. The first copy to start leads, and the public functions
 * of all copies only call on its engine. Any thread. */
#ifndef UH_RECORDER_ENGINE_H
#define UH_RECORDER_ENGINE_H

#include "recorder/named.h"

/* Any change here raises the version of the signs, in each OS's file on modules. */
typedef struct uh_engine {
    void (*join)(uint64_t *gate);
    void (*part)(uint64_t *gate);

    void (*record_edge)(uh_site *site, uh_edge_kind kind);
    void (*record_long)(uh_site *site, uh_payload_type type, uh_span payload);
    void (*record_memory)(uh_site *heap, uh_payload_type type, const uint64_t *words, size_t count,
                          uh_site *to_heap);
    void (*record_switch)(const void *fiber, const char *name);
    void (*label)(const char *key, const char *value);
    void (*name_thread)(const char *name);
    void (*prepare_thread)(void);

    uh_site *(*named_site)(uh_site *place, const void *text, size_t size, uh_naming naming);
    uh_site *(*new_site)(const char *name, const char *category);
    void (*change_site)(uh_site *site, uh_span name, uh_span file, uint32_t line);

    uh_result (*start)(const uh_options *options);
    uh_result (*stop)(void);
    void (*flush)(void);
    void (*pause)(void);
    void (*resume)(void);
    uh_status (*status)(void);
    bool (*change_setting)(const struct uh_setting_record *record);

    size_t (*timers)(uh_timer_spread *timers, size_t capacity);
    size_t (*frames)(const char *thread, uh_past_frame *frames, size_t capacity);
    size_t (*zones)(const char *thread, uh_past_zone *zones, size_t capacity, int64_t *lost);
} uh_engine;

extern _Atomic(const uh_engine *) uh_known_leader;

const uh_engine *uh_find_leader(void);

/* Acquire: the leader's state is there for whoever sees it. */
static inline const uh_engine *uh_leader(void)
{
    const uh_engine *leader = atomic_load_explicit(&uh_known_leader, memory_order_acquire);
    return UH_LIKELY(leader) ? leader : uh_find_leader();
}

/* False once it is known that nothing is recorded. Relaxed, as the gate guards no data. */
static inline bool uh_may_record(void)
{
    return atomic_load_explicit(uh_shared(&uh_gate_), memory_order_relaxed) != 0;
}

#endif
