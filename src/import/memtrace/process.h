/* What the first packet of a memtrace file says of the process, and the definitions that follow
 * from it. Any thread. */
#ifndef UH_IMPORT_MEMTRACE_PROCESS_H
#define UH_IMPORT_MEMTRACE_PROCESS_H

#include "import/memtrace/packets.h"
#include "writer/bookkeeper.h"

/* The ids in the trace. A heap's counter has the site of the same id. */
enum {
    UH_MEMTRACE_MINOR = 1,
    UH_MEMTRACE_MAJOR,
    UH_MEMTRACE_EXTERNAL,

    UH_MEMTRACE_PROCESS = 1,
    UH_MEMTRACE_TRACK = 1, /* of memory */
    UH_MEMTRACE_FIRST_DOMAIN = 2,
    UH_MEMTRACE_UNIT_NS = 1000,
};

typedef struct uh_memtrace_process {
    uint64_t start_us;
    uint64_t pid;
    uint32_t word_bytes;
    bool has_domains;
} uh_memtrace_process;

/* Reads the first packet, and defines the trace, the process, its memory and its labels. */
bool uh_take_process(uh_packet *packet, uh_writer *writer, uh_bookkeeper *keeper,
                     uh_memtrace_process *process, GError **error);

/* Defines the track of the domain that has come after `index` others. */
void uh_define_domain(uh_writer *writer, uint32_t index, uint16_t number);

/* Defines a label, unless its value is empty. */
void uh_define_label(uh_writer *writer, const char *key, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

#endif
