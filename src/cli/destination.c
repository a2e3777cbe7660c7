#include "cli/destination.h"

#include "reader/codec.h"

#include <errno.h>

int uh_destination_open(uh_destination *destination, const char *path, uh_clash clash)
{
    *destination = (uh_destination){};
    int error = uh_draft_open(&destination->draft, path, clash);
    if (error)
        return error;
    destination->compressor = uh_compressor_new();
    destination->writer = uh_writer_new(destination->draft.sink, destination->compressor);
    return destination->writer ? 0 : ENOMEM;
}

int uh_destination_publish(uh_destination *destination)
{
    int error = uh_writer_error(destination->writer);
    return error ? error : uh_draft_publish(&destination->draft);
}

void uh_destination_close(uh_destination *destination)
{
    uh_writer_free(destination->writer);
    uh_compressor_free(destination->compressor);
    uh_draft_close(&destination->draft);
}
