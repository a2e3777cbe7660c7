/* A report for people: the answer first, then figures and aligned tables. */
#include "cli/render.h"
#include "cli/terminal.h"
#include "export/grid.h"
#include "query/units.h"

#include <math.h>

enum {
    DEFAULT_PARAGRAPHS = 10,
    LONGEST_NAME = 48, /* characters, unless nothing follows it on the line */
    LONGEST_LAST_NAME = 200,
    LONGEST_LINE = 300, /* of prose */
    LONGEST_BAR = 40,
};

typedef struct page {
    bool colour;
    bool started; /* something is printed, so the next part needs a blank line */
    int64_t top;  /* -1 if it was not given */
} page;

/* Cells by line, then by column. The first two lines are the headings. */
typedef struct table {
    uh_grid grid;
    GPtrArray *cells;
    size_t widths[UH_GRID_MAX_COLUMNS]; /* 0 for a column in which all rows are blank */
} table;

/* Both ends of a name tell the most, so it is the middle that goes. */
static void shorten(GString *text, glong longest)
{
    glong length = g_utf8_strlen(text->str, -1);
    if (length <= longest)
        return;
    gssize from = g_utf8_offset_to_pointer(text->str, longest / 2 - 1) - text->str;
    gssize to = g_utf8_offset_to_pointer(text->str, length - longest / 2 + 2) - text->str;
    g_string_insert(g_string_erase(text, from, to - from), from, "...");
}

static uh_figure show_number(uh_field_type type, int64_t value)
{
    uh_figure figure = {};
    if (type == UH_FIELD_DURATION)
        figure = uh_show_duration(value);
    else if (type == UH_FIELD_TIME)
        figure = uh_show_time(value);
    else if (type == UH_FIELD_BYTES)
        figure = uh_show_bytes(value);
    else if (type == UH_FIELD_NUMBER)
        g_snprintf(figure.text, sizeof figure.text, "%" G_GINT64_FORMAT, value);
    else if (type == UH_FIELD_COUNT || value != 0)
        figure = uh_show_count(value);
    return figure;
}

static char *show(const uh_field *field, const void *value, glong longest)
{
    GString *text = g_string_new(nullptr);
    if (!value)
        return g_string_free(text, FALSE);
    uh_field_type type = uh_unwrap(field->type, &value);
    if (type == UH_FIELD_TEXT)
        uh_append_printable(text, value);
    else if (type == UH_FIELD_PATH)
        uh_append_path(text, value, uh_append_printable);
    else if (type == UH_FIELD_FLAG)
        g_string_append(text, *(const bool *)value ? "yes" : "no");
    else if (type == UH_FIELD_REAL)
        g_string_append(text, uh_show_real(*(const double *)value).text);
    else
        g_string_append(text, show_number(type, *(const int64_t *)value).text);
    shorten(text, longest);
    return g_string_free(text, FALSE);
}

static char *show_bar(const uh_field *field, const uh_rows *rows, int64_t value)
{
    int64_t largest = 1;
    for (size_t i = 0; i < rows->count; i++)
        largest = uh_max(largest, *(const int64_t *)uh_field_in(uh_row_at(rows, i), field));
    /* Rounded up, so that a single slow frame still shows. */
    return g_strnfill((gsize)ceil((double)value * LONGEST_BAR / (double)largest), '#');
}

static void start_part(page *p)
{
    if (p->started)
        putchar('\n');
    p->started = true;
}

static void print_bold(const page *p, const char *line)
{
    printf(p->colour ? "\x1b[1m%s\x1b[0m\n" : "%s\n", line);
}

static void add_headings(table *t)
{
    for (int line = 0; line < 2; line++) {
        for (size_t column = 0; column < t->grid.count; column++) {
            const char *heading = t->grid.columns[column]->heading;
            const char *second = strchr(heading, '\n');
            if (line == 0)
                g_ptr_array_add(t->cells,
                                g_strndup(heading, second ? (gsize)(second - heading) : 0));
            else
                g_ptr_array_add(t->cells, g_strdup(second ? second + 1 : heading));
        }
    }
}

static void add_row(table *t, const uh_rows *rows, const void *row)
{
    for (size_t line = 0; line < uh_grid_lines(&t->grid, row); line++) {
        for (size_t column = 0; column < t->grid.count; column++) {
            const uh_field *field = t->grid.columns[column];
            bool repeated = line > 0 && column < t->grid.outer_count;
            const void *value = repeated ? nullptr : uh_grid_cell(&t->grid, row, line, column);
            glong longest = column + 1 < t->grid.count ? LONGEST_NAME : LONGEST_LAST_NAME;
            char *cell = value && field->type == UH_FIELD_BAR
                             ? show_bar(field, rows, *(const int64_t *)value)
                             : show(field, value, longest);
            t->widths[column] = MAX(t->widths[column], uh_text_width(cell));
            g_ptr_array_add(t->cells, cell);
        }
    }
}

static void print_line(const page *p, const table *t, size_t line)
{
    g_autoptr(GString) out = g_string_new(nullptr);
    for (size_t column = 0; column < t->grid.count; column++) {
        const char *cell = g_ptr_array_index(t->cells, line * t->grid.count + column);
        uh_field_type type = t->grid.columns[column]->type;
        bool left = type == UH_FIELD_TEXT || type == UH_FIELD_PATH || type == UH_FIELD_BAR;
        int padding = (int)(t->widths[column] - uh_text_width(cell));
        if (t->widths[column] > 0)
            g_string_append_printf(out, "%*s%s%*s  ", left ? 0 : padding, "", cell,
                                   left ? padding : 0, "");
    }
    g_strchomp(out->str);
    if (line >= 2)
        puts(out->str);
    else if (*out->str)
        print_bold(p, out->str);
}

static void print_remainder(size_t left_out)
{
    if (left_out > 0)
        printf("and %s more; --top N shows N\n", uh_show_count((int64_t)left_out).text);
}

static void print_table(page *p, const uh_field *field, const uh_rows *rows)
{
    if (rows->count == 0)
        return;
    g_autoptr(GPtrArray) cells = g_ptr_array_new_with_free_func(g_free);
    table t = {uh_grid_of(field->fields, true, true), cells, {0}};
    size_t count = uh_rows_to_print(field, rows, p->top < 0 ? UH_TEXT_ROWS : p->top);
    add_headings(&t);
    for (size_t i = 0; i < count; i++)
        add_row(&t, rows, uh_row_at(rows, i));
    for (size_t i = 0; i < 2 * t.grid.count; i++) {
        size_t *width = &t.widths[i % t.grid.count];
        *width = *width ? MAX(*width, uh_text_width(g_ptr_array_index(cells, i))) : 0;
    }

    start_part(p);
    for (size_t line = 0; line * t.grid.count < cells->len; line++)
        print_line(p, &t, line);
    print_remainder(rows->count - count);
}

/* The first line of a paragraph is bold, and those of one line stand together. */
static void print_prose(page *p, const uh_rows *paragraphs)
{
    size_t wanted = p->top < 0 ? DEFAULT_PARAGRAPHS : (size_t)p->top;
    size_t count = paragraphs->count > 1 ? MIN(paragraphs->count, wanted) : paragraphs->count;
    g_autoptr(GString) text = g_string_new(nullptr);
    for (size_t i = 0; i < count; i++) {
        const char *const *lines = uh_row_at(paragraphs, i);
        if (i == 0 || lines[1])
            start_part(p);
        for (const char *const *line = lines; *line; line++) {
            uh_append_printable(g_string_truncate(text, 0), *line);
            shorten(text, LONGEST_LINE);
            if (line == lines)
                print_bold(p, text->str);
            else
                puts(text->str);
        }
    }
    print_remainder(paragraphs->count - count);
}

/* Prints the fields that hold one value, a line each. */
static void print_figures(page *p, const uh_field *fields, const void *owner)
{
    uh_grid grid = uh_grid_of(fields, true, false);
    g_autoptr(GPtrArray) values = g_ptr_array_new_with_free_func(g_free);
    size_t width = 0;
    for (size_t i = 0; i < grid.count; i++) {
        char *value = show(grid.columns[i], uh_grid_cell(&grid, owner, 0, i), LONGEST_LAST_NAME);
        width = *value ? MAX(width, strlen(grid.columns[i]->heading)) : width;
        g_ptr_array_add(values, value);
    }
    if (width > 0)
        start_part(p);
    for (size_t i = 0; i < grid.count; i++) {
        const char *value = g_ptr_array_index(values, i);
        if (*value)
            printf("%-*s  %s\n", (int)width, grid.columns[i]->heading, value);
    }
}

void uh_render_text(const uh_query *query, const uh_report *report, int64_t top)
{
    page p = {uh_has_colour(stdout), false, top};
    if (report->headline) {
        g_autoptr(GString) headline = g_string_new(nullptr);
        uh_append_printable(headline, report->headline);
        start_part(&p);
        print_bold(&p, headline->str);
    }
    const uh_field *fields = uh_fields_of(query, report);
    print_figures(&p, fields, report->answer);
    for (const uh_field *field = fields; uh_field_exists(field); field++) {
        if (field->heading && field->type == UH_FIELD_GROUP)
            print_figures(&p, field->fields, uh_field_in(report->answer, field));
        else if (field->type == UH_FIELD_PROSE)
            print_prose(&p, uh_field_in(report->answer, field));
        else if (field->heading && field->fields)
            print_table(&p, field, uh_field_in(report->answer, field));
    }
}
