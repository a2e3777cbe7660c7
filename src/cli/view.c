/* `unhitch view`: serves the viewer for a trace, or for a program that it records meanwhile. */
#include "cli/browser.h"
#include "cli/child.h"
#include "cli/commands.h"
#include "cli/options.h"
#include "cli/source.h"
#include "cli/terminal.h"
#include "collect/family.h"
#include "reader/follower.h"
#include "server/server.h"

#include <poll.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    FOLLOW_PERIOD_MS = 10
};

typedef struct viewing {
    uh_server *server;
    uh_subject *subject;
    gboolean no_open;
    int signal_fd;
    bool stopping;

    uh_child child;
    bool records;          /* there is a child, or was */
    bool attaches;         /* it joins a program, and starts none */
    bool has_trace;        /* the subject has been given one */
    uh_follower *follower; /* while the trace grows */
    uh_trace *last;        /* from then, until it is known why it has stopped */
} viewing;

static char *how_it_ended(const viewing *v)
{
    if (v->records && WIFSIGNALED(v->child.status))
        return g_strdup_printf("The recorder was killed by signal %d", WTERMSIG(v->child.status));
    if (v->last->signal > 0 && v->last->signal < NSIG)
        return g_strdup_printf("The program was killed by signal %d (%s)", (int)v->last->signal,
                               g_strsignal((int)v->last->signal));
    if (v->attaches)
        return g_strdup(v->last->finished ? "The recording has ended"
                                          : "The connection to the program was lost");
    if (v->records)
        return g_strdup_printf("The program exited with status %d", WEXITSTATUS(v->child.status));
    return g_strdup(v->last->contents.has_end ? "The recording has ended"
                                              : "The writer has gone without ending the trace");
}

/* Gives the subject what is new. */
static void catch_up(viewing *v)
{
    uh_trace *trace = v->follower ? uh_follower_poll(v->follower) : nullptr;
    if (trace && trace->growing) {
        uh_subject_update(v->subject, trace, true, nullptr);
        v->has_trace = true;
    } else if (trace) {
        g_clear_pointer(&v->follower, uh_follower_free);
        v->last = trace;
    }
    if (v->last && !v->child.pid) {
        g_autofree char *ended = v->has_trace || v->records ? how_it_ended(v) : nullptr;
        uh_subject_update(v->subject, g_steal_pointer(&v->last), false, ended);
        v->has_trace = true;
        if (v->records && !v->stopping)
            uh_say("the %s has ended; the viewer runs until Ctrl-C",
                   v->attaches ? "recording" : "program");
    }
}

static bool take_trace(viewing *v, const char *path, GError **error)
{
    v->follower = uh_source_follow(path, false, error);
    uh_progress_title(nullptr);
    if (!v->follower)
        return false;
    catch_up(v);
    return true;
}

static void invite(const viewing *v)
{
    g_autofree char *ticket = uh_server_ticket(v->server);
    if (!v->no_open)
        uh_open_browser(ticket);
}

/* A recording is asked to stop as `record` would be, and is waited for. */
static void take_signal(viewing *v)
{
    struct signalfd_siginfo info;
    if (read(v->signal_fd, &info, sizeof info) != sizeof info)
        return;
    v->stopping = true;
    /* What the terminal sends, it sends to the child too. */
    if (v->child.pid && info.ssi_code != SI_KERNEL)
        kill(v->child.pid, (int)info.ssi_signo);
}

static void take_news_of_child(viewing *v)
{
    g_autofree char *path = uh_child_update(&v->child);
    GError *error = nullptr;
    if (path && take_trace(v, path, &error))
        invite(v);
    else if (error)
        uh_fail(error);
}

/* Returns the exit status: that of a recording which has left nothing to view, as `record` would.
 */
static int serve(viewing *v)
{
    while (v->child.pid || (!v->stopping && (v->has_trace || v->follower))) {
        struct pollfd news[] = {{v->signal_fd, POLLIN, 0}, {v->child.fd, POLLIN, 0}};
        poll(news, G_N_ELEMENTS(news), v->follower ? FOLLOW_PERIOD_MS : -1);
        if (news[0].revents)
            take_signal(v);
        if (news[1].revents)
            take_news_of_child(v);
        catch_up(v);
    }
    if (v->has_trace)
        return UH_EXIT_FINE;
    return WIFEXITED(v->child.status) ? WEXITSTATUS(v->child.status) : UH_EXIT_BAD_INPUT;
}

static bool start_on_trace(viewing *v, const char *path, GError **error)
{
    if (!take_trace(v, path, error)) {
        if (g_file_test(path, G_FILE_TEST_IS_REGULAR) && access(path, X_OK) == 0)
            uh_say("to view a program while it runs: unhitch view -- %s", path);
        return false;
    }
    v->signal_fd = uh_watch_stop_signals(nullptr);
    if (!uh_server_start(v->server, v->subject, error))
        return false;
    g_autofree char *url = uh_server_url(v->server);
    puts(url);
    fflush(stdout);
    invite(v);
    return true;
}

static bool start_on_program(viewing *v, uh_recording *recording, char **program, GError **error)
{
    sigset_t mask;
    v->signal_fd = uh_watch_stop_signals(&mask);
    g_autofree char *url = uh_server_url(v->server);
    v->records = true;
    uh_subject_set_tuner(v->subject, v->attaches ? uh_contact_tuner(&recording->contact)
                                                 : uh_child_tuner(&v->child));
    return uh_child_start(&v->child, recording, v->attaches ? nullptr : program, url, &mask,
                          uh_server_socket(v->server), error) &&
           uh_server_start(v->server, v->subject, error);
}

/* `recording` is NULL if the operand is a trace. */
static int view(viewing *v, uint16_t port, char **operands, uh_recording *recording)
{
    GError *error = nullptr;
    g_autofree char *name =
        g_path_get_basename(v->attaches ? recording->contact.address : *operands);
    v->subject = uh_subject_new(strcmp(name, "-") == 0 ? "standard input" : name);
    v->server = uh_server_open(port, &error);
    bool started = v->server && (recording ? start_on_program(v, recording, operands, &error)
                                           : start_on_trace(v, *operands, &error));
    int status = started ? serve(v) : uh_fail(error);
    g_clear_pointer(&v->server, uh_server_close);
    g_clear_pointer(&v->follower, uh_follower_free);
    uh_subject_free(v->subject);
    return status;
}

static int run(char **arguments)
{
    viewing v = {.child.fd = -1};
    gint port = 0;
    g_auto(uh_recording) recording = {};
    const GOptionEntry own[] = {
        {"no-open", 0, 0, G_OPTION_ARG_NONE, &v.no_open, "Print the URL, and open no browser",
         nullptr},
        {"port", 0, 0, G_OPTION_ARG_INT, &port, "Listen on this port, not on any free one", "N"},
        {"attach", 0, 0, G_OPTION_ARG_FILENAME, &recording.contact.address,
         "Join the program that listens here", "ADDRESS"},
    };
    g_autoptr(GArray) options = g_array_new(TRUE, FALSE, sizeof(GOptionEntry));
    g_array_append_vals(options, own, G_N_ELEMENTS(own));
    uh_add_recording_options(options, &recording);
    uh_add_memory_options(options, &recording.memory);
    uh_add_attaching_options(options, &recording);
    bool is_program = g_strv_contains((const char *const *)arguments, "--");
    uh_usage usage = {uh_command_view.name, "TRACE | --attach ADDRESS | -- PROGRAM [ARGUMENT...]",
                      uh_command_view.summary, (const GOptionEntry *)options->data, is_program};

    GError *error = nullptr;
    g_auto(GStrv) operands = uh_parse_arguments(&usage, arguments, &error);
    v.attaches = recording.contact.address != nullptr;
    if (!operands || (v.attaches && !uh_contact_complete(&recording.contact, operands, &error)))
        return uh_fail(error);
    bool records = is_program || v.attaches;
    if (!v.attaches && (!*operands || (!is_program && operands[1])))
        uh_say("view needs one trace, or a program to run, as in `unhitch view -- ./game`");
    else if (!v.attaches && (recording.duration || recording.contact.token_file))
        uh_say("--for and --token-file go with --attach");
    else if (!records && (recording.output || recording.force || recording.labels))
        uh_say("--output, --force and --label are for a program, as in `unhitch view -- ./game`");
    else if (!records && (recording.memory.mode || recording.memory.interval))
        uh_say("--memory is for a program, as in `unhitch view --memory -- ./game`");
    else if (port < 0 || port > UINT16_MAX)
        uh_say("--port needs a number up to %d, not %d", UINT16_MAX, port);
    else
        return view(&v, (uint16_t)port, operands, records ? &recording : nullptr);
    return UH_EXIT_BAD_INPUT;
}

const uh_command uh_command_view = {
    "view",
    "Look at a trace, or at a program while it runs, in the browser",
    run,
};
