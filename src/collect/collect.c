#include "collect/collect.h"

#include "collect/family.h"
#include "collect/listener.h"
#include "drain/drain.h"
#include "drain/host.h"

#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#define SECONDS(count) ((int64_t)(count)*1000000000)

enum {
    FLUSH_NS = 200000000,
    IDLE_NS = 100000000,

    /* Past this many rings their pages are dropped now and then, to bound the collector's memory.
     */
    RESIDENT_RINGS = 2,
    PAGE_OUT_NS = 40000000,
};

/* How long a program may take to end once it is asked to. */
static const int64_t stopping_ns = SECONDS(5);

/* How long to wait for what an ended program has left running to connect. If nothing has been
 * recorded yet it was surely a launcher, and otherwise the rest is more likely some daemon. */
static const int64_t first_connection_ns = SECONDS(30);
static const int64_t later_connection_ns = SECONDS(5);

typedef struct collector {
    const uh_collect_hooks *hooks;
    uh_writer *writer;
    uh_drain *drain; /* NULL once the recording has ended */
    uh_listener listener;
    uh_family family;
    GArray *guests;
    unsigned processes;

    /* On the monotonic clock. */
    int64_t paged_out_ns;
    int64_t busy_ns;    /* the last time that the program or a recorded process was alive */
    int64_t unasked_ns; /* the last time that nobody had asked to stop */
    bool said_waiting;
} collector;

static void admit_guests(collector *c)
{
    uh_guest guest;
    uh_ring_origin origin;
    for (GError *refusal = NULL; uh_listener_accept(&c->listener, &guest, &origin, &refusal);) {
        if (refusal) {
            c->hooks->remark(refusal->message);
            g_clear_error(&refusal);
            continue;
        }
        if (uh_drain_add(c->drain, guest.ring, &origin))
            g_array_append_val(c->guests, guest);
        else
            uh_guest_detach(&guest);
        int error = c->processes++ == 0 ? c->hooks->connected(c->hooks->context) : 0;
        if (error)
            uh_writer_fail(c->writer, error);
    }
}

static void tend_guests(collector *c, int64_t now_ns)
{
    bool page_out = c->guests->len > RESIDENT_RINGS && now_ns - c->paged_out_ns >= PAGE_OUT_NS;
    if (page_out)
        c->paged_out_ns = now_ns;
    for (guint i = c->guests->len; i-- > 0;) {
        const uh_guest *guest = &g_array_index(c->guests, uh_guest, i);
        if (!uh_guest_lives(guest)) {
            uh_drain_remove(c->drain, guest->ring);
            uh_guest_detach(guest);
            g_array_remove_index_fast(c->guests, i);
        } else if (page_out) {
            uh_guest_page_out(guest);
        }
    }
}

static void end_recording(collector *c)
{
    uh_listener_close(&c->listener);
    bool killed = !c->family.program && WIFSIGNALED(c->family.status);
    int error =
        uh_drain_finish(g_steal_pointer(&c->drain), killed ? WTERMSIG(c->family.status) : 0);
    for (guint i = 0; i < c->guests->len; i++)
        uh_guest_detach(&g_array_index(c->guests, uh_guest, i));
    g_array_set_size(c->guests, 0);
    if (error)
        c->hooks->failed(c->hooks->context, error);
}

static bool should_go_on(collector *c, int64_t now_ns)
{
    const uh_family *family = &c->family;
    bool busy = family->program || c->guests->len > 0;
    c->busy_ns = busy ? now_ns : c->busy_ns;
    c->unasked_ns = family->stop_requests == 0 ? now_ns : c->unasked_ns;
    if (family->stop_requests > 0) {
        bool patient = family->stop_requests == 1 && now_ns - c->unasked_ns < stopping_ns;
        if (busy && !patient)
            c->hooks->remark("the recording has ended, but the program is still running");
        return busy && patient;
    }
    if (busy || !family->anyone_left || !c->drain)
        return busy;

    if (!c->said_waiting && now_ns - c->busy_ns > SECONDS(1)) {
        c->hooks->remark("waiting a while for the processes that the program left running, in case "
                         "they record; Ctrl-C ends the wait");
        c->said_waiting = true;
    }
    return now_ns - c->busy_ns < (c->processes ? later_connection_ns : first_connection_ns);
}

static void run(collector *c)
{
    int64_t now_ns = uh_monotonic_ns();
    for (int64_t sleep_ns = 0; should_go_on(c, now_ns);) {
        struct pollfd news[] = {{c->family.signal_fd, POLLIN, 0}, {c->listener.fd, POLLIN, 0}};
        ppoll(news, G_N_ELEMENTS(news), &(struct timespec){0, (long)sleep_ns}, NULL);
        now_ns = uh_monotonic_ns();
        if (news[0].revents)
            uh_family_update(&c->family);
        sleep_ns = IDLE_NS;
        if (!c->drain)
            continue;

        tend_guests(c, now_ns);
        if (news[1].revents)
            admit_guests(c);
        sleep_ns = uh_drain_poll(c->drain);
        if (uh_writer_error(c->writer))
            end_recording(c);
    }
}

static int exit_status_of(const uh_family *family)
{
    if (family->program)
        return 128 + family->stop_signal;
    return WIFSIGNALED(family->status) ? 128 + WTERMSIG(family->status)
                                       : WEXITSTATUS(family->status);
}

bool uh_collect(char **arguments, uh_writer *writer, const uh_collect_hooks *hooks,
                uh_collect_result *result, GError **error)
{
    g_autoptr(GArray) guests = g_array_new(FALSE, FALSE, sizeof(uh_guest));
    collector c = {.hooks = hooks, .writer = writer, .guests = guests};
    c.drain = uh_drain_new(writer, (uh_drain_options){"record", FLUSH_NS});
    if (!c.drain)
        g_error("out of memory");
    bool launched =
        uh_listener_open(&c.listener, error) &&
        uh_family_launch(&c.family, arguments, UH_COLLECTOR_VARIABLE, c.listener.address, error);
    if (launched) {
        run(&c);
        close(c.family.signal_fd);
    }
    if (c.drain)
        end_recording(&c);
    *result = (uh_collect_result){exit_status_of(&c.family), c.processes};
    return launched;
}
