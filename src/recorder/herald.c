#include "recorder/herald.h"

#include "drain/host.h"
#include "drain/monitor/log_text.h"
#include "recorder/outputs.h"
#include "recorder/own_file.h"

#include <errno.h>
#include <stdio.h>

enum {
    LOG_POLL_NS = 5000000
};

static struct {
    uh_options hooks;
    uh_own_file file;
    bool file_has_events;
    uh_result file_result;
} herald;

void uh_herald_configure(const uh_options *options)
{
    herald.hooks = (uh_options){.log_to_console = options->log_to_console,
                                .log = options->log,
                                .message = options->message,
                                .context = options->context};
}

void uh_herald_tell_news(void)
{
    for (uh_worker *const *w = uh_workers; *w; w++) {
        uh_worker *worker = *w;
        if (!worker->has_news)
            continue;
        if (herald.hooks.message)
            herald.hooks.message(herald.hooks.context, worker->news);
        /* Whoever set the variable has asked to hear why it has no effect. */
        if (worker->from_environment) {
            char line[sizeof worker->news + 16];
            snprintf(line, sizeof line, "unhitch: %s\n", worker->news);
            uh_os_write_console(uh_text(line));
        }
        worker->has_news = false;
    }
}

/* ---- The file ---- */

static uh_result complain(const char *what, int error)
{
    return uh_worker_report(&uh_herald, UH_CANNOT_WRITE, "%s %s: %s", what, herald.file.path,
                            strerror(error));
}

static void append(uh_span bytes, int error)
{
    if (!herald.file.is_open)
        return;
    error = error ? error : herald.file.sink.write(herald.file.sink.context, bytes);
    if (error) {
        uh_own_file_close(&herald.file);
        herald.file_result = complain("the log has ended early, as it cannot write", error);
    }
}

/* An array of events, which is valid even without its closing bracket, as after a crash. */
uh_result uh_herald_open_file(const char *path)
{
    if (herald.file.is_open)
        return UH_OK;
    int error = uh_own_file_create(&herald.file, path);
    if (error)
        return complain("cannot create", error);
    herald.file_has_events = false;
    herald.file_result = UH_OK;
    append(uh_text("["), 0);
    return herald.file_result;
}

uh_result uh_herald_close_file(void)
{
    append(uh_text("\n]\n"), 0);
    uh_own_file_close(&herald.file);
    uh_result result = herald.file_result;
    herald.file_result = UH_OK;
    return result;
}

void uh_herald_forked(void)
{
    uh_own_file_close(&herald.file);
}

/* ---- Entries ---- */

static void write_entry(const uh_log_entry *entry)
{
    uh_buffer events = {0};
    uh_span separator = uh_text(herald.file_has_events ? ",\n" : "\n");
    uh_put_bytes(&events, separator.data, separator.size);
    uh_put_log_events(&events, entry, uh_os_process_id());
    append(uh_buffer_span(&events), events.failed ? ENOMEM : 0);
    herald.file_has_events = true;
    uh_buffer_free(&events);
}

static void say_entry(uh_log_entry *entry)
{
    uh_buffer text = {0};
    uh_put_log_text(&text, entry);
    if (herald.hooks.log_to_console)
        uh_os_write_console(uh_buffer_span(&text));
    uh_put_bytes(&text, "", 1);
    entry->text = text.failed ? "" : (const char *)text.data;
    if (herald.hooks.log)
        herald.hooks.log(herald.hooks.context, entry);
    uh_buffer_free(&text);
}

static uh_log_entry *next_entry(void)
{
    uh_lock(UH_LOCK_MONITOR);
    uh_log_entry *entry = uh_current_monitor() ? uh_monitor_take_entry(uh_current_monitor()) : NULL;
    uh_unlock(UH_LOCK_MONITOR);
    return entry;
}

/* At most a full queue, as entries may come faster than a callback takes them. */
static void tell_all(void)
{
    uh_log_entry *entry;
    for (int told = 0; told < UH_WAITING_ENTRIES && (entry = next_entry()) != NULL; told++) {
        if (herald.file.is_open)
            write_entry(entry);
        if (herald.hooks.log_to_console || herald.hooks.log)
            say_entry(entry);
        uh_free(entry);
    }
    uh_herald_tell_news();
}

static uh_result begin(void)
{
    return UH_OK;
}

static int64_t step(void)
{
    tell_all();
    return LOG_POLL_NS;
}

uh_worker uh_herald = {.steps = {begin, step, tell_all, tell_all}, .is_herald = true};
