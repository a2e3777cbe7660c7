#include "writer/system_windows.h"

#include "format/text.h"

#include <errno.h>
#include <stdatomic.h>
#include <wchar.h>

static const struct {
    const wchar_t *module;
    const char *name;
} places[UH_SYSTEM_CALLS] = {
    [UH_IS_SHUTTING_DOWN] = {L"ntdll.dll", "RtlDllShutdownInProgress"},
    [UH_QUERY_VOLUME] = {L"ntdll.dll", "NtQueryVolumeInformationFile"},
    [UH_GET_THREAD_DESCRIPTION] = {L"kernelbase.dll", "GetThreadDescription"},
    [UH_SET_THREAD_DESCRIPTION] = {L"kernelbase.dll", "SetThreadDescription"},
};

static _Atomic(uh_any_function) functions[UH_SYSTEM_CALLS];

void uh_find_system_functions(void)
{
    for (size_t i = 0; i < UH_SYSTEM_CALLS; i++) {
        HMODULE module = GetModuleHandleW(places[i].module);
        functions[i] = module ? (uh_any_function)GetProcAddress(module, places[i].name) : NULL;
    }
}

uh_any_function uh_system_function(uh_system_call call)
{
    return functions[call];
}

bool uh_is_shutting_down(void)
{
    uh_any_function ask = uh_system_function(UH_IS_SHUTTING_DOWN);
    return ask && ((BOOLEAN(NTAPI *)(void))ask)();
}

int uh_last_errno(void)
{
    switch (GetLastError()) {
    case ERROR_FILE_EXISTS:
    case ERROR_ALREADY_EXISTS:
        return EEXIST;
    case ERROR_FILE_NOT_FOUND:
    case ERROR_PATH_NOT_FOUND:
    case ERROR_INVALID_DRIVE:
    case ERROR_BAD_NETPATH:
    case ERROR_BAD_NET_NAME:
        return ENOENT;
    case ERROR_ACCESS_DENIED:
    case ERROR_SHARING_VIOLATION:
    case ERROR_LOCK_VIOLATION:
        return EACCES;
    case ERROR_INVALID_NAME:
    case ERROR_BAD_PATHNAME:
        return EINVAL;
    case ERROR_FILENAME_EXCED_RANGE:
        return ENAMETOOLONG;
    case ERROR_NO_UNICODE_TRANSLATION:
        return EILSEQ;
    case ERROR_WRITE_PROTECT:
        return EROFS;
    case ERROR_DISK_FULL:
    case ERROR_HANDLE_DISK_FULL:
        return ENOSPC;
    case ERROR_FILE_TOO_LARGE:
        return EFBIG;
    case ERROR_BROKEN_PIPE:
    case ERROR_NO_DATA:
        return EPIPE;
    case ERROR_NOT_ENOUGH_MEMORY:
    case ERROR_OUTOFMEMORY:
    case ERROR_COMMITMENT_LIMIT:
        return ENOMEM;
    case ERROR_INVALID_HANDLE:
        return EBADF;
    default:
        return EIO;
    }
}

bool uh_narrow(const wchar_t *wide, char *text, size_t size)
{
    uh_span units = {(const uint8_t *)wide, wcslen(wide) * sizeof *wide};
    size_t length = uh_text_from_utf16(units, (uint8_t *)text, size - 1).size;
    text[length] = '\0';
    return length + UH_CHARACTER_MAX < size;
}
