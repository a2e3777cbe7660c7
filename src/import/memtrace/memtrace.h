/* The importer of OCaml's memtrace files. docs/memtrace.md gives the rules.
 *
 *     packets -> decoder (locations, backtraces, origins) -> clerk -+-> backlog -+-> bookkeeper
 *                                                                   +------------+
 */
#ifndef UH_IMPORT_MEMTRACE_MEMTRACE_H
#define UH_IMPORT_MEMTRACE_MEMTRACE_H

#include "import/import.h"

/* Whether a file that starts with these bytes may be a memtrace file. Any thread. */
bool uh_memtrace_recognises(uh_span head);

/* As uh_import. */
bool uh_memtrace_import(uh_input *input, uh_writer *writer, const uh_import_options *options,
                        GError **error);

/* An import that keeps up with a file as it grows. One thread at a time. */
typedef struct uh_memtrace uh_memtrace;

/* The input and the writer stay the caller's, and must outlive it. */
uh_memtrace *uh_memtrace_begin(uh_input *input, uh_writer *writer, const uh_import_options *options,
                               GError **error);
void uh_memtrace_free(uh_memtrace *import);

/* Has the writer's sink take all the packets that are whole by now. An event that is earlier than
 * one from an earlier call counts as no earlier. Returns false if nothing more can be imported. */
bool uh_memtrace_catch_up(uh_memtrace *import);

/* Whether the input, as far as it has been read, ends inside a packet. */
bool uh_memtrace_is_cut(const uh_memtrace *import);

#endif
