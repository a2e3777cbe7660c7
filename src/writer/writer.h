/* The writer, which packs blocks, indexes them as it goes, and appends them to a sink.
 *
 * Its memory does not grow with the trace. One thread at a time may use a writer and its tracks.
 * After the first error it writes nothing more, so callers check only when it suits them. */
#ifndef UH_WRITER_WRITER_H
#define UH_WRITER_WRITER_H

#include "format/block.h"
#include "format/record.h"

typedef struct uh_sink {
    /* Appends all of the bytes. Returns 0 or an errno value. */
    int (*write)(void *context, uh_span bytes);
    void *context;
} uh_sink;

/* Zeroed, it leaves columns uncompressed. */
typedef struct uh_compressor {
    /* Writes one zstd frame and returns its size, or 0 if it needs more than `capacity` bytes. */
    size_t (*compress)(void *context, uh_column_id column, uh_span bytes, uint8_t *out,
                       size_t capacity);
    void *context;
} uh_compressor;

typedef struct uh_writer uh_writer;

/* Returns NULL if memory runs out. The two contexts must outlive the writer. */
uh_writer *uh_writer_new(uh_sink sink, uh_compressor compressor);

/* Frees a writer, finished or not. NULL is allowed. */
void uh_writer_free(uh_writer *writer);

/* Adds a definition, which reaches the file before any later block. Its texts are copied. */
void uh_writer_define(uh_writer *writer, const uh_record *record);

/* Adds a block. The writer works out its offset and size. */
void uh_writer_add_block(uh_writer *writer, uh_block block, const uh_columns *columns);

/* Hands the sink all definitions and blocks so far. Returns uh_writer_error. */
int uh_writer_flush(uh_writer *writer);

/* Ends the file, after every track is closed. Returns uh_writer_error. */
int uh_writer_finish(uh_writer *writer, struct uh_finish_record finish);

/* Stops the writer with an errno value, unless it already has one. */
void uh_writer_fail(uh_writer *writer, int error);

/* The first errno value that the writer met, or 0. */
int uh_writer_error(const uh_writer *writer);

#endif
