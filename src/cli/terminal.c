#include "cli/terminal.h"

#include <pthread.h>
#include <unistd.h>

constexpr gint64 PROGRESS_DELAY_US = 300'000;
constexpr gint64 PROGRESS_PERIOD_US = 100'000;

static struct {
    pthread_mutex_t lock;
    const char *title; /* NULL unless there is work, and a terminal to show it on */
    gint64 started_us;
    gint64 due_us;
    bool shown;
} progress = {.lock = PTHREAD_MUTEX_INITIALIZER};

bool uh_is_capable_terminal(FILE *stream)
{
    return isatty(fileno(stream)) && g_strcmp0(g_getenv("TERM"), "dumb") != 0;
}

bool uh_has_colour(FILE *stream)
{
    const char *refusal = g_getenv("NO_COLOR");
    return uh_is_capable_terminal(stream) && !(refusal && *refusal);
}

size_t uh_character_width(const char *text)
{
    gunichar character = g_utf8_get_char(text);
    if (g_unichar_iszerowidth(character))
        return 0;
    return g_unichar_iswide(character) ? 2 : 1;
}

size_t uh_text_width(const char *text)
{
    size_t width = 0;
    for (; *text; text = g_utf8_next_char(text))
        width += uh_character_width(text);
    return width;
}

static void erase_progress(void)
{
    if (progress.shown)
        fputs("\r\x1b[K", stderr);
    progress.shown = false;
}

void uh_say(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    g_autoptr(GString) line = g_string_new("unhitch: ");
    uh_append_printable(line, text);
    erase_progress();
    fprintf(stderr, "%s\n", line->str);
}

int uh_fail(GError *error)
{
    uh_say("%s", error->message);
    g_error_free(error);
    return UH_EXIT_BAD_INPUT;
}

void uh_progress_title(const char *title)
{
    erase_progress();
    progress.title = uh_is_capable_terminal(stderr) ? title : nullptr;
    if (progress.started_us == 0) {
        progress.started_us = g_get_monotonic_time();
        progress.due_us = progress.started_us + PROGRESS_DELAY_US;
    }
}

void uh_progress(double done)
{
    if (!progress.title || pthread_mutex_trylock(&progress.lock) != 0)
        return;
    gint64 now_us = g_get_monotonic_time();
    if (now_us >= progress.due_us) {
        progress.due_us = now_us + PROGRESS_PERIOD_US;
        progress.shown = true;
        if (done < 0)
            fprintf(stderr, "\r%s: %.1f s\x1b[K", progress.title,
                    (double)(now_us - progress.started_us) / G_USEC_PER_SEC);
        else
            fprintf(stderr, "\r%s: %.0f%%\x1b[K", progress.title, 100 * done);
    }
    pthread_mutex_unlock(&progress.lock);
}
