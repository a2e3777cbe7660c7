/* Writes to standard output the trace that standard input spells out, for tests that need exact
 * times, sites or ends of blocks. Ids count up from 1, and times are nanoseconds.
 *
 *     site ID KIND LINE NAME    begin TRACK TIME SITE    end TRACK TIME    flush TRACK */
#include "writer/packer.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_TRACKS = 16,
    MAX_SITES = 4096,
};

static uh_writer *writer;
static uh_packer *packers[MAX_TRACKS];
static uh_site_kind kinds[MAX_SITES];

static int write_out(void *context, uh_span bytes)
{
    return fwrite(bytes.data, 1, bytes.size, context) == bytes.size ? 0 : EIO;
}

static uh_span span_of(const char *text)
{
    return (uh_span){(const uint8_t *)text, strlen(text)};
}

static uh_packer *packer_of(unsigned track)
{
    if (!packers[track]) {
        char name[16];
        snprintf(name, sizeof name, "t%u", track);
        uh_writer_define(
            writer, &(uh_record){UH_RECORD_TRACK, .track = {.id = track, .name = span_of(name)}});
        packers[track] = uh_packer_new(writer, track, 1);
    }
    return packers[track];
}

static void define_site(long id, long kind, long line, const char *name)
{
    kinds[id] = (uh_site_kind)kind;
    uh_writer_define(writer, &(uh_record){UH_RECORD_SITE, .site = {id, kind, line, span_of(name),
                                                                   .file = span_of("src/game.c")}});
}

/* Returns the line's time, or 0 if it has none. */
static int64_t obey(char *line)
{
    line[strcspn(line, "\n")] = '\0';
    char *rest = line + strcspn(line, " ");
    long numbers[3];
    for (size_t i = 0; i < UH_COUNT(numbers); i++)
        numbers[i] = strtol(rest, &rest, 10);

    if (line[0] == 's') {
        define_site(numbers[0], numbers[1], numbers[2], rest + 1);
        return 0;
    }
    uh_packer *packer = packer_of((unsigned)numbers[0]);
    if (line[0] == 'b')
        uh_packer_begin(packer, numbers[1], (uint32_t)numbers[2], kinds[numbers[2]]);
    else if (line[0] == 'e')
        uh_packer_end(packer, numbers[1], false);
    else
        uh_packer_flush(packer);
    return numbers[1];
}

int main(void)
{
    writer = uh_writer_new((uh_sink){write_out, stdout}, (uh_compressor){0});
    int64_t latest = 0;
    for (char line[128]; fgets(line, sizeof line, stdin);)
        latest = uh_max(latest, obey(line));
    for (size_t track = 0; track < MAX_TRACKS; track++) {
        if (packers[track])
            uh_packer_close(packers[track], latest);
    }
    int error = uh_writer_finish(writer, (struct uh_finish_record){true, latest, 0});
    uh_writer_free(writer);
    return error != 0;
}
