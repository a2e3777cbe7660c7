/* An executable or library on disk, and what its symbols and debug information say of its code. It
 * reads only local files. One thread at a time. */
#ifndef UH_COLLECT_MODULE_H
#define UH_COLLECT_MODULE_H

#include <glib.h>
#include <stdint.h>

typedef struct uh_module uh_module;

/* A text is NULL if it is unknown. The array that holds the frame owns them. */
typedef struct uh_source_frame {
    char *function; /* demangled */
    char *file;
    int line;
} uh_source_frame;

/* `build_id` is in hexadecimal or, if there is none, from uh_stamp_file. A file that is missing or
 * has another makes a module that knows nothing, unless its debug information is installed. */
uh_module *uh_module_open(const char *path, const char *build_id);
void uh_module_free(uh_module *module);

/* The file is mapped, so once something is copied over it the module must not be read. */
bool uh_module_is_overwritten(const uh_module *module, const char *path);

/* The functions at an address as the file has it: one, and then those inlined there, outermost
 * first. The caller frees the array of uh_source_frame. */
GArray *uh_module_frames(uh_module *module, uint64_t address);

/* Returns a descriptor for the caller to close, or -1. It does not wait, as for a pipe. */
int uh_open_regular_file(const char *path);

#endif
