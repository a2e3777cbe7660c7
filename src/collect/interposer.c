#include "collect/interposer.h"

#include "collect/module.h"
#include "format/ring.h"

#include <fcntl.h>
#include <gelf.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#define LIBRARY "libunhitch-preload.so"

static char *find_library(GError **error)
{
    g_autofree char *command = g_file_read_link("/proc/self/exe", error);
    if (!command)
        return nullptr;
    g_autofree char *folder = g_path_get_dirname(command);
    g_autofree char *beside = g_build_filename(folder, LIBRARY, nullptr);
    g_autofree char *installed = g_canonicalize_filename(UH_PRELOAD_FROM_BIN "/" LIBRARY, folder);
    if (access(beside, R_OK) == 0)
        return g_steal_pointer(&beside);
    if (access(installed, R_OK) == 0)
        return g_steal_pointer(&installed);
    g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_NOENT,
                "--memory needs %s or %s, and neither can be read", beside, installed);
    return nullptr;
}

/* LD_PRELOAD has no quoting. So a path that it would split or expand goes by a descriptor of this
 * process, which stays open. */
static char *preloadable(const char *path)
{
    if (!strpbrk(path, " :$"))
        return g_strdup(path);
    return g_strdup_printf("/proc/%d/fd/%d", getpid(), open(path, O_RDONLY | O_CLOEXEC));
}

bool uh_interposer_arrange(const char *mode, GError **error)
{
    g_autofree char *path = find_library(error);
    if (!path)
        return false;
    /* It goes first, to be in front of any allocator that is preloaded. */
    g_autofree char *library = preloadable(path);
    g_autofree char *libraries = g_strjoin(":", library, g_getenv("LD_PRELOAD"), nullptr);
    g_setenv("LD_PRELOAD", libraries, TRUE);
    g_setenv(UH_MEMORY_VARIABLE, mode, TRUE);
    return true;
}

static bool has_loader(Elf *elf)
{
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(elf, i, &segment); i++) {
        if (segment.p_type == PT_INTERP)
            return true;
    }
    return false;
}

static bool defines_malloc(Elf *elf)
{
    GElf_Shdr header;
    for (Elf_Scn *section = nullptr; (section = elf_nextscn(elf, section));) {
        if (!gelf_getshdr(section, &header) || header.sh_type != SHT_DYNSYM)
            continue;
        GElf_Sym symbol;
        for (int i = 0; gelf_getsym(elf_getdata(section, nullptr), i, &symbol); i++) {
            if (symbol.st_shndx != SHN_UNDEF &&
                g_strcmp0(elf_strptr(elf, header.sh_link, symbol.st_name), "malloc") == 0)
                return true;
        }
    }
    return false;
}

static const char *obstacle_in(Elf *elf)
{
    if (elf_kind(elf) != ELF_K_ELF)
        return nullptr;
    if (!has_loader(elf))
        return "is linked statically";
    if (gelf_getclass(elf) != ELFCLASS64)
        return "is a 32-bit program";
    return defines_malloc(elf) ? "has a malloc of its own" : nullptr;
}

const char *uh_interposer_obstacle(const char *program)
{
    g_autofree char *path = g_find_program_in_path(program);
    struct stat file;
    if (!path || stat(path, &file) != 0)
        return nullptr;
    if ((file.st_mode & S_ISUID) && file.st_uid != getuid())
        return "is setuid";
    if ((file.st_mode & S_ISGID) && file.st_gid != getgid())
        return "is setgid";
    if (getuid() != 0 && getxattr(path, "security.capability", nullptr, 0) > 0)
        return "has file capabilities";
    int fd = uh_open_regular_file(path);
    if (fd < 0)
        return nullptr;
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(fd, ELF_C_READ_MMAP, nullptr);
    const char *obstacle = obstacle_in(elf);
    elf_end(elf);
    close(fd);
    return obstacle;
}
