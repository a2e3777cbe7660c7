/* A DLL with zones of its own, also under the loader lock. */
#include "portable.h"

__declspec(dllexport) void plugin_work(int zones);
BOOL WINAPI DllMain(HINSTANCE module, DWORD event, void *reserved);

void plugin_work(int zones)
{
    UH_BEGIN("plugin");
    work(zones);
    UH_END();
}

BOOL WINAPI DllMain(HINSTANCE module, DWORD event, void *reserved)
{
    (void)module;
    (void)reserved;
    if (event != DLL_PROCESS_ATTACH)
        return TRUE;
    const char *output = getenv("OUTPUT_IN_DLLMAIN");
    if (output)
        REQUIRE(uh_start(&(uh_options){.output = output, .figures = true}) == UH_OK);
    UH_BEGIN("attach");
    UH_END();
    if (output) {
        uh_flush();
        REQUIRE(uh_stop() == UH_OK);
    }
    return TRUE;
}
