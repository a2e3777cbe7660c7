/* zstd, in both directions: the compressor that writers are handed, and the loading of blocks. */
#ifndef UH_READER_CODEC_H
#define UH_READER_CODEC_H

#include "writer/writer.h"

/* The caller frees it after the writer that uses it. One thread at a time. */
uh_compressor uh_compressor_new(void);
void uh_compressor_free(uh_compressor compressor);

/* Scratch memory for reading blocks, for one thread at a time. Zeroed, it is ready. */
typedef struct uh_loader {
    struct ZSTD_DCtx_s *zstd;
    uh_buffer stored;
    uh_buffer unpacked;
} uh_loader;

/* Reads the header at `offset`. Returns false if there is no sound one. */
bool uh_load_header(int fd, uint64_t offset, uh_block *block);

/* Reads a block and checks it. Returns false if it is damaged, cut or unreadable. */
bool uh_load_stored(uh_loader *loader, int fd, const uh_block *block);

/* As uh_load_stored, and unpacks it. The columns last until the loader's next use. */
bool uh_load_columns(uh_loader *loader, int fd, const uh_block *block, uh_columns *columns);

/* The same for a payload that is in memory, into which the columns may point. */
bool uh_unpack_columns(uh_loader *loader, uh_span stored, uh_columns *columns);

void uh_loader_free(uh_loader *loader);

#endif
