#include "recorder/process.h"

#include "recorder/cpu.h"
#include "recorder/output.h"
#include "recorder/thread.h"

#include <pthread.h>

/* It starts raised, so that a zone in the earliest constructor still comes here and finds out. */
int uh_active_ = 1;

static struct {
    pthread_mutex_t lock; /* for starting, and for the catalog */
    bool prepared;        /* what a forked child need not do again is done */
    uh_ring_origin origin;

    _Atomic(const uh_recording *) current; /* NULL, or &recording */
    uh_recording recording;
    bool has_output; /* it writes its own file, and has no collector */
    uh_link link;
    atomic_uint threads;        /* relaxed: it only has to give each a number of its own */
    uint32_t state_before_fork; /* of the forking thread's cursor */

    uint32_t sites; /* the highest id so far */
    size_t catalog_words;
    uint64_t *inherited; /* in a forked child that has not started yet: its parent's catalog */
} process = {.lock = PTHREAD_MUTEX_INITIALIZER, .sites = UH_OVERFLOW_SITE};

static void turn_off(void)
{
    __atomic_store_n(&uh_active_, 0, __ATOMIC_RELAXED);
}

static size_t catalog_size(void)
{
    return process.catalog_words * sizeof(uint64_t);
}

/* Fork handlers that were registered before these run between them, with the lock held, and in the
 * child with the parent's block. So the cursor is busy throughout, and their events are dropped. */
static void before_fork(void)
{
    uint32_t state = uh_thread_suspend();
    pthread_mutex_lock(&process.lock);
    process.state_before_fork = state;
}

static void after_fork(void)
{
    uint32_t state = process.state_before_fork;
    pthread_mutex_unlock(&process.lock);
    uh_thread_resume(state);
}

/* The child lets go of its parent's ring, and starts a recording of its own only with its first
 * event, since most children only go on to exec. Its sites keep their ids, so it keeps the
 * catalog. */
static void after_fork_in_child(void)
{
    uh_ring *ring = process.recording.ring;
    if (ring) {
        process.inherited = catalog_size() > 0 ? uh_os_map(catalog_size()) : NULL;
        if (process.inherited)
            memcpy(process.inherited, ring->catalog, catalog_size());
        if (process.has_output)
            uh_output_disown();
        else
            uh_os_leave_collector(ring);
    }
    process.recording.ring = NULL;
    /* Relaxed: the child has one thread. */
    atomic_store_explicit(&process.current, NULL, memory_order_relaxed);
    uh_thread_forked();
    after_fork();
}

static bool setting_is(const char *name, const char *value)
{
    const char *setting = uh_os_setting(name);
    return setting && strcmp(setting, value) == 0;
}

static bool prepare(void)
{
    uh_os_describe_program(&process.origin);
    process.recording.uses_counter =
        !setting_is("UNHITCH_CLOCK", "os") && uh_counter_is_trustworthy(uh_os_counter_verdict());
    process.recording.waits = !setting_is("UNHITCH_WHEN_FULL", "drop");
    process.origin.uses_counter = process.recording.uses_counter;
    process.prepared = uh_thread_watch_exits() &&
                       pthread_atfork(before_fork, after_fork, after_fork_in_child) == 0;
    return process.prepared;
}

static uh_ring *open_ring(void)
{
    const char *collector = uh_os_setting(UH_COLLECTOR_VARIABLE);
    const char *path = uh_os_setting("UNHITCH_OUTPUT");
    if (!(collector || path) || !(process.prepared || prepare()))
        return NULL;
    process.origin.pid = uh_os_process_id();
    uh_ring *ring =
        collector ? uh_os_join_collector(collector, &process.origin, &process.link) : NULL;
    process.has_output = !ring && path;
    return process.has_output ? uh_output_start(path, &process.origin) : ring;
}

/* Copies entries into the ring's catalog. Release: the drain that sees the first head sees all. */
static void publish(size_t word, uint64_t head, const void *rest, size_t size)
{
    uint64_t *entry = &process.recording.ring->catalog[word];
    memcpy(entry + 1, rest, size);
    __atomic_store_n(entry, head, __ATOMIC_RELEASE);
}

static void start(void)
{
    process.recording.ring = open_ring();
    if (!process.recording.ring) {
        turn_off();
        return;
    }
    if (process.inherited) {
        publish(0, process.inherited[0], process.inherited + 1, catalog_size() - sizeof(uint64_t));
        uh_os_unmap(process.inherited, catalog_size());
        process.inherited = NULL;
    }
    /* Release, for the threads that find the recording without taking the lock. */
    atomic_store_explicit(&process.current, &process.recording, memory_order_release);
}

const uh_recording *uh_process_recording(void)
{
    if (uh_process_is_active() && !atomic_load_explicit(&process.current, memory_order_acquire)) {
        int cancellation;
        pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancellation);
        pthread_mutex_lock(&process.lock);
        if (uh_process_is_active() && !process.recording.ring)
            start();
        pthread_mutex_unlock(&process.lock);
        pthread_setcancelstate(cancellation, NULL);
    }
    return uh_process_is_active() ? &process.recording : NULL;
}

bool uh_process_abandoned(void)
{
    if (uh_ring_is_closed(process.recording.ring) ||
        (!process.has_output && !uh_os_collector_lives(&process.link)))
        turn_off();
    return !uh_process_is_active();
}

void uh_process_count_intruder(void)
{
    const uh_recording *recording = atomic_load_explicit(&process.current, memory_order_acquire);
    /* Relaxed: no data goes with the count. */
    if (recording)
        atomic_fetch_add_explicit(&recording->ring->intruding, 1, memory_order_relaxed);
}

uint32_t uh_process_admit_thread(void)
{
    uint32_t serial = atomic_fetch_add_explicit(&process.threads, 1, memory_order_relaxed);
    return serial & ((1U << UH_THREAD_SERIAL_BITS) - 1);
}

static uh_span ring_text(const char *text)
{
    return uh_text_cut(uh_text(text), UH_RING_TEXT_MAX);
}

/* Under the lock. Returns false if there is no room. */
static bool add_to_catalog(const uh_record *record)
{
    static uint8_t bytes[UH_ENTRY_MAX];
    uh_span payload = {bytes, (size_t)(uh_record_store(bytes, record) - bytes)};
    size_t words = 1 + uh_words_for(payload.size);
    if (words > UH_CATALOG_WORDS - process.catalog_words)
        return false;
    publish(process.catalog_words, uh_payload_head(UH_PAYLOAD_RECORD, payload), bytes,
            payload.size);
    process.catalog_words += words;
    return true;
}

uint32_t uh_process_site(uh_site *site, int kind)
{
    /* Acquire and release: whoever uses the id has its entry in the catalog before their event. */
    uint32_t id = __atomic_load_n(&site->id, __ATOMIC_ACQUIRE);
    if (id)
        return id;
    pthread_mutex_lock(&process.lock);
    id = __atomic_load_n(&site->id, __ATOMIC_RELAXED);
    if (!id) {
        struct uh_site_record entry = {
            process.sites + 1, kind, site->line, ring_text(site->name), ring_text(site->file), {0}};
        bool added = add_to_catalog(&(uh_record){UH_RECORD_SITE, .site = entry});
        id = added ? ++process.sites : UH_OVERFLOW_SITE;
        __atomic_store_n(&site->id, id, __ATOMIC_RELEASE);
    }
    pthread_mutex_unlock(&process.lock);
    return id;
}

_Static_assert(UH_CATALOG_WORDS / 2 < 1 << UH_RING_SITE_BITS, "every site's id fits in an event");

/* The executable records for the collector to its last instant. Any other module may be going for
 * good, and must not leave its ring behind. */
void uh_process_unloading(void)
{
    bool may_be_unloaded = !uh_os_is_in_executable();
    if (may_be_unloaded)
        uh_os_leave_roll(&process.link);
    if (!atomic_load_explicit(&process.current, memory_order_acquire) ||
        !(process.has_output || may_be_unloaded))
        return;
    turn_off();
    if (process.has_output)
        uh_output_finish();
    if (may_be_unloaded)
        uh_os_discard(process.recording.ring, sizeof(uh_ring));
}
