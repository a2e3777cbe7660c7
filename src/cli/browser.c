#include "cli/browser.h"

#include "cli/terminal.h"

#include <signal.h>
#include <unistd.h>

static bool is_set(const char *variable)
{
    const char *value = g_getenv(variable);
    return value && *value;
}

/* A browser that this starts must not die of the Ctrl-C that ends the command. */
static void set_free(void *unused G_GNUC_UNUSED)
{
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    setsid();
}

void uh_open_browser(const char *address)
{
    if (!is_set("DISPLAY") && !is_set("WAYLAND_DISPLAY"))
        return;
    char *command[] = {"xdg-open", (char *)address, NULL};
    GSpawnFlags flags =
        G_SPAWN_SEARCH_PATH | G_SPAWN_STDOUT_TO_DEV_NULL | G_SPAWN_STDERR_TO_DEV_NULL;
    g_autoptr(GError) error = NULL;
    if (!g_spawn_async(NULL, command, NULL, flags, set_free, NULL, NULL, &error))
        uh_say("cannot open a browser, so open the URL yourself: %s", error->message);
}
