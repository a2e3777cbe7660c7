/* Writes a Chrome trace of about the given size, and prints its numbers of events and zones.
 *
 *     bench-chrome-json browser|tracer BYTES FILE
 *
 * A browser writes an X event when its zone ends, so children come before parents, with categories,
 * thread times, arguments and other phases between. A function tracer writes bare B and E events
 * with fractions of microseconds. In both, threads take turns in runs, as their buffers fill. */
#include "random.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

enum {
    PID = 41872,
    THREADS = 8,
    MAX_DEPTH = 9,
    RUN_EVENTS = 500,
};

static const char *const categories[] = {"toplevel", "blink,benchmark", "cc", "v8.execute",
                                         "disabled-by-default-devtools.timeline"};
static const char *const classes[] = {"TaskQueue",  "Document",     "LayoutView",  "StyleEngine",
                                      "Compositor", "TileManager",  "ScriptState", "EventTarget",
                                      "Heap",       "ImageDecoder", "Channel",     "Scheduler"};
static const char *const methods[] = {"Run",    "Update", "Dispatch", "PrepareToDraw",
                                      "Commit", "Visit",  "Flush",    "InvalidateIfNeeded"};

typedef struct trace {
    FILE *file;
    bool browser;
    uint64_t random;
    long events;
    long zones;
    int thread;
    int64_t now_ns[THREADS];
} trace;

typedef struct name {
    const char *category;
    const char *class_name;
    const char *method;
} name;

static uint32_t below(trace *self, size_t bound)
{
    return random_below(&self->random, (uint32_t)bound);
}

/* A few names are common and most are rare. */
static name pick_name(trace *self)
{
    uint32_t index = below(self, 1 + below(self, COUNT(classes) * COUNT(methods)));
    return (name){categories[index % COUNT(categories)], classes[index % COUNT(classes)],
                  methods[index / COUNT(classes)]};
}

/* Moves the thread's clock on by a time that ranges over three orders of magnitude. */
static int64_t work(trace *self)
{
    uint32_t elapsed = 1 + below(self, 8u << below(self, 10));
    self->now_ns[self->thread] += self->browser ? elapsed * 1000 : elapsed + 40;
    return self->now_ns[self->thread];
}

static void open_event(trace *self, char phase)
{
    fprintf(self->file, "%s{\"ph\":\"%c\",\"pid\":%d,\"tid\":%d", self->events++ ? ",\n" : "",
            phase, PID, PID + self->thread);
}

static void write_edge(trace *self, char phase, name zone, int64_t time_ns)
{
    open_event(self, phase);
    fprintf(self->file, ",\"ts\":%" PRId64 ".%03d,\"name\":\"%s::%s\"}", time_ns / 1000,
            (int)(time_ns % 1000), zone.class_name, zone.method);
}

static void write_arguments(trace *self, name zone)
{
    switch (below(self, 8)) {
    case 0:
    case 1:
        fprintf(self->file, "{\"src_file\":\"../../core/%s.cc\",\"src_func\":\"%s\"}",
                zone.class_name, zone.method);
        break;
    case 2:
        fprintf(self->file,
                "{\"data\":{\"frame\":\"%08" PRIX32 "\",\"nodeId\":%ld,\"dirty\":true}}",
                below(self, UINT32_MAX), self->zones % 5000);
        break;
    default:
        fputs("{}", self->file);
    }
}

static void write_complete(trace *self, name zone, int64_t start_us, int64_t end_us)
{
    int64_t duration = end_us - start_us;
    open_event(self, 'X');
    fprintf(self->file,
            ",\"ts\":%" PRId64 ",\"dur\":%" PRId64 ",\"tts\":%" PRId64 ",\"tdur\":%" PRId64
            ",\"cat\":\"%s\",\"name\":\"%s::%s\",\"args\":",
            start_us, duration, start_us % 1000000000, duration - duration / 8, zone.category,
            zone.class_name, zone.method);
    write_arguments(self, zone);
    fputc('}', self->file);

    if (below(self, 32) == 0) {
        open_event(self, 'C');
        fprintf(self->file,
                ",\"ts\":%" PRId64 ",\"name\":\"heap\",\"args\":{\"used\":%" PRIu32 "}}", end_us,
                below(self, 1 << 28));
    } else if (below(self, 16) == 0) {
        open_event(self, 'I');
        fprintf(self->file, ",\"ts\":%" PRId64 ",\"name\":\"Schedule%s\",\"s\":\"t\",\"args\":{}}",
                end_us, zone.method);
    }
}

static void write_zone(trace *self, int depth)
{
    name zone = pick_name(self);
    int64_t start_ns = work(self);
    if (!self->browser)
        write_edge(self, 'B', zone, start_ns);

    for (uint32_t children = depth < MAX_DEPTH ? below(self, 3) : 0; children > 0; children--)
        write_zone(self, depth + 1);

    int64_t end_ns = work(self);
    if (self->browser)
        write_complete(self, zone, start_ns / 1000, end_ns / 1000);
    else
        write_edge(self, 'E', zone, end_ns);
    self->zones++;
}

static void write_trace(trace *self, long bytes)
{
    const int64_t uptime_ns = INT64_C(86400) * 1000000000;
    fputs("{\"traceEvents\":[\n", self->file);
    for (self->thread = 0; self->thread < THREADS; self->thread++) {
        self->now_ns[self->thread] = uptime_ns;
        open_event(self, 'M');
        fprintf(self->file, ",\"name\":\"thread_name\",\"args\":{\"name\":\"Thread %d\"}}",
                self->thread);
    }
    while (!ferror(self->file) && ftell(self->file) < bytes) {
        self->thread = (int)below(self, THREADS);
        for (long run_end = self->events + RUN_EVENTS; self->events < run_end;)
            write_zone(self, 0);
    }
    fputs("\n],\"displayTimeUnit\":\"ns\"}\n", self->file);
}

int main(int argc, char **argv)
{
    if (argc != 4 || (strcmp(argv[1], "browser") != 0 && strcmp(argv[1], "tracer") != 0)) {
        fputs("usage: bench-chrome-json browser|tracer BYTES FILE\n", stderr);
        return EXIT_FAILURE;
    }

    trace self = {.file = fopen(argv[3], "w"), .browser = strcmp(argv[1], "browser") == 0};
    if (self.file)
        write_trace(&self, strtol(argv[2], nullptr, 10));
    if (!self.file || ferror(self.file) || fclose(self.file) != 0) {
        perror(argv[3]);
        return EXIT_FAILURE;
    }
    printf("{\"events\": %ld, \"zones\": %ld}\n", self.events, self.zones);
    return EXIT_SUCCESS;
}
