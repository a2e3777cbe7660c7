#include "preload/module_name.h"

#include "drain/host.h"
#include "recorder/engine.h"
#include "recorder/os_linux.h"
#include "recorder/registry.h"

#include <fcntl.h>
#include <link.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Too large for the stack of a fiber. */
typedef struct workspace {
    char lines[2 * UH_PATH_SIZE];
    char name[UH_BUILD_ID_SIZE + 2 * UH_PATH_SIZE];
} workspace;

/* Takes a line of /proc/self/maps, and returns its file if it holds the address. */
static const char *file_in(const char *line, uintptr_t address)
{
    char *rest;
    uintptr_t first = strtoul(line, &rest, 16);
    uintptr_t end = strtoul(rest + 1, nullptr, 16);
    return first <= address && address < end ? strchr(line, '/') : nullptr;
}

/* By system calls, as libc's own functions are points of thread cancellation. */
static const char *mapped_file(workspace *w, uintptr_t address)
{
    long fd = syscall(SYS_openat, AT_FDCWD, "/proc/self/maps", O_RDONLY | O_CLOEXEC);
    const char *file = nullptr;
    for (size_t size = 0; fd >= 0 && !file;) {
        long count = syscall(SYS_read, fd, w->lines + size, sizeof w->lines - size);
        if (count <= 0)
            break;
        size += (size_t)count;
        char *line = w->lines;
        for (char *end; !file && (end = memchr(line, '\n', size)); line = end + 1) {
            *end = '\0';
            size -= (size_t)(end + 1 - line);
            file = file_in(line, address);
        }
        if (!file)
            memmove(w->lines, line, size);
    }
    if (fd >= 0)
        uh_os_close_file((int)fd);
    return file;
}

/* The loader's own list of these is behind a lock, which the program may hold in any order with
 * those that it allocates under. */
static struct dl_phdr_info segments_of(const struct dl_find_object *module)
{
    struct dl_phdr_info info = {.dlpi_addr = module->dlfo_link_map->l_addr};
    const ElfW(Ehdr) *header = module->dlfo_map_start;
    if (!*module->dlfo_link_map->l_name) {
        info.dlpi_phdr = (const void *)getauxval(AT_PHDR);
        info.dlpi_phnum = (ElfW(Half))getauxval(AT_PHNUM);
    } else if (memcmp(header->e_ident, ELFMAG, SELFMAG) == 0 && header->e_phoff == sizeof *header) {
        info.dlpi_phdr = (const void *)(header + 1);
        info.dlpi_phnum = header->e_phnum;
    }
    return info;
}

uint32_t uh_module_site(const struct dl_find_object *module)
{
    workspace *w = uh_os_map(sizeof *w, true);
    if (!w)
        return 0;
    /* The loader has no name for the executable, and a relative one may be from another folder. */
    const char *path = module->dlfo_link_map->l_name;
    const char *mapped = *path == '/' ? nullptr : mapped_file(w, (uintptr_t)module->dlfo_map_start);
    path = mapped ? mapped : path;

    struct dl_phdr_info segments = segments_of(module);
    uh_read_build_id(&segments, w->name);
    if (!*w->name)
        uh_stamp_file(path, w->name, UH_BUILD_ID_SIZE);
    char *end = stpncpy(stpcpy(strchr(w->name, '\0'), " "), path, UH_PATH_SIZE);
    uh_site *site =
        uh_leader()->named_site(nullptr, w->name, (size_t)(end - w->name), UH_NAMING_UTF8);
    uh_os_unmap(w, sizeof *w);
    return site ? uh_site_id(site) : 0;
}
