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
static void set_free(void *)
{
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, nullptr);
    setsid();
}

void uh_open_browser(const char *address)
{
    if (!is_set("DISPLAY") && !is_set("WAYLAND_DISPLAY"))
        return;
    char *command[] = {"xdg-open", (char *)address, nullptr};
    GSpawnFlags flags =
        G_SPAWN_SEARCH_PATH | G_SPAWN_STDOUT_TO_DEV_NULL | G_SPAWN_STDERR_TO_DEV_NULL;
    g_autoptr(GError) error = nullptr;
    if (!g_spawn_async(nullptr, command, nullptr, flags, set_free, nullptr, nullptr, &error))
        uh_say("cannot open a browser, so open the URL yourself: %s", error->message);
}
