#include "recorder/control.h"

#include "drain/host.h"
#include "recorder/events.h"
#include "recorder/herald.h"
#include "recorder/outputs.h"
#include "recorder/tap.h"
#include "recorder/thread.h"

#include <errno.h>

enum {
    DEFAULT_KEPT_ZONES = 1 << 16,
    MOST_KEPT_ZONES = 1 << 26,
};

/* What someone has asked for, with paths that stay right when the program changes its folder. */
typedef struct wish {
    uh_options options;
    char output[UH_PATH_SIZE];
    char log_file[UH_PATH_SIZE];
} wish;

/* Under UH_LOCK_CONTROL. */
static struct {
    bool watching; /* forks and the exits of threads */
    bool drops;    /* the environment says that no thread may wait */
    bool forked;
    wish environment;
    wish program;
    atomic_bool started; /* by the program; a forked child reads it without the lock */
    int cancellation;
    int saved_errno;

    uint32_t state_before_fork; /* of the forking thread's cursor; under UH_LOCK_STATE */
} control;

/* Returns false in a hook, which would wait for itself. */
static bool lock(void)
{
    uh_local *local = uh_own_local();
    if (local->in_control || local->cursor.state == UH_CURSOR_MUTED)
        return false;
    int saved_errno = errno;
    int cancellation = uh_os_hold_cancellation();
    local->in_control = true;
    uh_lock(UH_LOCK_CONTROL);
    control.cancellation = cancellation;
    control.saved_errno = saved_errno;
    return true;
}

static void unlock(void)
{
    int cancellation = control.cancellation;
    errno = control.saved_errno;
    uh_unlock(UH_LOCK_CONTROL);
    uh_own_local()->in_control = false;
    uh_os_restore_cancellation(cancellation);
}

/* ---- Workers ---- */

static bool logs(const uh_options *options)
{
    return options->log_to_console || options->log_file || options->log;
}

static bool has_readers_of_its_own(void)
{
    return uh_file_worker.running || uh_socket_worker.running || uh_monitor_worker.running;
}

/* A path that is too long stays as it is, for the attempt to create it to say so. */
static const char *anchored(const char *path, bool inherited, char *room)
{
    if (!path || !*path)
        return NULL;
    return uh_os_anchor_path(path, inherited, room) ? room : path;
}

static void make_wish(wish *w, const uh_options *options)
{
    bool inherited = w == &control.environment;
    w->options = *options;
    w->options.output = anchored(options->output, inherited, w->output);
    w->options.log_file = anchored(options->log_file, inherited, w->log_file);
}

static uh_result start_worker(uh_worker *worker, bool from_environment)
{
    worker->from_environment = from_environment;
    if (!uh_process_need_ring())
        return uh_worker_report(worker, UH_NO_RESOURCES, "there is no memory to record in");
    return uh_worker_start(worker);
}

static uh_result start_socket(const uh_options *options, bool from_environment)
{
    if (!options->listen || !*options->listen || uh_socket_worker.running)
        return UH_OK;
    uh_socket_configure(options->listen, options->token);
    return start_worker(&uh_socket_worker, from_environment);
}

static uh_result start_file(const uh_options *options, bool from_environment)
{
    if (!options->output || uh_file_worker.running)
        return UH_OK;
    uh_file_configure(options->output, !options->drop_when_full && !control.drops);
    return start_worker(&uh_file_worker, from_environment);
}

static uh_result start_monitor(const uh_options *options, bool from_environment)
{
    if (!options->figures && !logs(options))
        return UH_OK;
    if (options->log_file) {
        uh_herald.from_environment |= from_environment;
        uh_result result = uh_herald_open_file(options->log_file);
        if (result != UH_OK)
            return result;
    }
    size_t kept = options->kept_zones ? options->kept_zones : DEFAULT_KEPT_ZONES;
    kept = kept < MOST_KEPT_ZONES ? kept : MOST_KEPT_ZONES;
    uh_monitor_worker_configure((uh_monitor_options){
        options->figures ? kept : 0, logs(options) || logs(&control.environment.options)});
    return uh_monitor_worker.running ? UH_OK : start_worker(&uh_monitor_worker, from_environment);
}

static void configure_herald(const uh_options *options)
{
    uh_options merged = *options;
    merged.log_to_console |= control.environment.options.log_to_console;
    uh_herald_configure(&merged);
}

static uh_result start_herald(void)
{
    uh_herald_tell_news();
    return has_readers_of_its_own() ? uh_worker_start(&uh_herald) : UH_OK;
}

static void forget_program(void)
{
    static const uh_options none;
    control.started = false;
    configure_herald(&none);
    if (!has_readers_of_its_own()) {
        uh_release_monitor();
        uh_taps_configure(&none);
        uh_use_allocator((uh_allocator){0});
    }
}

static uh_result stop_all(void)
{
    uh_result result = UH_OK;
    for (uh_worker *const *worker = uh_workers; *worker; worker++) {
        uh_result ended = uh_worker_stop(*worker);
        result = result == UH_OK ? ended : result;
    }
    uh_result closed = uh_herald_close_file();
    uh_herald_tell_news();
    uh_herald.from_environment = false;
    control.environment.options = (uh_options){0};
    forget_program();
    return result == UH_OK ? closed : result;
}

/* If anything fails, this undoes what it has started. */
static uh_result start_for_program(void)
{
    const uh_options *options = &control.program.options;
    uh_worker_stop(&uh_herald);
    if (!has_readers_of_its_own()) {
        uh_use_allocator((uh_allocator){options->reallocate, options->context});
        uh_taps_configure(options);
    }
    configure_herald(options);
    uh_result result = start_socket(options, false);
    result = result == UH_OK ? start_monitor(options, false) : result;
    result = result == UH_OK ? start_file(options, false) : result;
    result = result == UH_OK ? start_herald() : result;
    control.started = result == UH_OK;
    if (result == UH_OK)
        return UH_OK;

    uh_herald_tell_news();
    for (uh_worker *const *worker = uh_workers; *worker; worker++) {
        if (!(*worker)->from_environment)
            uh_worker_stop(*worker);
    }
    if (!uh_herald.from_environment)
        uh_herald_close_file();
    forget_program();
    start_herald();
    return result;
}

/* ---- The environment, and forks ---- */

/* Fork handlers that were registered before these run between them, and in the child with the
 * parent's block. So the cursor is busy throughout, and their events are dropped. */
static void before_fork(void)
{
    uint32_t state = uh_cursor_suspend();
    uh_lock(UH_LOCK_STATE);
    control.state_before_fork = state;
}

static void after_fork(void)
{
    uint32_t state = control.state_before_fork;
    uh_unlock(UH_LOCK_STATE);
    uh_cursor_restore(state);
}

/* The child starts a recording of its own only with its first event, since most children only go on
 * to exec. The memory of its parent's drains stays: they may have been in the middle of anything.
 */
static void after_fork_in_child(void)
{
    uh_unlock(UH_LOCK_STATE);
    uh_reset_locks();
    uh_workers_forked();
    uh_herald_forked();
    uh_abandon_monitor();
    uh_process_forked();
    uh_thread_forked(uh_own_local());
    control.forked = true;
    control.started = control.started && !uh_process.decided;
    uint32_t state = control.state_before_fork;
    uh_cursor_restore(state >= UH_GATE_INLINE ? UH_CURSOR_CLOSED : state);
}

static bool setting_is(const char *name, const char *value)
{
    const char *setting = uh_os_setting(name);
    return setting && strcmp(setting, value) == 0;
}

/* The collector takes the place of a file, and the port stays the parent's. */
static void start_for_environment(void)
{
    control.drops = setting_is("UNHITCH_WHEN_FULL", "drop");
    const char *collector = uh_os_setting(UH_COLLECTOR_VARIABLE);
    bool collected = collector && uh_process_join_collector(collector, !control.drops);
    bool console = setting_is("UNHITCH_LOG", "console");
    make_wish(&control.environment,
              &(uh_options){
                  .output = collected ? NULL : uh_os_setting("UNHITCH_OUTPUT"),
                  .listen = control.forked ? NULL : uh_os_setting("UNHITCH_LISTEN"),
                  .token = uh_os_setting("UNHITCH_TOKEN"),
                  .log_to_console = console,
                  .log_file = console ? NULL : uh_os_setting("UNHITCH_LOG"),
              });
    const uh_options *options = &control.environment.options;
    configure_herald(options);
    start_socket(options, true);
    start_monitor(options, true);
    start_file(options, true);
    if (start_herald() != UH_OK) {
        uh_herald.from_environment = true;
        stop_all();
    }
}

void uh_control_decide(void)
{
    if (!lock())
        return;
    if (!control.watching)
        control.watching = uh_os_watch_exits(uh_record_exit) &&
                           uh_os_watch_forks(before_fork, after_fork, after_fork_in_child);
    if (!uh_process.decided && control.watching) {
        start_for_environment();
        control.program.options.listen = NULL;
        if (control.started)
            start_for_program();
    }
    uh_process_set_decided();
    unlock();
}

/* ---- The program ---- */

uh_result uh_control_start(const uh_options *options)
{
    uh_recording_ring();
    if (!lock())
        return UH_CALLED_FROM_HOOK;
    uh_result result = control.watching ? UH_ALREADY_STARTED : UH_NO_RESOURCES;
    if (control.watching && !control.started) {
        make_wish(&control.program, options ? options : &(uh_options){0});
        result = start_for_program();
    }
    unlock();
    return result;
}

uh_result uh_control_stop(void)
{
    uh_record_farewell();
    if (!lock())
        return UH_CALLED_FROM_HOOK;
    uh_result result = stop_all();
    unlock();
    return result;
}

void uh_control_flush(void)
{
    if (!lock())
        return;
    for (uh_worker *const *worker = uh_workers; *worker; worker++)
        uh_worker_flush(*worker);
    unlock();
}

uh_status uh_control_status(void)
{
    uh_recording_ring();
    const uh_ring *ring = uh_process.ring;
    return (uh_status){
        uh_process.readers != 0, uh_process.paused_ns != 0,
        uh_file_path(),          uh_socket_port(),
        uh_socket_peers(),       ring ? (int64_t)(ring->homeless + ring->intruding) : 0};
}

void uh_control_prefault(void)
{
    if (!lock())
        return;
    uh_process_prefault();
    uh_os_prefault_modules();
    unlock();
}

/* A module that stays records for the collector to its last instant. */
void uh_control_unloading(bool stays)
{
    uh_control_stop();
    if (stays)
        return;
    /* No thread may be left with a destructor whose code is gone. */
    uh_os_stop_watching_exits();
    uh_process_unloading();
}
