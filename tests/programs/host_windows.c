/* What only Windows asks of the recorder. It is also built with UNHITCH_DISABLE, as a host whose
 * plugins bring the recorder. */
#include "portable.h"

static HMODULE use_plugin(const char *name, int zones)
{
    HMODULE plugin = LoadLibraryA(name);
    REQUIRE(plugin);
    ((void (*)(int))(void (*)(void))GetProcAddress(plugin, "plugin_work"))(zones);
    return plugin;
}

static void plugins(void)
{
    UH_BEGIN("host");
    HMODULE first = use_plugin("first.dll", 1);
    FreeLibrary(use_plugin("second.dll", 10));
    REQUIRE(!GetModuleHandleA("second.dll"));
    FreeLibrary(first);
    use_plugin("second.dll", 100);
    UH_END();
}

static void idle_plugin(void)
{
    FreeLibrary(use_plugin("first.dll", 1));
    REQUIRE(!GetModuleHandleA("first.dll"));
}

/* It returns while the drain is at its busiest. */
static void busy_plugin(void)
{
    use_plugin("first.dll", 1000000);
}

static void abrupt(void)
{
    use_plugin("first.dll", 5);
    ExitProcess(0);
}

static void abrupt_and_busy(void)
{
    use_plugin("first.dll", 1000000);
    ExitProcess(0);
}

static void exit_process(void)
{
    ExitProcess(0);
}

static void abrupt_elsewhere(void)
{
    use_plugin("first.dll", 5);
    join(spawn(exit_process));
}

static void killed(void)
{
    work(7);
    uh_flush();
    TerminateProcess(GetCurrentProcess(), 0);
}

static void late_work(void)
{
    sleep_ms(400);
    work(2);
}

static void last_thread(void)
{
    spawn(late_work);
    ExitThread(0);
}

static _Atomic DWORD speaker;

/* It is called where the destructors of C++'s thread-local variables are. */
static void NTAPI last_words(void *module, DWORD event, void *reserved)
{
    (void)module;
    (void)reserved;
    if (event == DLL_THREAD_DETACH && GetCurrentThreadId() == speaker)
        work(1);
}

__attribute__((section(".CRT$XLD"), used)) static const PIMAGE_TLS_CALLBACK hook = last_words;

static void speak(void)
{
    speaker = GetCurrentThreadId();
    work(1);
}

static void thread_end(void)
{
    join(spawn(speak));
}

static void check_last_error(void)
{
    SetLastError(1234);
    uh_thread_name("careful");
    work(100000);
    uh_label("key", "value");
    REQUIRE(GetLastError() == 1234);
}

static void last_error(void)
{
    join(spawn(check_last_error));
}

static void heirless(void)
{
    REQUIRE(uh_get_status().recording);
    for (uintptr_t number = 4; number < 4096; number += 4) {
        HANDLE handle = (HANDLE)number;
        DWORD flags;
        bool is_standard = handle == GetStdHandle(STD_INPUT_HANDLE) ||
                           handle == GetStdHandle(STD_OUTPUT_HANDLE) ||
                           handle == GetStdHandle(STD_ERROR_HANDLE);
        REQUIRE(is_standard || !GetHandleInformation(handle, &flags) ||
                !(flags & HANDLE_FLAG_INHERIT));
    }
}

static void served(void)
{
    await_peer();
    heirless();
    work(1000);
}

int main(int argc, char **argv)
{
    static const scenario scenarios[] = {
        SCENARIO(plugins),    SCENARIO(idle_plugin),     SCENARIO(busy_plugin),
        SCENARIO(abrupt),     SCENARIO(abrupt_and_busy), SCENARIO(abrupt_elsewhere),
        SCENARIO(killed),     SCENARIO(last_thread),     SCENARIO(thread_end),
        SCENARIO(last_error), SCENARIO(served),          {0}};
    return play(scenarios, argc, argv);
}
