/* What the recorder needs to know of the process's modules. */
#include "recorder/os_linux.h"

#include <dlfcn.h>
#include <link.h>
#include <stdio.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

#define SIGN_OWNER "unhitch"
#define TEXT_OF(number) #number
#define TEXT_OF_VALUE(macro) TEXT_OF(macro)

/* Raised by any change to the engine or to uh_site, as copies that differ must stay apart. */
#define SIGN_VERSION 1

enum {
    POPULATE_READ = 22 /* from a header that older systems lack */
};

/* No symbol could serve: an executable exports none, and RTLD_LOCAL hides those of plugins. So a
 * note, which the loader maps, holds the distance from itself to the sign. */
__attribute__((used)) _Atomic(const void *) uh_sign_;
__asm__(".pushsection .note.unhitch, \"a\", %note\n"
        ".balign 4\n"
        ".long 8, 4, " TEXT_OF_VALUE(SIGN_VERSION) "\n"
                                                   ".asciz \"" SIGN_OWNER "\"\n"
                                                   ".long uh_sign_ - .\n"
                                                   ".popsection");

/* The priorities put these around the module's own constructors and destructors. */

__attribute__((constructor(101))) static void on_load(void)
{
    uh_module_loaded();
}

__attribute__((destructor(101))) static void on_unload(void)
{
    uh_module_unloading();
}

bool uh_os_is_loading(void)
{
    return false;
}

/* The content of a module's first note of an owner and type, or none. */
static uh_span find_note(const struct dl_phdr_info *module, const char *owner, uint32_t type)
{
    for (size_t i = 0; i < module->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &module->dlpi_phdr[i];
        const uint8_t *notes = (const uint8_t *)(module->dlpi_addr + segment->p_vaddr);
        size_t size = segment->p_type == PT_NOTE ? segment->p_memsz : 0;
        size_t align = segment->p_align == 8 ? 8 : 4;
        for (size_t at = 0; at + sizeof(ElfW(Nhdr)) <= size;) {
            const ElfW(Nhdr) *note = (const void *)(notes + at);
            size_t content = (at + sizeof *note + note->n_namesz + align - 1) / align * align;
            if (note->n_type == type && note->n_namesz == strlen(owner) + 1 &&
                memcmp(note + 1, owner, note->n_namesz) == 0)
                return (uh_span){notes + content, note->n_descsz};
            at = (content + note->n_descsz + align - 1) / align * align;
        }
    }
    return (uh_span){0};
}

/* Release and acquire, here and below: the sign leads to its copy's state. */
void uh_os_put_up_sign(const void *value)
{
    atomic_store_explicit(&uh_sign_, value, memory_order_release);
}

static int read_sign(struct dl_phdr_info *module, size_t size, void *found)
{
    (void)size;
    uh_span note = find_note(module, SIGN_OWNER, SIGN_VERSION);
    int32_t distance;
    if (note.size != sizeof distance)
        return 0;
    memcpy(&distance, note.data, sizeof distance);
    _Atomic(const void *) *sign = (void *)((intptr_t)note.data + distance);
    const void *value = atomic_load_explicit(sign, memory_order_acquire);
    *(const void **)found = value;
    return value != NULL;
}

const void *uh_os_read_signs(void)
{
    const void *found = NULL;
    dl_iterate_phdr(read_sign, (void *)&found);
    return found;
}

void uh_read_build_id(const struct dl_phdr_info *module, char text[UH_BUILD_ID_SIZE])
{
    uh_span id = find_note(module, "GNU", NT_GNU_BUILD_ID);
    for (size_t i = 0; i < id.size && 2 * i + 2 < UH_BUILD_ID_SIZE; i++)
        snprintf(text + 2 * i, 3, "%02x", id.data[i]);
}

/* The executable is the first module, so one is enough. */
static int read_first_build_id(struct dl_phdr_info *module, size_t size, void *text)
{
    (void)size;
    uh_read_build_id(module, text);
    return 1;
}

void uh_os_describe_program(uh_ring_origin *origin)
{
    ssize_t length = readlink("/proc/self/exe", origin->executable, sizeof origin->executable - 1);
    origin->executable[length > 0 ? length : 0] = '\0';
    dl_iterate_phdr(read_first_build_id, origin->build_id);
}

bool uh_os_is_in_executable(void)
{
    /* The linker's name for the start of this module. */
    extern const ElfW(Ehdr) own_header __asm__("__ehdr_start")
        __attribute__((visibility("hidden")));
    return (uintptr_t)&own_header + own_header.e_phoff == getauxval(AT_PHDR);
}

/* By name, as a mere reference to dlopen makes the linker warn about a static program. */
void uh_os_pin_module(void)
{
    union {
        void *symbol;
        void *(*function)(const char *, int);
    } open = {uh_os_is_in_executable() ? NULL : dlsym(RTLD_DEFAULT, "dlopen")};
    Dl_info module;
    if (open.symbol && dladdr((const void *)&uh_sign_, &module))
        open.function(module.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
}

static int prefault_module(struct dl_phdr_info *module, size_t size, void *unused)
{
    (void)size;
    (void)unused;
    uintptr_t page = (uintptr_t)getpagesize();
    for (size_t i = 0; i < module->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &module->dlpi_phdr[i];
        uintptr_t start = module->dlpi_addr + segment->p_vaddr;
        uintptr_t end = start + segment->p_filesz;
        if (segment->p_type != PT_LOAD)
            continue;
        start -= start % page;
        madvise((void *)start, end - start, POPULATE_READ);
        /* Page by page, as the loader has made some of them read-only. */
        for (; (segment->p_flags & PF_W) && start < end; start += page)
            uh_os_prefault((void *)start, page);
    }
    return 0;
}

void uh_os_prefault_modules(void)
{
    dl_iterate_phdr(prefault_module, NULL);
}
