#include "cli/attachment.h"

#include "cli/terminal.h"
#include "collect/family.h"
#include "drain/host.h"

#include <poll.h>
#include <sys/signalfd.h>
#include <unistd.h>

constexpr int64_t SECOND_NS = 1'000'000'000;
constexpr int POLL_MS = 20;

/* One Ctrl-C may come twice, as when `timeout` sends it both to us and to our group. */
constexpr int64_t ECHO_NS = SECOND_NS / 4;

/* For the end of the trace to come, however steadily the rest of it does. */
constexpr int64_t FAREWELL_NS = 60 * SECOND_NS;

typedef struct attachment {
    uh_download download;
    uh_writer *writer;
    uh_recorded recorded;
    struct uh_finish_record finish;
    int signal_fd;

    /* On the monotonic clock. */
    int64_t leave_ns; /* when it is to leave, or has */
    int64_t heard_ns; /* the last time that bytes came, or that it left */
    bool has_left;
} attachment;

static void define(void *context, const uh_record *record)
{
    attachment *a = context;
    a->recorded.flawed |= uh_is_flaw(record);
    if (record->kind == UH_RECORD_FINISH)
        a->finish = record->finish;
    else
        uh_writer_define(a->writer, record);
}

/* The writer compresses each block, and indexes it at its new place. */
static void add_block(void *context, const uh_block *block, const uh_columns *columns)
{
    attachment *a = context;
    uh_writer_add_block(a->writer, *block, columns);
    if (block->kind == UH_BLOCK_EVENTS) {
        a->recorded.zones += block->zones;
        a->recorded.frames += block->frames;
        a->recorded.duration_ns = uh_max(a->recorded.duration_ns, block->end_ns);
    }
}

/* Returns false if the user will wait no longer. */
static bool take_signal(attachment *a, int64_t now_ns)
{
    struct signalfd_siginfo info;
    if (read(a->signal_fd, &info, sizeof info) != sizeof info)
        return true;
    if (!a->has_left)
        a->leave_ns = now_ns;
    return now_ns - a->leave_ns < ECHO_NS;
}

/* Returns false once the end of the trace is not worth waiting for. */
static bool leave_when_due(attachment *a, int64_t now_ns)
{
    if (!a->has_left && now_ns >= a->leave_ns) {
        uh_link_leave(&a->download.link);
        a->has_left = true;
        a->leave_ns = a->heard_ns = now_ns;
    }
    return !a->has_left || (now_ns - a->heard_ns < UH_LINK_PATIENCE_S * SECOND_NS &&
                            now_ns - a->leave_ns < FAREWELL_NS);
}

static bool copy(attachment *a, GError **error)
{
    while (!a->download.inflow.ended && !uh_writer_flush(a->writer)) {
        struct pollfd news[] = {{a->signal_fd, POLLIN, 0}, {a->download.link.fd, POLLIN, 0}};
        poll(news, G_N_ELEMENTS(news), POLL_MS);
        int64_t now_ns = uh_monotonic_ns();
        if (news[1].revents && !uh_download_receive(&a->download, error))
            return false;
        if (news[1].revents)
            a->heard_ns = now_ns;
        bool goes_on = (!news[0].revents || take_signal(a, now_ns)) && leave_when_due(a, now_ns);
        if (!goes_on && !a->download.inflow.ended) {
            g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_FAILED,
                        "the program at %s has not sent the last of it", a->download.link.name);
            return false;
        }
    }
    return true;
}

/* Returns the exit status. */
static int stay(attachment *a, const uh_collect_hooks *hooks)
{
    int number = uh_writer_flush(a->writer);
    uh_writer_fail(a->writer, number ? number : hooks->connected(hooks->context));
    if (!uh_writer_error(a->writer))
        uh_say("attached to %s; Ctrl-C leaves the program running", a->download.link.name);
    g_autoptr(GError) trouble = nullptr;
    if (!copy(a, &trouble)) {
        uh_say("warning: the trace is incomplete: %s", trouble->message);
        a->finish.complete = false;
    }
    a->recorded.duration_ns = a->finish.end_ns = uh_max(a->finish.end_ns, a->recorded.duration_ns);
    number = uh_writer_finish(a->writer, a->finish);
    if (number)
        hooks->failed(hooks->context, number);
    return number || a->download.is_garbled ? UH_EXIT_BAD_INPUT : UH_EXIT_FINE;
}

bool uh_attach(const uh_contact *contact, int64_t duration_ns, uh_writer *writer,
               const uh_collect_hooks *hooks, uh_collect_result *result, GError **error)
{
    signal(SIGPIPE, SIG_IGN); /* a closed pipe is an error to report, not a death */
    attachment a = {.writer = writer};
    bool has_begun =
        uh_download_begin(&a.download, contact, (uh_inflow_taker){define, add_block, &a}, error);
    if (has_begun) {
        a.signal_fd = uh_watch_stop_signals(nullptr);
        a.leave_ns = duration_ns > 0 ? uh_monotonic_ns() + duration_ns : INT64_MAX;
        int status = stay(&a, hooks);
        *result = (uh_collect_result){status, .processes = 1, .recorded = a.recorded};
        close(a.signal_fd);
    }
    uh_download_end(&a.download);
    return has_begun;
}
