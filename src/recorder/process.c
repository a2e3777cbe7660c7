#include "recorder/process.h"

#include "recorder/cpu.h"
#include "recorder/output.h"
#include "recorder/thread.h"

#include <pthread.h>

/* So that labels cannot crowd out the sites. */
enum {
    MAX_LABEL_WORDS = UH_CATALOG_WORDS / 16
};

/* It starts raised, so that a zone in the earliest constructor still comes here and finds out. */
int uh_active_ = 1;

static struct {
    pthread_mutex_t lock; /* for starting, and for the catalog */
    bool prepared;        /* what a forked child need not do again is done */
    uh_ring_origin origin;

    _Atomic(const uh_recording *) current; /* NULL, or &recording */
    uh_recording recording;
    int collector; /* the link to it, or -1 if the process writes its own file */
    atomic_uint threads;

    uint32_t sites; /* the highest id so far */
    size_t catalog_words;
    size_t label_words;
    uint64_t *inherited; /* in a forked child that has not started yet: its parent's catalog */
} process = {.lock = PTHREAD_MUTEX_INITIALIZER, .sites = UH_OVERFLOW_SITE};

static bool is_active(void)
{
    return __atomic_load_n(&uh_active_, __ATOMIC_RELAXED);
}

static void turn_off(void)
{
    __atomic_store_n(&uh_active_, 0, __ATOMIC_RELAXED);
}

static size_t catalog_size(void)
{
    return process.catalog_words * sizeof(uint64_t);
}

static void before_fork(void)
{
    pthread_mutex_lock(&process.lock);
}

static void after_fork_in_parent(void)
{
    pthread_mutex_unlock(&process.lock);
}

/* The child lets go of its parent's ring, and starts a recording of its own only with its first
 * event, since most children only go on to exec. Its sites keep their ids, so it keeps the catalog.
 */
static void after_fork_in_child(void)
{
    uh_ring *ring = process.recording.ring;
    if (ring) {
        process.inherited = catalog_size() > 0 ? uh_os_map(catalog_size()) : NULL;
        if (process.inherited)
            memcpy(process.inherited, ring->catalog, catalog_size());
        if (process.collector >= 0)
            uh_os_leave_collector(ring);
        else
            uh_output_disown();
    }
    process.recording.ring = NULL;
    atomic_store_explicit(&process.current, NULL, memory_order_relaxed);
    uh_thread_forked();
    pthread_mutex_unlock(&process.lock);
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
                       pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child) == 0;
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
        collector ? uh_os_join_collector(collector, &process.origin, &process.collector) : NULL;
    if (ring || !path)
        return ring;
    process.collector = -1;
    return uh_output_start(path, &process.origin);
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
    if (is_active() && !atomic_load_explicit(&process.current, memory_order_acquire)) {
        int cancellation;
        pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancellation);
        pthread_mutex_lock(&process.lock);
        if (is_active() && !process.recording.ring)
            start();
        pthread_mutex_unlock(&process.lock);
        pthread_setcancelstate(cancellation, NULL);
    }
    return is_active() ? &process.recording : NULL;
}

bool uh_process_abandoned(void)
{
    const uh_ring *ring = process.recording.ring;
    if (atomic_load_explicit(&ring->closed, memory_order_relaxed) == UH_RING_CLOSED ||
        (process.collector >= 0 && !uh_os_collector_lives(process.collector)))
        turn_off();
    return !is_active();
}

void uh_process_count_loss(void)
{
    const uh_recording *recording = atomic_load_explicit(&process.current, memory_order_acquire);
    if (recording)
        atomic_fetch_add_explicit(&recording->ring->lost, 1, memory_order_relaxed);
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

/* Under the lock. Returns the words that the entry took, or 0 if there is no room. */
static size_t add_to_catalog(const uh_record *record)
{
    static uint8_t bytes[UH_ENTRY_MAX];
    uh_span payload = {bytes, (size_t)(uh_record_store(bytes, record) - bytes)};
    size_t words = 1 + uh_words_for(payload.size);
    if (words > UH_CATALOG_WORDS - process.catalog_words)
        return 0;
    publish(process.catalog_words, uh_payload_head(UH_PAYLOAD_RECORD, payload), bytes,
            payload.size);
    process.catalog_words += words;
    return words;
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

void uh_process_label(const char *key, const char *value)
{
    uh_record label = {UH_RECORD_LABEL, .label = {ring_text(key), ring_text(value)}};
    pthread_mutex_lock(&process.lock);
    size_t words = process.label_words < MAX_LABEL_WORDS ? add_to_catalog(&label) : 0;
    process.label_words += words;
    pthread_mutex_unlock(&process.lock);
    if (words == 0)
        uh_process_count_loss();
}

/* Recording starts before main, so that the first frame does not pay for it. The priorities put
 * these around the program's own constructors and destructors. */

__attribute__((constructor(101))) static void on_load(void)
{
    uh_visit visit;
    if (uh_thread_enter(&visit))
        uh_thread_leave(&visit);
}

__attribute__((destructor(101))) static void on_unload(void)
{
    uh_thread_unloading();
    if (atomic_load_explicit(&process.current, memory_order_acquire) && process.collector < 0) {
        turn_off();
        uh_output_finish();
    }
}
