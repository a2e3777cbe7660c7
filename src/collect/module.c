#include "collect/module.h"

#include "drain/host.h"
#include "format/ring.h"

#include <dlfcn.h>
#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#define DEBUG_FOLDER "/usr/lib/debug"

/* libdw looks through all symbols for each address, and only finds the units that .debug_aranges
 * lists, which Clang leaves out. So these are indexed here, each kind in an array of ranges. */
typedef struct range {
    uint64_t first;
    uint64_t end;
    union {
        struct {
            const char *name;
            int rank; /* of its aliases, the highest is shown */
        };
        Dwarf_Die die; /* of a unit or a function */
    };
} range;

struct uh_module {
    struct stat file; /* when it was opened */
    Dwfl *session;
    Dwarf_Addr bias;       /* of the debug information */
    GArray *symbols;       /* ranges */
    GArray *units;         /* ranges */
    GHashTable *functions; /* arrays of ranges by Dwarf_CU, for the units that have been needed */
};

/* ---- Ranges ---- */

static GArray *new_ranges(void)
{
    return g_array_new(FALSE, FALSE, sizeof(range));
}

static int by_address(const void *left, const void *right)
{
    return uh_order((int64_t)((const range *)left)->first, (int64_t)((const range *)right)->first);
}

static int by_address_then_rank(const void *left, const void *right)
{
    int order = by_address(left, right);
    return order ? order : ((const range *)left)->rank - ((const range *)right)->rank;
}

static range *find_range(GArray *ranges, uint64_t address)
{
    guint before = 0;
    for (guint after = ranges->len; before < after;) {
        guint middle = before + (after - before) / 2;
        if (g_array_index(ranges, range, middle).first <= address)
            before = middle + 1;
        else
            after = middle;
    }
    range *r = before > 0 ? &g_array_index(ranges, range, before - 1) : nullptr;
    return r && address < r->end ? r : nullptr;
}

/* The linker moves the code that it has discarded to address 0. */
static int add_ranges(Dwarf_Die *die, void *ranges)
{
    Dwarf_Addr base;
    range r = {.die = *die};
    for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &r.first, &r.end)) > 0;) {
        if (r.first > 0 && r.first < r.end)
            g_array_append_val((GArray *)ranges, r);
    }
    return DWARF_CB_OK;
}

/* ---- Files ---- */

int uh_open_regular_file(const char *path)
{
    struct stat file;
    return stat(path, &file) == 0 && S_ISREG(file.st_mode)
               ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK)
               : -1;
}

static char *debug_file_for(const char *build_id)
{
    return g_strdup_printf(DEBUG_FOLDER "/.build-id/%.2s/%s.debug", build_id,
                           build_id + MIN(strlen(build_id), 2));
}

static int open_if_sum_is(const char *path, GElf_Word sum)
{
    int fd = uh_open_regular_file(path);
    if (fd < 0)
        return -1;
    g_autoptr(GMappedFile) file = g_mapped_file_new_from_fd(fd, FALSE, nullptr);
    if (file && crc32_z(0, (const Bytef *)g_mapped_file_get_contents(file),
                        g_mapped_file_get_length(file)) == sum)
        return fd;
    close(fd);
    return -1;
}

/* In place of libdw's own search, which would go on to ask a server. */
static int find_debug_file(Dwfl_Module *m, void **data, const char *name, Dwarf_Addr base,
                           const char *path, const char *link, GElf_Word sum, char **found)
{
    int fd = dwfl_build_id_find_debuginfo(m, data, name, base, path, link, sum, found);
    g_autofree char *folder = g_path_get_dirname(name);
    const char *const places[][2] = {{folder, "."}, {folder, ".debug"}, {DEBUG_FOLDER, folder}};
    for (size_t i = 0; fd < 0 && link && i < G_N_ELEMENTS(places); i++) {
        g_autofree char *candidate = g_build_filename(places[i][0], places[i][1], link, nullptr);
        fd = open_if_sum_is(candidate, sum);
    }
    return fd;
}

static bool has_build_id(Dwfl_Module *m, const char *path, const char *build_id)
{
    char text[UH_BUILD_ID_SIZE];
    uh_stamp_file(path, text, sizeof text);
    const unsigned char *bytes;
    int size = dwfl_module_build_id(m, &bytes, &(GElf_Addr){});
    for (int i = 0; i < size && 2 * i + 2 < UH_BUILD_ID_SIZE; i++)
        g_snprintf(text + 2 * i, 3, "%02x", bytes[i]);
    return strcmp(text, build_id) == 0;
}

static Dwfl_Module *load(uh_module *module, const char *path, const char *build_id)
{
    static const Dwfl_Callbacks callbacks = {.find_debuginfo = find_debug_file};
    dwfl_end(module->session);
    module->session = dwfl_begin(&callbacks);
    int fd = uh_open_regular_file(path);
    Dwfl_Module *m = fd < 0 ? nullptr : dwfl_report_elf(module->session, path, path, fd, 0, true);
    if (fd >= 0 && !m)
        close(fd);
    dwfl_report_end(module->session, nullptr, nullptr);
    return m && has_build_id(m, path, build_id) ? m : nullptr;
}

static void index_symbols(uh_module *module, Dwfl_Module *m)
{
    for (int i = 1, count = dwfl_module_getsymtab(m); i < count; i++) {
        GElf_Sym symbol;
        range r = {};
        r.name = dwfl_module_getsym_info(m, i, &symbol, &r.first, nullptr, nullptr, nullptr);
        if (!r.name || GELF_ST_TYPE(symbol.st_info) != STT_FUNC || symbol.st_size == 0)
            continue;
        r.end = r.first + symbol.st_size;
        r.rank = 2 * (GELF_ST_BIND(symbol.st_info) != STB_LOCAL) + (*r.name != '_');
        g_array_append_val(module->symbols, r);
    }
    g_array_sort(module->symbols, by_address_then_rank);
}

static void index_units(uh_module *module, Dwfl_Module *m)
{
    Dwarf *dwarf = dwfl_module_getdwarf(m, &module->bias);
    Dwarf_Die die;
    for (Dwarf_CU *unit = nullptr;
         dwarf && dwarf_get_units(dwarf, unit, &unit, nullptr, nullptr, &die, nullptr) == 0;)
        add_ranges(&die, module->units);
    g_array_sort(module->units, by_address);
}

uh_module *uh_module_open(const char *path, const char *build_id)
{
    uh_module *module = g_new0(uh_module, 1);
    module->symbols = new_ranges();
    module->units = new_ranges();
    module->functions =
        g_hash_table_new_full(nullptr, nullptr, nullptr, (GDestroyNotify)g_array_unref);
    stat(path, &module->file);
    g_autofree char *debug_file = debug_file_for(build_id);
    Dwfl_Module *m = load(module, path, build_id);
    if (m || (m = load(module, debug_file, build_id))) {
        index_symbols(module, m);
        index_units(module, m);
    }
    return module;
}

bool uh_module_is_overwritten(const uh_module *module, const char *path)
{
    const struct stat *then = &module->file;
    struct stat now;
    return stat(path, &now) == 0 && now.st_ino == then->st_ino &&
           (now.st_size != then->st_size ||
            memcmp(&now.st_mtim, &then->st_mtim, sizeof now.st_mtim) != 0);
}

void uh_module_free(uh_module *module)
{
    g_hash_table_unref(module->functions);
    g_array_unref(module->units);
    g_array_unref(module->symbols);
    dwfl_end(module->session);
    g_free(module);
}

/* ---- Names ---- */

typedef char *demangler(const char *name, char *buffer, size_t *size, int *status);

/* Loaded only now, so that no other command pays for the C++ library. */
static void *find_demangler(void *)
{
    void *library = dlopen("libstdc++.so.6", RTLD_LAZY);
    return library ? dlsym(library, "__cxa_demangle") : nullptr;
}

/* Without a symbol's version, or what the compiler adds to a copy or a part of a function. */
static char *readable(const char *symbol)
{
    static GOnce once = G_ONCE_INIT;
    g_autofree char *name = g_strndup(symbol, strcspn(symbol + (*symbol == '.'), ".@"));
    demangler *demangle = g_str_has_prefix(name, "_Z")
                              ? (demangler *)(uintptr_t)g_once(&once, find_demangler, nullptr)
                              : nullptr;
    char *demangled = demangle ? demangle(name, nullptr, nullptr, &(int){}) : nullptr;
    return demangled ? demangled : g_steal_pointer(&name);
}

/* Only a mangled name has the scope and the parameters. In C, such a name is an alias. */
static char *name_of(Dwarf_Die *function)
{
    Dwarf_Attribute attribute;
    const char *name =
        dwarf_formstring(dwarf_attr_integrate(function, DW_AT_linkage_name, &attribute));
    return name && g_str_has_prefix(name, "_Z") ? readable(name)
                                                : g_strdup(dwarf_diename(function));
}

static char *path_of(Dwarf_Die *unit, const char *file)
{
    Dwarf_Attribute attribute;
    const char *folder = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute));
    return file && folder && g_path_is_absolute(folder) ? g_canonicalize_filename(file, folder)
                                                        : g_strdup(file);
}

/* ---- Frames ---- */

static Dwarf_Die *function_at(uh_module *module, Dwarf_Die *unit, uint64_t address)
{
    GArray *functions = g_hash_table_lookup(module->functions, unit->cu);
    if (!functions) {
        functions = new_ranges();
        /* With -gsplit-dwarf, they are in a file of their own. */
        Dwarf_Die split = {};
        dwarf_cu_info(unit->cu, nullptr, nullptr, nullptr, &split, nullptr, nullptr, nullptr);
        dwarf_getfuncs(split.cu ? &split : unit, add_ranges, functions, 0);
        g_array_sort(functions, by_address);
        g_hash_table_insert(module->functions, unit->cu, functions);
    }
    range *function = find_range(functions, address);
    return function ? &function->die : nullptr;
}

/* Moves a scope to the block or inlined call inside it that holds an address, if there is one. */
static bool descend(Dwarf_Die *scope, uint64_t address)
{
    for (int end = dwarf_child(scope, scope); end == 0; end = dwarf_siblingof(scope, scope)) {
        if (dwarf_haspc(scope, address) > 0)
            return true;
    }
    return false;
}

static Dwarf_Word number_of(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word number = 0;
    dwarf_formudata(dwarf_attr(die, name, &attribute), &number);
    return number;
}

static uh_source_frame *innermost(GArray *frames)
{
    return &g_array_index(frames, uh_source_frame, frames->len - 1);
}

static void add_inlined(GArray *frames, Dwarf_Die *unit, Dwarf_Die scope, uint64_t address)
{
    Dwarf_Files *files = nullptr;
    dwarf_getsrcfiles(unit, &files, nullptr);
    while (descend(&scope, address)) {
        if (dwarf_tag(&scope) != DW_TAG_inlined_subroutine)
            continue;
        uh_source_frame *caller = innermost(frames);
        caller->file = path_of(
            unit, dwarf_filesrc(files, number_of(&scope, DW_AT_call_file), nullptr, nullptr));
        caller->line = (int)number_of(&scope, DW_AT_call_line);
        g_array_append_vals(frames, &(uh_source_frame){.function = name_of(&scope)}, 1);
    }
}

static void clear_frame(void *frame)
{
    g_free(((uh_source_frame *)frame)->function);
    g_free(((uh_source_frame *)frame)->file);
}

GArray *uh_module_frames(uh_module *module, uint64_t address)
{
    const range *symbol = find_range(module->symbols, address);
    address -= module->bias;
    range *unit = find_range(module->units, address);
    Dwarf_Die *function = unit ? function_at(module, &unit->die, address) : nullptr;

    GArray *frames = g_array_new(FALSE, TRUE, sizeof(uh_source_frame));
    g_array_set_clear_func(frames, clear_frame);
    g_array_set_size(frames, 1);
    innermost(frames)->function = symbol     ? readable(symbol->name)
                                  : function ? name_of(function)
                                             : nullptr;
    if (function)
        add_inlined(frames, &unit->die, *function, address);
    Dwarf_Line *line = unit ? dwarf_getsrc_die(&unit->die, address) : nullptr;
    if (line) {
        innermost(frames)->file = path_of(&unit->die, dwarf_linesrc(line, nullptr, nullptr));
        dwarf_lineno(line, &innermost(frames)->line);
    }
    return frames;
}
