#include "cli/top_page.h"

#include "cli/terminal.h"
#include "query/units.h"

#define PLAIN "\x1b[0m"
#define BOLD "\x1b[1m"
#define FAINT "\x1b[2m"
#define REVERSE "\x1b[7m"
#define RED "\x1b[31m"
#define YELLOW "\x1b[33m"

enum {
    COLUMN_WIDTH = 9,
    LEAST_NAME_WIDTH = 14,
    CHART_LINES = 3,
    LINES_FOR_CHART = 16, /* that a terminal must have */
    MOST_WARNINGS = 2,
};

/* In the order in which they stand. The higher its rank, the sooner one goes for want of room. */
static const struct {
    const char *heading;
    size_t rank;
} columns[] = {{"calls", 2}, {"time", 0}, {"self", 4}, {"mean", 3}, {"max", 1}};

typedef struct page {
    GPtrArray *lines; /* GString */
    size_t width;
    bool has_colour;
    bool shows[G_N_ELEMENTS(columns)];
} page;

static void free_line(gpointer line)
{
    g_string_free(line, TRUE);
}

static GString *new_line(page *p)
{
    g_ptr_array_add(p->lines, g_string_new(nullptr));
    return g_ptr_array_index(p->lines, p->lines->len - 1);
}

static void set_style(const page *p, GString *line, const char *style)
{
    g_string_append(line, p->has_colour ? style : "");
}

/* All text goes through here, which makes it printable and cuts it to the terminal. */
[[gnu::format(printf, 3, 4)]] static void add_line(page *p, const char *style, const char *format,
                                                   ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    GString *line = new_line(p);
    uh_append_printable(line, text);
    if (uh_text_width(line->str) > p->width) {
        const char *end = line->str;
        for (size_t width = 0; (width += uh_character_width(end)) < p->width;)
            end = g_utf8_next_char(end);
        g_string_append(g_string_truncate(line, (gsize)(end - line->str)), "…");
    }
    g_string_prepend(line, p->has_colour ? style : "");
    set_style(p, line, PLAIN);
}

/* ---- Frames ---- */

/* The top of the chart is the budget, or the longest frame if that is longer. */
static void add_chart_line(page *p, const uh_top_frames *frames, int from_bottom)
{
    static const char *const eighths[] = {" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    double top_ns = (double)uh_max(uh_max(frames->max_ns, frames->budget_ns), 1);
    size_t count = MIN(frames->bar_count, p->width);
    GString *line = new_line(p);
    for (size_t i = 0; i < count; i++) {
        int64_t ns = 0;
        for (size_t bar = i * frames->bar_count / count; bar < (i + 1) * frames->bar_count / count;
             bar++)
            ns = uh_max(ns, frames->bars_ns[bar]);
        int height = MAX((int)((double)ns / top_ns * 8 * CHART_LINES), 1) - 8 * from_bottom;
        bool is_over = frames->budget_ns != UH_ABSENT && ns > frames->budget_ns;
        set_style(p, line, is_over ? RED : "");
        g_string_append(line, eighths[CLAMP(height, 0, 8)]);
        set_style(p, line, is_over ? PLAIN : "");
    }
}

static void add_frames(page *p, const uh_top_frames *frames, bool has_room)
{
    uh_figure mean = uh_show_duration(frames->mean_ns);
    uh_figure max = uh_show_duration(frames->max_ns);
    if (frames->budget_ns == UH_ABSENT)
        add_line(p, "", "mean %s, max %s", mean.text, max.text);
    else
        add_line(p, frames->over_budget ? RED : "", "mean %s, max %s, %s over the budget of %s",
                 mean.text, max.text, uh_show_count(frames->over_budget).text,
                 uh_show_duration(frames->budget_ns).text);
    for (int line = CHART_LINES; has_room && line-- > 0;)
        add_chart_line(p, frames, line);
}

/* ---- Timers ---- */

/* The column that is sorted by always stays, in place of the last that would fit. */
static void choose_columns(page *p, const char *order)
{
    size_t room = p->width > LEAST_NAME_WIDTH ? (p->width - LEAST_NAME_WIDTH) / COLUMN_WIDTH : 0;
    room = MAX(room, 1);
    for (size_t i = 0; i < G_N_ELEMENTS(columns); i++)
        room -= strcmp(columns[i].heading, order) == 0 && columns[i].rank >= room;
    for (size_t i = 0; i < G_N_ELEMENTS(columns); i++)
        p->shows[i] = columns[i].rank < room || strcmp(columns[i].heading, order) == 0;
}

static void add_row(page *p, const char *style, const uh_figure *cells, const char *name)
{
    g_autoptr(GString) figures = g_string_new(nullptr);
    for (size_t i = 0; i < G_N_ELEMENTS(columns); i++) {
        if (p->shows[i])
            g_string_append_printf(figures, " %*s", COLUMN_WIDTH - 1, cells[i].text);
    }
    add_line(p, style, "%s  %s", figures->str, name);
}

static void add_headings(page *p, const char *order)
{
    uh_figure cells[G_N_ELEMENTS(columns)];
    for (size_t i = 0; i < G_N_ELEMENTS(columns); i++)
        g_snprintf(cells[i].text, sizeof cells[i].text, "%s%s",
                   strcmp(columns[i].heading, order) == 0 ? "*" : "", columns[i].heading);
    add_row(p, REVERSE, cells, strcmp(order, "name") == 0 ? "*timer " : "timer ");
}

static uh_figure show_calls(double calls)
{
    uh_figure figure = uh_show_count((int64_t)MIN(calls + 0.5, 1e18));
    if (calls < 100)
        g_snprintf(figure.text, sizeof figure.text, calls < 0.01 ? "%.4f" : "%.2f", calls);
    return figure;
}

/* Adds `room` lines of the table, and returns how many are below them. */
static size_t add_timers(page *p, const uh_rows *timers, size_t room, size_t *scroll)
{
    guint first = p->lines->len;
    const char *thread = nullptr;
    for (size_t i = 0; i < timers->count; i++) {
        const uh_top_timer *t = uh_row_at(timers, i);
        if (t->thread != thread)
            add_line(p, BOLD, "%s", t->thread);
        thread = t->thread;
        uh_figure cells[] = {show_calls(t->each.calls), uh_show_duration(t->each.incl_ns),
                             uh_show_duration(t->each.excl_ns), uh_show_duration(t->mean_ns),
                             uh_show_duration(t->max_ns)};
        add_row(p, "", cells, t->name);
    }
    size_t hidden = MAX(p->lines->len - first, room) - room;
    *scroll = MIN(*scroll, hidden);
    g_ptr_array_remove_range(p->lines, first, (guint)*scroll);
    while (p->lines->len < first + room)
        new_line(p);
    g_ptr_array_set_size(p->lines, (gint)(first + room));
    return hidden - *scroll;
}

static void add_head(page *p, const uh_report *report, const uh_top_look *look, size_t lines)
{
    const uh_top *top = report->answer;
    const char *slash = top->program ? strrchr(top->program, '/') : nullptr;
    const char *program = slash ? slash + 1 : top->program;
    add_line(p, BOLD, "%s%s%s%s", look->is_paused ? "PAUSED  " : "", program ? program : "",
             program ? "  " : "", look->source);
    add_line(p, "", "%s", report->headline);
    if (top->frames.name)
        add_frames(p, &top->frames, lines >= LINES_FOR_CHART);
    for (guint i = 0; i < MIN(report->warnings->len, MOST_WARNINGS); i++)
        add_line(p, YELLOW, "%s", (const char *)g_ptr_array_index(report->warnings, i));
    add_headings(p, look->order);
}

char *uh_top_page(const uh_report *report, uh_top_look *look, uh_screen_size size)
{
    g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(free_line);
    page p = {.lines = lines, .width = size.columns, .has_colour = uh_has_colour(stdout)};
    choose_columns(&p, look->order);
    add_head(&p, report, look, size.lines);

    const uh_top *top = report->answer;
    size_t room = size.lines > lines->len ? size.lines - lines->len - 1 : 0;
    size_t below = add_timers(&p, &top->timers, room, &look->scroll);
    g_autofree char *more = g_strdup_printf("  ↓ %zu more", below);
    add_line(&p, FAINT, "q quit  s sort  space %s%s", look->is_paused ? "resume" : "pause",
             below > 0 ? more : "");

    GString *text = g_string_new(nullptr);
    for (guint i = 0; i < MIN(lines->len, size.lines); i++)
        g_string_append_printf(text, "%s\n", ((const GString *)g_ptr_array_index(lines, i))->str);
    return g_string_free(text, FALSE);
}
