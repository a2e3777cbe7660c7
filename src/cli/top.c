/* `unhitch top`: the recent figures of a listening program or a growing trace, live in a terminal.
 */
#include "cli/commands.h"
#include "cli/contact.h"
#include "cli/options.h"
#include "cli/source.h"
#include "cli/terminal.h"
#include "cli/top_page.h"
#include "reader/follower.h"
#include "reader/recent.h"

#include <poll.h>

constexpr int64_t SPAN_NS = 2'000'000'000;
constexpr gint64 REFRESH_US = 500'000;

/* How far behind its latest event a trace is whole, as its threads are written out in turn. */
constexpr int64_t LAG_NS = 250'000'000;

typedef struct watch {
    /* The source is the first two, or the third. */
    uh_recent *recent;
    uh_download download;
    uh_follower *follower;
    bool has_ended;
    GError *trouble; /* that it has ended with */

    uh_request request;
    uh_trace *trace;
    uh_report *report;
} watch;

/* ---- The figures ---- */

/* No address has a slash or ends like a trace, so a file cannot be taken for a host. */
static bool is_trace(const char *operand)
{
    return strchr(operand, '/') || g_str_has_suffix(operand, ".unhitch") ||
           g_str_has_suffix(operand, ".ctf");
}

static bool open_source(watch *w, const uh_contact *contact, GError **error)
{
    if (!is_trace(contact->address)) {
        w->recent = uh_recent_new(SPAN_NS + LAG_NS);
        return uh_download_begin(&w->download, contact, uh_recent_taker(w->recent), error);
    }
    w->follower = uh_source_follow(contact->address, true, error);
    uh_progress_title(nullptr);
    return w->follower != nullptr;
}

static void close_watch(watch *w)
{
    g_clear_pointer(&w->report, uh_report_free);
    g_clear_pointer(&w->trace, uh_trace_close);
    g_clear_pointer(&w->follower, uh_follower_free);
    if (w->recent)
        uh_download_end(&w->download);
    g_clear_pointer(&w->recent, uh_recent_free);
    g_clear_error(&w->trouble);
}

static void receive(watch *w)
{
    w->has_ended = !uh_download_receive(&w->download, &w->trouble) || w->download.inflow.ended;
}

static bool ask(watch *w, GError **error)
{
    g_clear_pointer(&w->report, uh_report_free);
    w->report = uh_query_run(&uh_query_top, w->trace, &w->request, error);
    return w->report->answer != nullptr;
}

static bool refresh(watch *w, GError **error)
{
    int64_t from_ns = 0;
    uh_trace *trace = w->follower ? uh_follower_poll(w->follower) : nullptr;
    if (w->follower && !trace)
        return true;
    g_clear_pointer(&w->report, uh_report_free);
    g_clear_pointer(&w->trace, uh_trace_close);
    w->trace = trace ? trace : uh_recent_trace(w->recent, &from_ns, error);
    if (!w->trace)
        return false;
    w->has_ended |= trace && !trace->growing;
    int64_t to_ns = w->trace->duration_ns - (w->has_ended ? -1 : LAG_NS);
    from_ns = uh_min(uh_max(from_ns, to_ns - SPAN_NS), w->trace->duration_ns);
    w->request.window = (uh_window){from_ns, uh_max(to_ns, from_ns + 1)};
    return ask(w, error);
}

/* ---- Showing them ---- */

static int ms_until(gint64 due_us)
{
    return (int)(MAX(due_us - g_get_monotonic_time() + 999, 0) / 1000);
}

static int print_once(watch *w, uh_renderer *render, gint64 wait_us)
{
    gint64 due_us = g_get_monotonic_time() + wait_us;
    while (w->recent && !w->has_ended && ms_until(due_us) > 0) {
        if (poll(&(struct pollfd){w->download.link.fd, POLLIN, 0}, 1, ms_until(due_us)) > 0)
            receive(w);
    }
    GError *error = nullptr;
    if (!refresh(w, &error))
        return uh_fail(error);
    render(&uh_query_top, w->report, w->request.top);
    fflush(stdout);
    uh_say_warnings(w->report);
    if (w->trouble)
        uh_say("%s", w->trouble->message);
    else if (w->has_ended && w->recent)
        uh_say("the program has ended");
    return w->download.is_garbled ? UH_EXIT_BAD_INPUT : UH_EXIT_FINE;
}

static bool obey(watch *w, int key, uh_top_look *look, GError **error)
{
    if (key == ' ' || key == 'p')
        look->is_paused = !look->is_paused;
    if (key == UH_KEY_DOWN || key == 'j')
        look->scroll++;
    if ((key == UH_KEY_UP || key == 'k') && look->scroll > 0)
        look->scroll--;
    if (key != 's')
        return true;
    const char *next = uh_top_orders[uh_top_order(&w->request, nullptr) + 1];
    look->order = w->request.sort = next ? next : uh_top_orders[0];
    return ask(w, error);
}

/* Returns whether the source has ended, and not the user's interest. While it is paused it reads
 * on, or the program would take it for gone. */
static bool show_live(watch *w, uh_top_look *look, GError **error)
{
    gint64 due_us = 0;
    for (int key = UH_KEY_NONE; key != 'q' && key != UH_KEY_STOP;) {
        if (w->has_ended && !look->is_paused)
            return true;
        bool is_due = !look->is_paused && ms_until(due_us) == 0;
        if (is_due && !refresh(w, error))
            return false;
        if (is_due)
            due_us = g_get_monotonic_time() + REFRESH_US;
        if (is_due || key != UH_KEY_NONE) {
            g_autofree char *page = uh_top_page(w->report, look, uh_screen_measure());
            uh_screen_show(page);
        }
        bool is_readable;
        key = uh_screen_await(w->recent && !w->has_ended ? w->download.link.fd : -1,
                              look->is_paused ? -1 : ms_until(due_us), &is_readable);
        if (is_readable)
            receive(w);
        if (!obey(w, key, look, error))
            return false;
    }
    return false;
}

/* The last figures of a source that ends stay on the terminal. */
static int show(watch *w, const char *source)
{
    GError *error = nullptr;
    if (w->follower && !refresh(w, &error))
        return uh_fail(error);
    uh_top_look look = {.source = source,
                        .order = uh_top_orders[uh_top_order(&w->request, nullptr)]};
    uh_screen_open();
    bool has_ended = show_live(w, &look, &error);
    uh_screen_close();
    if (error)
        return uh_fail(error);
    return has_ended ? print_once(w, uh_render_text, 0) : UH_EXIT_FINE;
}

static int run(char **arguments)
{
    g_auto(uh_contact) contact = {};
    g_autofree char *format = nullptr;
    gboolean once = FALSE;
    const GOptionEntry options[] = {
        {"once", 0, 0, G_OPTION_ARG_NONE, &once, "Print one report, as when not on a terminal",
         nullptr},
        uh_format_option(&format),
        uh_token_option(&contact),
        {0},
    };
    uh_usage usage = {uh_command_top.name, "[ADDRESS | TRACE]", uh_command_top.summary, options,
                      false};

    GError *error = nullptr;
    g_auto(uh_given) given = {};
    g_auto(GStrv) operands =
        uh_parse_parameters(&usage, uh_query_top.parameters, arguments, &given, &error);
    uh_renderer *render = operands ? uh_renderer_named(format, &error) : nullptr;
    if (!render || uh_top_order(&given.request, &error) < 0 ||
        !uh_contact_complete(&contact, operands, &error))
        return uh_fail(error);

    watch w = {.request = given.request};
    int status;
    if (!open_source(&w, &contact, &error))
        status = uh_fail(error);
    else if (once || format || !uh_is_capable_terminal(stdout))
        status = print_once(&w, render, (SPAN_NS + LAG_NS) / 1000);
    else
        status = show(&w, w.recent ? w.download.link.name : contact.address);
    close_watch(&w);
    return status;
}

const uh_command uh_command_top = {
    "top",
    "Show the recent figures of a running program, live in the terminal",
    run,
};
