/* What the recorder needs to know of the process's modules, and what the loader tells it. */
#include "recorder/os_windows.h"

#include <psapi.h>
#include <stdio.h>
#include <stdlib.h>

/* Its digit is raised by any change to the engine or to uh_site, as copies that differ must stay
 * apart. */
#define SIGN_SECTION ".uhsign1"

/* The C library and the loader call what is in these, in the order of their names. The first comes
 * before the module's own constructors, and the second after its thread-local destructors. */
#define LOAD_SECTION ".CRT$XCK"
#define THREAD_SECTION ".CRT$XLY"

#if defined(_MSC_VER)
#pragma section(".uhsign1", read, write)
#pragma section(".CRT$XCK", read)
#pragma section(".CRT$XLY", read)
#pragma comment(linker, "/include:uh_load_hook_ /include:uh_thread_hook_ /include:_tls_used")
#define IN_SECTION(name) __declspec(allocate(name))
#else
#define IN_SECTION(name) __attribute__((section(name), used))
#endif

enum {
    MODULES = 2048,
    PAGE = 4096,
    CODE_VIEW_PDB = 0x53445352, /* "RSDS" */
};

/* The linker's name for the start of this module. */
extern IMAGE_DOS_HEADER __ImageBase;

/* No exported symbol could serve, as it would change what the linker exports from the rest. */
IN_SECTION(SIGN_SECTION) _Atomic(const void *) uh_sign_ = NULL;

static _Atomic DWORD loading_thread;

/* ---- Loading and unloading ---- */

/* At the end of the process, only the leader has anything to do. */
static void on_unload(void)
{
    if (uh_sign_ || !uh_is_shutting_down())
        uh_module_unloading();
}

/* The first to be registered is the last to run. */
static void on_load(void)
{
    uh_find_system_functions();
    atexit(on_unload);
    loading_thread = uh_os_is_in_executable() ? 0 : GetCurrentThreadId();
    uh_module_loaded();
    loading_thread = 0;
}

/* ExitProcess runs the exit handlers of DLLs, but not those of the executable. */
static void NTAPI on_event(void *module, DWORD event, void *reserved)
{
    (void)module;
    (void)reserved;
    if (event == DLL_THREAD_DETACH)
        uh_on_thread_exit();
    if (event == DLL_PROCESS_DETACH && uh_os_is_in_executable())
        on_unload();
}

IN_SECTION(LOAD_SECTION) const uh_any_function uh_load_hook_ = on_load;
IN_SECTION(THREAD_SECTION) const PIMAGE_TLS_CALLBACK uh_thread_hook_ = on_event;

bool uh_os_is_loading(void)
{
    return loading_thread == GetCurrentThreadId();
}

bool uh_os_is_in_executable(void)
{
    return (void *)&__ImageBase == (void *)GetModuleHandleW(NULL);
}

void uh_os_pin_module(void)
{
    GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_PIN,
                       (const void *)&__ImageBase, &(HMODULE){NULL});
}

static void register_with(const wchar_t *library, const char *name)
{
    HMODULE module = GetModuleHandleW(library);
    uh_any_function function = module ? (uh_any_function)GetProcAddress(module, name) : NULL;
    if (function)
        ((int (*)(uh_any_function))function)(on_unload);
}

/* The thread that calls ExitProcess gives up its fiber-local values before any module is told, so
 * sockets still work. */
static void WINAPI on_fiber_end(void *unused)
{
    (void)unused;
    if (uh_is_shutting_down())
        on_unload();
}

void uh_prepare_for_workers(void)
{
    static bool prepared;
    if (prepared)
        return;
    prepared = true;
    uh_os_pin_module();
    FlsSetValue(FlsAlloc(on_fiber_end), &prepared);
    if (uh_os_is_in_executable())
        return;
    /* A DLL's own exit handlers run only after its threads have been killed, maybe in the middle of
     * a turn. The executable's run before, and are kept by whichever C library it uses. */
    register_with(L"ucrtbase.dll", "_crt_atexit");
    register_with(L"ucrtbased.dll", "_crt_atexit");
    register_with(L"msvcrt.dll", "atexit");
}

/* ---- Inside modules ---- */

static const IMAGE_NT_HEADERS *headers_of(const char *module)
{
    return (const void *)(module + ((const IMAGE_DOS_HEADER *)(const void *)module)->e_lfanew);
}

/* The bytes of a module's first section of a name, or none. */
static uh_span find_section(const char *module, const char *name)
{
    const IMAGE_NT_HEADERS *headers = headers_of(module);
    const IMAGE_SECTION_HEADER *section = IMAGE_FIRST_SECTION(headers);
    for (WORD i = 0; i < headers->FileHeader.NumberOfSections; i++, section++) {
        if (strncmp((const char *)section->Name, name, sizeof section->Name) == 0)
            return (uh_span){(const uint8_t *)module + section->VirtualAddress,
                             section->Misc.VirtualSize};
    }
    return (uh_span){0};
}

/* Returns the first answer that is not NULL. A module is held meanwhile, but not under the loader
 * lock, where none can go and FreeLibrary is forbidden. */
static const void *ask_modules(const void *(*ask)(const char *module))
{
    HMODULE *modules = calloc(MODULES, sizeof(HMODULE));
    DWORD size = 0;
    if (modules)
        K32EnumProcessModules(GetCurrentProcess(), modules, MODULES * sizeof(HMODULE), &size);
    bool holds = !uh_os_is_loading();
    const void *answer = NULL;
    for (size_t i = 0; !answer && i < MODULES && i < size / sizeof(HMODULE); i++) {
        HMODULE module = modules[i];
        if (holds &&
            !GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS, (void *)module, &module))
            continue;
        answer = ask((const char *)module);
        if (holds)
            FreeLibrary(module);
    }
    free((void *)modules);
    return answer;
}

/* Release and acquire, here and below: the sign leads to its copy's state. */
void uh_os_put_up_sign(const void *value)
{
    atomic_store_explicit(&uh_sign_, value, memory_order_release);
}

/* An incremental linker may put zeros around it. */
static const void *read_sign(const char *module)
{
    uh_span section = find_section(module, SIGN_SECTION);
    const void *value = NULL;
    for (size_t at = 0; !value && at + sizeof value <= section.size; at += sizeof value)
        value = atomic_load_explicit((_Atomic(const void *) *)(uintptr_t)(section.data + at),
                                     memory_order_acquire);
    return value;
}

const void *uh_os_read_signs(void)
{
    return ask_modules(read_sign);
}

/* A packer may have protected any page. */
static void touch(uh_span section)
{
    MEMORY_BASIC_INFORMATION region;
    for (size_t at = 0; at < section.size; at += region.RegionSize) {
        if (!VirtualQuery(section.data + at, &region, sizeof region))
            return;
        size_t size = (size_t)uh_min((int64_t)region.RegionSize, (int64_t)(section.size - at));
        if (region.Protect == PAGE_READWRITE || region.Protect == PAGE_WRITECOPY)
            uh_os_prefault((void *)(uintptr_t)(section.data + at), size);
        bool readable = region.Protect == PAGE_READONLY || region.Protect == PAGE_EXECUTE_READ;
        for (size_t page = 0; readable && page < size; page += PAGE)
            (void)*(const volatile uint8_t *)(section.data + at + page);
    }
}

static const void *prefault_module(const char *module)
{
    touch(find_section(module, ".text"));
    touch(find_section(module, ".rdata"));
    touch(find_section(module, ".data"));
    return NULL;
}

void uh_os_prefault_modules(void)
{
    ask_modules(prefault_module);
}

/* The id by which a symbol server finds the PDB file. */
static void read_build_id(const char *module, uh_ring_origin *origin)
{
    IMAGE_DATA_DIRECTORY directory =
        headers_of(module)->OptionalHeader.DataDirectory[IMAGE_DIRECTORY_ENTRY_DEBUG];
    const IMAGE_DEBUG_DIRECTORY *entry = (const void *)(module + directory.VirtualAddress);
    for (size_t i = 0; i < directory.Size / sizeof *entry; i++, entry++) {
        struct {
            DWORD signature;
            GUID id;
            DWORD age;
        } pdb;
        if (entry->Type != IMAGE_DEBUG_TYPE_CODEVIEW || !entry->AddressOfRawData ||
            entry->SizeOfData < sizeof pdb)
            continue;
        memcpy(&pdb, module + entry->AddressOfRawData, sizeof pdb);
        const unsigned char *b = pdb.id.Data4;
        if (pdb.signature == CODE_VIEW_PDB)
            snprintf(origin->build_id, sizeof origin->build_id,
                     "%08lx%04x%04x%02x%02x%02x%02x%02x%02x%02x%02x%lx", pdb.id.Data1, pdb.id.Data2,
                     pdb.id.Data3, b[0], b[1], b[2], b[3], b[4], b[5], b[6], b[7], pdb.age);
    }
}

void uh_os_describe_program(uh_ring_origin *origin)
{
    static wchar_t path[UH_PATH_SIZE];
    GetModuleFileNameW(NULL, path, UH_PATH_SIZE);
    uh_narrow(path, origin->executable, sizeof origin->executable);
    read_build_id((const char *)GetModuleHandleW(NULL), origin);
}
