#include "collect/collect.h"

#include "collect/family.h"
#include "collect/intercom.h"
#include "collect/symbolizer.h"
#include "drain/drain.h"
#include "drain/host.h"

#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

constexpr int64_t SECOND_NS = 1'000'000'000;
constexpr int64_t IDLE_NS = SECOND_NS / 10;

/* Past this, the rings' pages are dropped from the collector, to bound its memory. */
constexpr int64_t RESIDENT_SHARED_BYTES = 32 << 20;

/* How long the recording goes on after a request to stop: for processes that cannot have heard the
 * first, and for any after the second, which they may be dying of. */
constexpr int64_t FIRST_REQUEST_NS = 5 * SECOND_NS;
constexpr int64_t SECOND_REQUEST_NS = SECOND_NS / 4;

/* How long to wait for what an ended program has left running to connect. If nothing has been
 * recorded yet it was surely a launcher, and otherwise the rest is more likely some daemon. */
constexpr int64_t FIRST_CONNECTION_NS = 30 * SECOND_NS;
constexpr int64_t LATER_CONNECTION_NS = 5 * SECOND_NS;

typedef struct collector {
    const uh_collect_hooks *hooks;
    uh_writer *writer;
    uh_drain *drain; /* NULL once the recording has ended */
    uh_listener listener;
    uh_family family;
    GArray *guests;
    int intercom_fd;
    uh_collect_result result;

    /* On the monotonic clock. */
    int64_t busy_ns;    /* the last time that the program or a recorded process was alive */
    int64_t awaited_ns; /* the last time that one with the recorder had yet to connect */
    const char *excuse; /* the last that was given for waiting */
} collector;

static void admit_guests(collector *c)
{
    uh_guest guest;
    uh_ring_origin origin;
    for (GError *refusal = nullptr; uh_listener_accept(&c->listener, &guest, &origin, &refusal);) {
        if (refusal) {
            c->hooks->remark(refusal->message);
            g_clear_error(&refusal);
            c->result.refused++;
            continue;
        }
        if (uh_drain_add(c->drain, guest.ring, &origin, (uh_seat){}))
            g_array_append_val(c->guests, guest);
        else
            uh_guest_detach(&guest);
        int error = c->result.processes++ == 0 ? c->hooks->connected(c->hooks->context) : 0;
        if (error)
            uh_writer_fail(c->writer, error);
    }
}

static const uh_guest *guest_at(const collector *c, guint index)
{
    return &g_array_index(c->guests, uh_guest, index);
}

static void dismiss_guest(collector *c, guint index)
{
    uh_drain_remove(c->drain, guest_at(c, index)->ring);
    uh_guest_detach(guest_at(c, index));
    g_array_remove_index_fast(c->guests, index);
}

static int64_t resident_shared_bytes(void)
{
    char pages[128]; /* in all, resident, shared, ... */
    uh_read_text("/proc/self/statm", pages, sizeof pages);
    char *rest = pages;
    int64_t shared = 0;
    for (int field = 0; field < 3; field++)
        shared = g_ascii_strtoll(rest, &rest, 10);
    return shared * sysconf(_SC_PAGESIZE);
}

static void tend_guests(collector *c)
{
    if (c->guests->len > 1 && resident_shared_bytes() > RESIDENT_SHARED_BYTES) {
        for (guint i = 0; i < c->guests->len; i++)
            uh_guest_page_out(guest_at(c, i));
    }
    for (guint i = c->guests->len; i-- > 0;) {
        if (!uh_guest_lives(guest_at(c, i)))
            dismiss_guest(c, i);
    }
}

static void end_recording(collector *c)
{
    uh_listener_close(&c->listener);
    while (c->guests->len > 0)
        dismiss_guest(c, 0);
    bool killed = !c->family.program && WIFSIGNALED(c->family.status);
    int error = uh_drain_finish(g_steal_pointer(&c->drain), killed ? WTERMSIG(c->family.status) : 0,
                                &c->result.recorded);
    if (error)
        c->hooks->failed(c->hooks->context, error);
}

/* Says why the command has not ended, once that may puzzle the user. */
static void excuse(collector *c, int64_t waited_ns, const char *text)
{
    if (waited_ns > SECOND_NS && c->excuse != text) {
        c->hooks->remark(text);
        c->excuse = text;
    }
}

/* Whether a process that was asked to stop is still running, as it has every right to. */
static bool anyone_declines(const collector *c)
{
    bool found = c->family.program != 0;
    for (guint i = 0; !found && i < c->guests->len; i++)
        found = uh_family_hears(guest_at(c, i)->pid);
    return found;
}

static bool waits_for_stop(collector *c, int64_t now_ns)
{
    int64_t waited_ns = now_ns - c->family.requested_ns;
    bool patient = c->family.stop_requests == 1 ? waited_ns < FIRST_REQUEST_NS || anyone_declines(c)
                                                : waited_ns < SECOND_REQUEST_NS;
    if (patient)
        excuse(c, waited_ns, "waiting for the program to end; a second Ctrl-C ends the trace now");
    else
        c->hooks->remark("the recording has ended, but the program is still running");
    return patient;
}

static bool waits_for_guests(collector *c, int64_t now_ns)
{
    excuse(c, now_ns - c->busy_ns,
           "waiting for the processes that the program left running, in case they record; Ctrl-C "
           "ends the wait");
    if (uh_listener_expects_guests(&c->listener))
        c->awaited_ns = now_ns;
    int64_t waited_ns = now_ns - MAX(c->awaited_ns, c->busy_ns);
    bool patient = waited_ns < (c->result.processes ? LATER_CONNECTION_NS : FIRST_CONNECTION_NS);
    if (!patient)
        c->hooks->remark(
            "none of them uses unhitch yet; whatever they start later is not recorded");
    return patient;
}

static bool should_go_on(collector *c, int64_t now_ns)
{
    bool busy = c->family.program || c->guests->len > 0;
    if (busy)
        c->busy_ns = now_ns;
    if (c->family.stop_requests > 0)
        return busy && waits_for_stop(c, now_ns);
    return busy || (c->drain && c->family.anyone_left && waits_for_guests(c, now_ns));
}

static void run(collector *c)
{
    int64_t now_ns = uh_monotonic_ns();
    for (int64_t sleep_ns = 0; should_go_on(c, now_ns);) {
        struct pollfd news[] = {{c->family.signal_fd, POLLIN, 0},
                                {c->listener.fd, POLLIN, 0},
                                {c->intercom_fd, POLLIN, 0}};
        ppoll(news, G_N_ELEMENTS(news), &(struct timespec){0, (long)sleep_ns}, nullptr);
        now_ns = uh_monotonic_ns();
        if (news[0].revents || c->family.stop_requests > 0)
            uh_family_update(&c->family);
        if (news[2].revents && !uh_intercom_answer(c->intercom_fd, c->guests))
            c->intercom_fd = -1;
        sleep_ns = IDLE_NS;
        if (!c->drain)
            continue;

        tend_guests(c);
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

bool uh_collect(char **arguments, uh_writer *writer, int64_t flush_ns,
                const uh_collect_hooks *hooks, uh_collect_result *result, GError **error)
{
    g_autoptr(GArray) guests = g_array_new(FALSE, FALSE, sizeof(uh_guest));
    collector c = {
        .hooks = hooks, .writer = writer, .guests = guests, .intercom_fd = hooks->intercom_fd};
    c.drain = uh_drain_new(uh_receiver_over(writer), (uh_drain_options){"record", flush_ns});
    if (!c.drain)
        g_error("out of memory");
    uh_symbolizer symbolizer = uh_symbolizer_new();
    uh_drain_use_symbolizer(c.drain, symbolizer);
    bool launched =
        uh_listener_open(&c.listener, error) &&
        uh_family_launch(&c.family, arguments, UH_COLLECTOR_VARIABLE, c.listener.address, error);
    if (launched) {
        run(&c);
        close(c.family.signal_fd);
    }
    if (c.drain)
        end_recording(&c);
    uh_symbolizer_free(symbolizer);
    c.result.exit_status = exit_status_of(&c.family);
    *result = c.result;
    return launched;
}
