/* Writes a memtrace file of about the given size, and prints its figures.
 *
 *     bench-memtrace VERSION DOMAINS BYTES FILE
 *
 * The program that it makes up is like a compiler. Each function has a few calls, some much
 * likelier than others, and mostly to functions nearby, so there is recursion. Between two samples
 * it returns from some calls and makes new ones. Most blocks die young, some are promoted, and a
 * few leak. */
#include "memtrace_pen.h"
#include "random.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    FUNCTIONS = 12000,
    CALLS = 4,   /* in each; these are the locations */
    PHASES = 40, /* the outermost functions */
    MAX_DEPTH = 250,
    MAX_DOMAINS = 16,
    YOUNG = 200,  /* samples between minor collections */
    OLD = 200000, /* live in the major heap, over all domains */
};

typedef struct block {
    uint64_t id;
    uint64_t samples;
} block;

typedef struct domain {
    memtrace_pen *pen;
    uint32_t stack[MAX_DEPTH];
    size_t depth;
    block young[YOUNG];
    size_t young_count;
    block *old;
    size_t old_count;
} domain;

typedef struct program {
    uint64_t random;
    uint64_t now_us;
    size_t most_old; /* in a domain */
    uint64_t allocations;
    uint64_t promotions;
    uint64_t frees;
    uint64_t samples;
    uint64_t live_samples;
    uint64_t calls;
} program;

static uint32_t below(program *p, size_t bound)
{
    return random_below(&p->random, (uint32_t)bound);
}

/* What is fixed about a place in the code. */
static uint32_t trait(uint32_t location, uint32_t which, uint32_t bound)
{
    uint64_t state = (location * UINT64_C(8) + which + 1) * UINT64_C(0x9e3779b97f4a7c15);
    state ^= state >> 29;
    return random_below(&state, bound);
}

static uint32_t callee_of(uint32_t location)
{
    if (trait(location, 0, 5) == 0)
        return trait(location, 1, FUNCTIONS);
    return (location / CALLS + FUNCTIONS - 3 + trait(location, 1, 12)) % FUNCTIONS;
}

/* This goes by the depth too, so that recursion ends. */
static bool is_sampled(program *p, const domain *d)
{
    return d->depth > 0 && (trait(d->stack[d->depth - 1], 2, 1000) + d->depth / 3) % 8 == 0 &&
           below(p, 3) > 0;
}

static uint32_t choose_call(program *p, uint32_t function)
{
    return function * CALLS + (below(p, 1000) < 990 ? 0 : 1 + below(p, CALLS - 1));
}

static void move_on(program *p, domain *d)
{
    size_t returns = below(p, 20) ? below(p, 12) : below(p, d->depth + 20);
    d->depth -= returns < d->depth ? returns : d->depth;
    while (d->depth < MAX_DEPTH && !is_sampled(p, d)) {
        uint32_t function =
            d->depth ? callee_of(d->stack[d->depth - 1]) : below(p, PHASES) * (FUNCTIONS / PHASES);
        d->stack[d->depth++] = choose_call(p, function);
    }
}

static size_t describe(uint32_t location, memtrace_frame frames[])
{
    size_t count = trait(location, 3, 6) ? 1 : 2; /* with one that is inlined */
    for (size_t i = 0; i < count; i++) {
        uint32_t function = i == 0 ? location / CALLS : trait(location, 4, 200);
        frames[i] = (memtrace_frame){function / 25, function,
                                     function % 25 * 40 + 1 + location % CALLS * 7};
    }
    return count;
}

static void collect(program *p, domain *d, block b)
{
    memtrace_collect(d->pen, p->now_us, b.id);
    p->frees++;
    p->live_samples -= b.samples;
}

static void grow_old(program *p, domain *d, block b)
{
    if (below(p, 200) == 0) /* it leaks */
        return;
    size_t place = d->old_count < p->most_old ? d->old_count : below(p, p->most_old);
    if (place < d->old_count)
        collect(p, d, d->old[place]);
    else
        d->old_count++;
    d->old[place] = b;
}

static void collect_young(program *p, domain *d)
{
    for (size_t i = 0; i < d->young_count; i++) {
        if (below(p, 7) > 0) {
            collect(p, d, d->young[i]);
            continue;
        }
        memtrace_promote(d->pen, p->now_us, d->young[i].id);
        p->promotions++;
        grow_old(p, d, d->young[i]);
    }
    d->young_count = 0;
}

static void take_sample(program *p, domain *d)
{
    move_on(p, d);
    p->now_us += below(p, 60);
    bool is_large = below(p, 100) == 0;
    memtrace_block made = {1 + trait(d->stack[d->depth - 1], 5, 8), 1, is_large};
    if (is_large) {
        made.words = 257 + below(p, 40000);
        made.samples += made.words / 10000;
    }
    block b = {memtrace_allocate(d->pen, p->now_us, made, d->stack, d->depth), made.samples};
    p->allocations++;
    p->samples += b.samples;
    p->live_samples += b.samples;
    p->calls += d->depth;

    if (is_large)
        grow_old(p, d, b);
    else
        d->young[d->young_count++] = b;
    if (d->young_count == YOUNG)
        collect_young(p, d);
}

static void run(program *p, memtrace_file *file, size_t domain_count, uint64_t size)
{
    static domain domains[MAX_DOMAINS];
    static block old[OLD];
    p->most_old = OLD / domain_count;
    for (size_t i = 0; i < domain_count; i++)
        domains[i] = (domain){memtrace_pen_new(file, (uint16_t)i), .old = old + i * p->most_old};
    while (file->size < size)
        take_sample(p, &domains[below(p, domain_count)]);
    for (size_t i = 0; i < domain_count; i++)
        memtrace_pen_close(domains[i].pen);
}

int main(int argc, char **argv)
{
    unsigned long version = argc == 5 ? strtoul(argv[1], nullptr, 10) : 0;
    unsigned long domains = argc == 5 ? strtoul(argv[2], nullptr, 10) : 0;
    if (version < 2 || version > 3 || domains < 1 || domains > (version == 3 ? MAX_DOMAINS : 1)) {
        fputs("usage: bench-memtrace 2|3 DOMAINS BYTES FILE\n", stderr);
        return 2;
    }
    memtrace_file file = {fopen(argv[4], "wb"), (uint16_t)version, FUNCTIONS * CALLS,
                          .describe = describe};
    if (!file.stream) {
        perror(argv[4]);
        return 1;
    }
    program p = {.random = 1};
    memtrace_begin(&file);
    run(&p, &file, domains, strtoull(argv[3], nullptr, 10));
    if (ferror(file.stream) || fclose(file.stream) != 0) {
        perror(argv[4]);
        return 1;
    }
    printf("{\"size\": %" PRIu64 ", \"allocations\": %" PRIu64 ", \"promotions\": %" PRIu64
           ", \"frees\": %" PRIu64 ", \"allocated_bytes\": %" PRIu64 ", \"live_bytes\": %" PRIu64
           ", \"calls\": %" PRIu64 "}\n",
           file.size, p.allocations, p.promotions, p.frees, p.samples * MEMTRACE_SAMPLE_BYTES,
           p.live_samples * MEMTRACE_SAMPLE_BYTES, p.calls);
    return 0;
}
