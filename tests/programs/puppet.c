/* Makes the calls that standard input lists, one to a line, and prints what they return as JSON.
 *
 * Fields are separated by tabs. "on N" hands the lines that follow to thread N, so only one runs at
 * a time. "wait" moves the monotonic clock on at once, which takes UNHITCH_CLOCK=os. */
#include "scenario.h"

#include <inttypes.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <sys/syscall.h>

enum {
    THREADS = 8,
    FIELDS = 8,
    SITES = 256,
    ROOM = 1 << 14,
};

static char *field[FIELDS];
static sem_t turns[THREADS];
static pthread_t threads[THREADS];
static bool alive[THREADS] = {true};
static _Atomic int64_t waited_ns;

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's are reserved. */
int clock_gettime(clockid_t clock, struct timespec *now)
{
    int result = (int)syscall(SYS_clock_gettime, clock, now);
    int64_t ns = now->tv_nsec + (clock == CLOCK_MONOTONIC ? waited_ns : 0);
    *now = (struct timespec){now->tv_sec + ns / 1000000000, ns % 1000000000};
    return result;
}

static bool is(const char *word)
{
    return strcmp(field[0], word) == 0;
}

static int64_t number(int index)
{
    return field[index] ? strtoll(field[index], NULL, 10) : 0;
}

/* For field 1, in the category that precedes any colon in it. */
static uh_site *site(void)
{
    static struct {
        char name[64];
        uh_site *site;
    } known[SITES];
    int i = 0;
    while (known[i].site && strcmp(known[i].name, field[1]) != 0)
        i++;
    if (!known[i].site) {
        char category[64] = "";
        snprintf(known[i].name, sizeof known[i].name, "%s", field[1]);
        if (strchr(field[1], ':'))
            sscanf(field[1], "%63[^:]", category);
        known[i].site = uh_site_new(field[1], category);
    }
    return known[i].site;
}

/* Field 2 holds bytes in hexadecimal. */
static size_t decode(void *bytes)
{
    size_t size = 0;
    for (const char *at = field[2]; at[0] && at[1]; at += 2)
        ((unsigned char *)bytes)[size++] =
            (unsigned char)strtol((char[]){at[0], at[1], 0}, NULL, 16);
    return size;
}

static void print_frame(const uh_past_frame *f)
{
    printf("{\"name\":\"%s\",\"number\":%" PRId64 ",\"start\":%" PRId64 ",\"end\":%" PRId64
           ",\"budget\":%" PRId64 "}",
           f->name, f->number, f->start_ns, f->end_ns, f->budget_ns);
}

static void print_zones(const uh_past_zone *zones, size_t count)
{
    printf("\"zones\":[");
    for (const uh_past_zone *z = zones; z < zones + count; z++) {
        printf("%s[\"%s\",%" PRId64 ",%" PRId64 ",%" PRId64 ",%" PRId64, z > zones ? "," : "",
               z->name, z->depth, z->start_ns, z->end_ns, z->usual_ns);
        for (const uh_heap_use *u = z->allocated; u < z->allocated + UH_ZONE_HEAPS && u->heap; u++)
            printf(",[\"%s\",%" PRId64 ",%" PRId64 "]", u->heap, u->count, u->bytes);
        printf("]");
    }
    printf("]");
}

static void print_entry(void *context, const uh_log_entry *entry)
{
    (void)context;
    char name[16];
    pthread_getname_np(pthread_self(), name, sizeof name);
    flockfile(stdout);
    printf("{\"reason\":%d,\"thread\":\"%s\",\"told_by\":\"%s\",\"stop\":%d,\"frame\":",
           entry->reason, entry->thread, name, uh_stop());
    print_frame(&entry->frame);
    printf(",\"passed_over\":%" PRId64 ",\"short\":%" PRId64 ",", entry->passed_over,
           entry->short_zones);
    print_zones(entry->zones, entry->zone_count);
    printf(",\"timers\":[");
    for (const uh_logged_timer *t = entry->timers; t < entry->timers + entry->timer_count; t++)
        printf("%s[\"%s\",%" PRId64 ",%" PRId64 ",%f,%" PRId64 "]", t > entry->timers ? "," : "",
               t->name, t->calls, t->self_ns, t->usual_calls, t->usual_self_ns);
    printf("]}\n");
    funlockfile(stdout);
}

static void print_message(void *context, const char *text)
{
    (void)context;
    printf("{\"message\":\"%s\"}\n", text);
}

static void start(void)
{
    uh_options options = {.message = print_message};
    for (int i = 1; i < FIELDS && field[i]; i++) {
        const char *value = strchr(field[i], '=') + 1;
        switch (field[i][0]) {
        case 'o':
            options.output = value;
            break;
        case 'a':
            options.listen = value;
            break;
        case 'f':
            options.figures = true;
            options.kept_zones = strtoul(value, NULL, 10);
            break;
        case 'c':
            options.log_to_console = true;
            break;
        case 'j':
            options.log_file = value;
            break;
        default:
            options.log = print_entry;
        }
    }
    printf("{\"start\":%d}\n", uh_start(&options));
}

static void print_timers(void)
{
    static uh_timer_spread timers[ROOM];
    size_t count = uh_get_timers(timers, ROOM);
    printf("{\"timers\":[");
    for (const uh_timer_spread *t = timers; t < timers + count; t++) {
        printf("%s[\"%s\",\"%s\",%" PRId64, t > timers ? "," : "", t->thread, t->name,
               t->recent_frames);
        for (const uh_spread *s = &t->run; s; s = s == &t->run ? &t->recent : NULL)
            printf(",[%" PRId64 ",%" PRId64 ",%" PRId64 ",%" PRId64 "]", s->count, s->min_ns,
                   s->max_ns, s->mean_ns);
        printf("]");
    }
    printf("]}\n");
}

static bool ask(void)
{
    static uh_past_frame frames[ROOM];
    static uh_past_zone zones[ROOM];
    const char *thread = field[1] && *field[1] ? field[1] : NULL;
    int64_t lost = 0;
    if (is("timers")) {
        print_timers();
    } else if (is("frames")) {
        printf("{\"frames\":[");
        for (size_t i = 0, count = uh_get_frames(thread, frames, (size_t)number(2)); i < count;
             i++) {
            printf(i ? "," : "");
            print_frame(&frames[i]);
        }
        printf("]}\n");
    } else if (is("peek") || is("take")) {
        printf("{");
        print_zones(zones, is("peek") ? uh_peek_zones(thread, zones, (size_t)number(2))
                                      : uh_take_zones(thread, zones, (size_t)number(2), &lost));
        printf(",\"lost\":%" PRId64 "}\n", lost);
    } else if (is("status")) {
        uh_status s = uh_get_status();
        printf("{\"recording\":%d,\"paused\":%d,\"output\":\"%s\",\"port\":%d}\n", s.recording,
               s.paused, s.output ? s.output : "", s.port);
    } else {
        return false;
    }
    return true;
}

static bool control(void)
{
    if (is("start"))
        start();
    else if (is("stop"))
        printf("{\"stop\":%d}\n", uh_stop());
    else if (is("flush"))
        uh_flush();
    else if (is("pause"))
        uh_pause();
    else if (is("resume"))
        uh_resume();
    else if (is("category"))
        uh_set_category(field[1], number(2));
    else if (is("budget"))
        uh_set_budget(field[1], (double)number(2));
    else if (is("over budget"))
        uh_set_log_over_budget(number(1));
    else if (is("every"))
        uh_set_log_every(number(1));
    else if (is("interval"))
        uh_set_log_interval((double)number(1));
    else if (is("minimum"))
        uh_set_min_duration((double)number(1));
    else if (is("request"))
        uh_log_frame();
    else if (is("wait"))
        waited_ns += number(1) * 1000000;
    else if (is("folder"))
        return chdir(field[1]) == 0;
    else if (is("crash"))
        _exit(0);
    else
        return false;
    return true;
}

static bool name_things(void)
{
    static uint16_t text[1 << 14];
    if (is("utf8"))
        UH_BEGIN_UTF8((const char *)text, decode(text));
    else if (is("utf16"))
        UH_BEGIN_UTF16(text, decode(text) / 2);
    else if (is("named at"))
        uh_begin(uh_site_named(site(), field[2], UH_TO_NUL));
    else if (is("rename"))
        uh_site_rename(site(), field[2], UH_TO_NUL);
    else if (is("rename utf16"))
        uh_site_rename_utf16(site(), text, decode(text) / 2);
    else if (is("locate"))
        uh_site_locate(site(), field[2], (uint32_t)number(3));
    else if (is("thread"))
        uh_thread_name(field[1]);
    else if (is("label"))
        uh_label(field[1], field[2]);
    else
        return false;
    return true;
}

/* The heap and address, and then the new ones. */
static void promote(void)
{
    uh_site *from = site();
    field[1] = field[3];
    uh_promoted(from, (uint64_t)number(2), site(), (uint64_t)number(4));
}

static bool mark(void)
{
    if (is("begin"))
        uh_begin(site());
    else if (is("next"))
        uh_next(site());
    else if (is("end"))
        uh_end();
    else if (is("close"))
        uh_close(site());
    else if (is("frame"))
        uh_frame_begin(site(), (double)number(2));
    else if (is("mark"))
        uh_frame_mark(site(), (double)number(2));
    else if (is("meta"))
        uh_meta_int(site(), number(2));
    else if (is("counter"))
        uh_counter(site(), (double)number(2));
    else if (is("allocate"))
        uh_allocated(site(), (uint64_t)number(2), (uint64_t)number(3));
    else if (is("free"))
        uh_freed(site(), (uint64_t)number(2));
    else if (is("promote"))
        promote();
    else if (is("work"))
        work(number(1));
    else if (is("enter"))
        uh_fiber_enter((void *)number(1), field[2]);
    else if (is("leave"))
        uh_fiber_leave();
    else if (is("abandon"))
        uh_fiber_abandon((void *)number(1));
    else if (is("async begin"))
        uh_async_begin(site(), (uint64_t)number(2));
    else if (is("async end"))
        uh_async_end(site(), (uint64_t)number(2));
    else
        return false;
    return true;
}

static void *obey(void *own);

static void hand_over(int64_t to)
{
    if (alive[to])
        sem_post(&turns[to]);
    else if ((alive[to] = true) && pthread_create(&threads[to], NULL, obey, (void *)to) != 0)
        abort();
}

/* "exit" ends a thread, and returns to thread 0 once that is done. */
static void *obey(void *own)
{
    static char line[1 << 16];
    static int64_t leaving;
    while (fgets(line, sizeof line, stdin)) {
        char *rest = line;
        line[strcspn(line, "\n")] = '\0';
        for (int i = 0; i < FIELDS; i++)
            field[i] = strsep(&rest, "\t");
        if (is("exit")) {
            leaving = (intptr_t)own;
            hand_over(0);
            return NULL;
        }
        if (is("on")) {
            hand_over(number(1));
            sem_wait(&turns[(intptr_t)own]);
            if (leaving)
                alive[leaving] = pthread_join(threads[leaving], NULL) != 0;
            leaving = 0;
        } else if (!mark() && !control() && !name_things() && !ask()) {
            abort();
        }
    }
    exit(0);
}

int main(void)
{
    setlinebuf(stdout);
    for (int i = 0; i < THREADS; i++)
        sem_init(&turns[i], 0, 0);
    obey(NULL);
}
