/* Writes to standard output the trace that standard input spells out, for tests that need exact
 * times, sites or ends of blocks. Ids count up from 1, and times are nanoseconds.
 *
 *     site ID KIND LINE NAME    begin TRACK TIME SITE    end TRACK TIME    flush TRACK */
#include "writer/packer.h"

#include <errno.h>
#include <stdio.h>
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

static void define_site(unsigned id, int kind, int line, const char *name)
{
    kinds[id] = (uh_site_kind)kind;
    uh_writer_define(writer, &(uh_record){UH_RECORD_SITE, .site = {id, kind, line, span_of(name),
                                                                   span_of("src/game.c")}});
}

int main(void)
{
    writer = uh_writer_new((uh_sink){write_out, stdout}, (uh_compressor){0});
    int64_t latest = 0;
    for (char text[128], name[64]; fgets(text, sizeof text, stdin);) {
        unsigned track, site;
        int kind, line;
        long time = 0;
        if (sscanf(text, "begin %u %ld %u", &track, &time, &site) == 3)
            uh_packer_begin(packer_of(track), time, site, kinds[site]);
        else if (sscanf(text, "end %u %ld", &track, &time) == 2)
            uh_packer_end(packer_of(track), time, false);
        else if (sscanf(text, "flush %u", &track) == 1)
            uh_packer_flush(packer_of(track));
        else if (sscanf(text, "site %u %d %d %63s", &site, &kind, &line, name) == 4)
            define_site(site, kind, line, name);
        else
            return 1;
        latest = uh_max(latest, time);
    }
    for (size_t track = 0; track < MAX_TRACKS; track++) {
        if (packers[track])
            uh_packer_close(packers[track], latest);
    }
    int error = uh_writer_finish(writer, (struct uh_finish_record){true, latest, 0});
    uh_writer_free(writer);
    return error != 0;
}
