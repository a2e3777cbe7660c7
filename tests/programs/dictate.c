/* dictate FILE: writes the trace that standard input spells out, so that a test can have exactly
 * the records and times that it wants. tests/dictation.py speaks to it, in records. */
#include "writer/packer.h"

#include <stdio.h>
#include <stdlib.h>

enum step {
    DEFINE, /* a record */
    TRACK,  /* id */
    BEGIN,  /* time, site, kind */
    END,    /* time, unfinished */
    NOTE,   /* time, a record */
    FLUSH,
    CLOSE,  /* time */
    FINISH, /* time */
};

static int append(void *file, uh_span bytes)
{
    return fwrite(bytes.data, 1, bytes.size, file) != bytes.size;
}

static void take_step(uh_cursor *in, uh_writer *writer)
{
    static uh_packer *packer;
    enum step step = (enum step)uh_take_varint(in);
    int64_t time = (int64_t)uh_take_varint(in);
    uint32_t a = (uint32_t)uh_take_varint(in);
    uint32_t b = (uint32_t)uh_take_varint(in);
    uh_record record;
    if (step == DEFINE && uh_take_record(in, &record))
        uh_writer_define(writer, &record);
    else if (step == TRACK)
        packer = uh_packer_new(writer, a, 1);
    else if (step == BEGIN)
        uh_packer_begin(packer, time, a, (uh_site_kind)b);
    else if (step == END)
        uh_packer_end(packer, time, a);
    else if (step == NOTE && uh_take_record(in, &record))
        uh_packer_note(packer, time, &record);
    else if (step == FLUSH)
        uh_packer_flush(packer);
    else if (step == CLOSE)
        uh_packer_close(packer, time);
    else
        uh_writer_finish(writer, (struct uh_finish_record){1, time, 0});
}

int main(int argc, char **argv)
{
    static uint8_t input[1 << 26];
    FILE *file = argc == 2 ? fopen(argv[1], "wb") : NULL;
    if (!file)
        return EXIT_FAILURE;
    uh_cursor in = uh_cursor_over((uh_span){input, fread(input, 1, sizeof input, stdin)});
    uh_writer *writer = uh_writer_new((uh_sink){append, file}, (uh_compressor){0});
    while (in.at < in.end && !in.failed)
        take_step(&in, writer);
    int error = uh_writer_error(writer);
    uh_writer_free(writer);
    return fclose(file) != 0 || error != 0 || in.failed;
}
