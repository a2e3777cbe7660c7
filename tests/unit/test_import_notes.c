/* What a Chrome import keeps beside its zones: categories, arguments, counters and messages. */
#include "format/walker.h"
#include "import/import.h"

#include <inttypes.h>
#include <setjmp.h>
#include <stdarg.h>
#include <unistd.h>

#include <cmocka.h>

typedef struct listing {
    GPtrArray *sites; /* each as NAME or CATEGORY:NAME, in the order of their ids */
    GString *lines;
} listing;

static int append(void *file, uh_span bytes)
{
    uh_put_bytes(file, bytes.data, bytes.size);
    return 0;
}

/* The JSON has single quotes for double ones. */
static uh_buffer import(const char *json, bool zones_only)
{
    g_autofree char *text = g_strdelimit(g_strdup(json), "'", '"');
    int fd = uh_scratch_file(nullptr);
    assert_int_equal(pwrite(fd, text, strlen(text), 0), strlen(text));
    uh_input *input = uh_input_open(fd, nullptr);

    uh_buffer file = {};
    uh_writer *writer = uh_writer_new((uh_sink){append, &file}, (uh_compressor){});
    assert_true(uh_import(input, writer, &(uh_import_options){.zones_only = zones_only}, nullptr));
    uh_writer_free(writer);
    uh_input_close(input);
    close(fd);
    return file;
}

#define TEXT(span) (int)(span).size, (const char *)(span).data

static void list_sites(listing *list, uh_span records)
{
    uh_cursor cursor = uh_cursor_over(records);
    for (uh_record record; uh_take_record(&cursor, &record);) {
        if (record.kind == UH_RECORD_SITE)
            g_ptr_array_add(list->sites, g_strdup_printf("%.*s%s%.*s", TEXT(record.site.category),
                                                         record.site.category.size ? ":" : "",
                                                         TEXT(record.site.name)));
    }
}

static void list_value(GString *lines, int64_t type, int64_t number, uh_span text)
{
    double real;
    memcpy(&real, &number, sizeof real);
    if (type == UH_VALUE_INTEGER)
        g_string_append_printf(lines, " integer %" PRId64 "\n", number);
    else if (type == UH_VALUE_REAL)
        g_string_append_printf(lines, " real %g\n", real);
    else
        g_string_append_printf(lines, " %s %.*s\n", type == UH_VALUE_TEXT ? "text" : "json",
                               TEXT(text));
}

static void list_note(listing *list, const uh_walk *walk, const uh_note *note)
{
    uh_record r;
    uh_cursor cursor = uh_cursor_over(note->record);
    assert_true(uh_take_record(&cursor, &r));
    char **sites = (char **)list->sites->pdata;
    g_string_append_printf(list->lines, "%" PRId64 " in %s: ", note->time_ns / 1000,
                           note->zone == UH_NO_ZONE ? "-"
                                                    : sites[walk->zones[note->zone].site - 1]);
    if (r.kind == UH_NOTE_ARGUMENT) {
        g_string_append_printf(list->lines, "%.*s", TEXT(r.argument.key));
        list_value(list->lines, r.argument.type, r.argument.number, r.argument.text);
    } else if (r.kind == UH_NOTE_COUNTER) {
        g_string_append_printf(list->lines, "counter %s", sites[r.counter.site - 1]);
        list_value(list->lines, r.counter.type, r.counter.number, (uh_span){});
    } else {
        assert_int_equal(r.kind, UH_NOTE_MESSAGE);
        g_string_append_printf(list->lines, "message %.*s\n", TEXT(r.message.text));
    }
}

static void list_block(listing *list, const uh_block *block, const uint8_t *payload)
{
    uh_columns columns = {};
    for (uh_cursor cursor = uh_cursor_over((uh_span){payload, block->size});
         uh_cursor_more(&cursor);) {
        uh_column column = uh_take_column(&cursor);
        columns.of[column.id] = column.stored;
    }
    if (block->kind == UH_BLOCK_DEFINITIONS)
        list_sites(list, columns.of[UH_COLUMN_RECORDS]);
    if (block->kind == UH_BLOCK_EVENTS) {
        uh_walk walk = {};
        assert_true(uh_walk_block(&walk, block, &columns, list->sites->len, true));
        for (size_t i = 0; i < walk.note_count; i++)
            list_note(list, &walk, &walk.notes[i]);
        uh_walk_free(&walk);
    }
}

static void assert_listing(const char *json, bool zones_only, const char *expected)
{
    uh_buffer file = import(json, zones_only);
    g_autoptr(GPtrArray) sites = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GString) lines = g_string_new(nullptr);
    for (uh_block block = {.offset = UH_FILE_HEADER_SIZE}; block.offset < file.size;) {
        assert_true(uh_block_parse(file.data + block.offset, &block));
        list_block(&(listing){sites, lines}, &block,
                   file.data + block.offset + UH_BLOCK_HEADER_SIZE);
        block.offset = uh_block_end(&block);
    }
    assert_string_equal(lines->str, expected);
    uh_buffer_free(&file);
}

static void assert_notes(const char *json, const char *expected)
{
    assert_listing(json, false, expected);
    assert_listing(json, true, "");
}

static void arguments_keep_their_types(void **)
{
    assert_notes("[{'ph':'X','name':'z','cat':'c','ts':0,'dur':1,'args':{"
                 "'n':-9007199254740993, 'r':2.5e0, 'caf\\u00e9':'a\\tb', 'digits':'12',"
                 "'hash':18446744073709551615, 'far':1e999, 'list':[1, {}], 'none':null}}]",
                 "0 in c:z: n integer -9007199254740993\n"
                 "0 in c:z: r real 2.5\n"
                 "0 in c:z: caf\u00e9 text a\tb\n"
                 "0 in c:z: digits text 12\n"
                 "0 in c:z: hash json 18446744073709551615\n"
                 "0 in c:z: far json 1e999\n"
                 "0 in c:z: list json [1, {}]\n"
                 "0 in c:z: none json null\n");
}

static void arguments_follow_their_zone(void **)
{
    assert_notes("[{'ph':'E','name':'a','ts':5,'args':{'last':2}},"
                 "{'ph':'B','name':'a','ts':0,'args':{'first':1}},"
                 "{'ph':'B','name':'overlaps','ts':3,'args':null},"
                 "{'ph':'E','ts':8,'args':{'only':3}},"
                 "{'ph':'X','name':'child','ts':0,'dur':0,'args':'stripped'}]",
                 "0 in a: first integer 1\n"
                 "0 in a: last integer 2\n"
                 "0 in child: args text stripped\n"
                 "3 in overlaps: only integer 3\n");
}

static void each_numeric_argument_of_a_counter_is_a_series(void **)
{
    assert_notes("[{'ph':'C','name':'heap','ts':0,'args':{'used':'12.5','unit':'MB','free':3.0}},"
                 "{'ph':'C','name':'heap','ts':1,'args':{'used':9007199254740993}},"
                 "{'ph':'C','name':'fps','cat':'c','ts':2,'args':{'value':60}},"
                 "{'ph':'C','name':'queue','id':'0x1','ts':3,'args':{'queue':4}},"
                 "{'ph':'C','name':'bare','ts':4}]",
                 "0 in -: counter heap.used real 12.5\n"
                 "0 in -: counter heap.free integer 3\n"
                 "1 in -: counter heap.used integer 9007199254740993\n"
                 "2 in -: counter c:fps integer 60\n"
                 "3 in -: counter queue[0x1] integer 4\n");
}

static void instants_are_messages_in_the_zone_around_them(void **)
{
    assert_notes("[{'ph':'R','name':'after','ts':6},{'ph':'I','name':'at the end','ts':5},"
                 "{'ph':'i','name':'at the start','ts':0},{'ph':'X','name':'z','ts':0,'dur':5}]",
                 "0 in z: message at the start\n"
                 "5 in z: message at the end\n"
                 "6 in -: message after\n");
}

static void arguments_of_an_instant_follow_its_name(void **)
{
    assert_notes("[{'ph':'i','name':'load','ts':0,'args':{'file':'a b','size':1.50,'at':[1,2]}},"
                 "{'ph':'i','ts':1,'args':{'n':1}},{'ph':'i','name':'bare','ts':2,'args':{}}]",
                 "0 in -: message load file=a b size=1.50 at=[1,2]\n"
                 "1 in -: message n=1\n"
                 "2 in -: message bare\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(arguments_keep_their_types),
        cmocka_unit_test(arguments_follow_their_zone),
        cmocka_unit_test(each_numeric_argument_of_a_counter_is_a_series),
        cmocka_unit_test(instants_are_messages_in_the_zone_around_them),
        cmocka_unit_test(arguments_of_an_instant_follow_its_name),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
