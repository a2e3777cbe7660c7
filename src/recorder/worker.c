#include "recorder/worker.h"

#include "drain/host.h"
#include "recorder/herald.h"
#include "recorder/local.h"
#include "recorder/outputs.h"
#include "recorder/process.h"

#include <stdarg.h>
#include <stdio.h>

enum {
    CHECK_NS = 250000000
};

uh_worker *const uh_workers[] = {&uh_file_worker, &uh_socket_worker, &uh_monitor_worker, &uh_herald,
                                 NULL};

static atomic_bool orphaned;

uh_result uh_worker_report(uh_worker *worker, uh_result result, const char *format, ...)
{
    if (!worker->has_news) {
        va_list arguments;
        va_start(arguments, format);
        vsnprintf(worker->news, sizeof worker->news, format, arguments);
        va_end(arguments);
        worker->has_news = true;
    }
    return worker->result = result;
}

/* A process ends with its last thread, which ours must not prevent. */
static void look_around(void)
{
    unsigned count = 0;
    for (uh_worker *const *worker = uh_workers; *worker; worker++)
        count += (*worker)->running;
    if (uh_os_only_threads_left(count))
        orphaned = true;
    uh_process_check_collector();
}

static int64_t begin(uh_worker *worker)
{
    if (!worker->is_herald)
        uh_os_isolate_descriptors();
    bool begun = worker->steps.begin() == UH_OK;
    worker->check_due_ns = uh_monotonic_ns() + CHECK_NS;
    worker->running = begun;
    worker->answered++;
    return begun ? 0 : UH_NO_MORE_TURNS;
}

static int64_t end(uh_worker *worker)
{
    /* The herald is the last, as that thread runs the program's exit handlers. */
    if (worker->is_herald && orphaned) {
        for (uh_worker *const *other = uh_workers; *other != worker; other++)
            uh_worker_stop(*other);
    }
    worker->steps.end();
    return UH_NO_MORE_TURNS;
}

static int64_t take_turn(uh_os_thread *thread)
{
    uh_worker *worker = (uh_worker *)thread;
    /* The program's allocator may have zones, which must not wait for these very threads. */
    uh_own_local()->cursor.state = UH_CURSOR_MUTED;
    if (worker->answered == 0)
        return begin(worker);
    if (worker->stopping || (worker->is_herald && orphaned))
        return end(worker);
    unsigned asked = worker->asked;
    if (asked != worker->answered) {
        worker->steps.flush();
        worker->answered = asked;
        return 0;
    }
    if (!worker->is_herald && uh_monotonic_ns() >= worker->check_due_ns) {
        look_around();
        worker->check_due_ns = uh_monotonic_ns() + CHECK_NS;
    }
    return worker->steps.step();
}

static void await_answer(uh_worker *worker)
{
    while (worker->answered != worker->asked && uh_os_thread_await(&worker->thread))
        continue;
}

uh_result uh_worker_start(uh_worker *worker)
{
    worker->thread.take_turn = take_turn;
    worker->result = UH_OK;
    worker->stopping = false;
    worker->answered = 0;
    worker->asked = 1;
    int error = uh_os_thread_start(&worker->thread);
    if (error)
        return uh_worker_report(worker, UH_NO_RESOURCES, "cannot start a thread: %s",
                                strerror(error));
    await_answer(worker);
    if (worker->running)
        return UH_OK;
    uh_os_thread_join(&worker->thread);
    return worker->result;
}

void uh_worker_flush(uh_worker *worker)
{
    if (worker->running) {
        worker->asked++;
        await_answer(worker);
    }
}

uh_result uh_worker_stop(uh_worker *worker)
{
    if (!worker->running)
        return UH_OK;
    /* It is not counted from here on, or once it is gone a thread of the program would be
     * taken for it. */
    worker->running = false;
    worker->stopping = true;
    if (!uh_os_thread_join(&worker->thread) && worker == &uh_monitor_worker)
        uh_abandon_monitor();
    return worker->result;
}

void uh_workers_forked(void)
{
    for (uh_worker *const *worker = uh_workers; *worker; worker++) {
        (*worker)->running = false;
        (*worker)->has_news = false;
    }
}
