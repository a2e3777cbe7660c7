#include "import/import.h"

#include "import/chrome/chrome.h"
#include "import/error.h"
#include "import/memtrace/memtrace.h"

typedef struct importer {
    bool (*recognises)(uh_span head);
    bool (*import)(uh_input *input, uh_writer *writer, const uh_import_options *options,
                   GError **error);
} importer;

static const importer importers[] = {
    {uh_memtrace_recognises, uh_memtrace_import},
    {uh_chrome_recognises, uh_chrome_import},
};

/* Windows PowerShell writes this when output is redirected to a file. */
static bool is_utf16(uh_span head)
{
    return head.size >= 2 &&
           (memcmp(head.data, "\xff\xfe", 2) == 0 || memcmp(head.data, "\xfe\xff", 2) == 0);
}

/* How much of its start would tell someone what a file is. */
static int count_readable(uh_span head)
{
    enum {
        MOST_SHOWN = 40
    };
    int count = 0;
    while ((size_t)count < MIN(head.size, MOST_SHOWN) && g_ascii_isprint(head.data[count]))
        count++;
    return count;
}

bool uh_import(uh_input *input, uh_writer *writer, const uh_import_options *options, GError **error)
{
    uh_span head = uh_input_head(input);
    if (head.size == 0)
        return uh_import_fail(error, uh_input_cut(input) ? "the gzip data is cut off at its start"
                                                         : "the file is empty");
    for (size_t i = 0; i < UH_COUNT(importers); i++) {
        if (importers[i].recognises(head))
            return importers[i].import(input, writer, options, error);
    }
    if (is_utf16(head))
        return uh_import_fail(error, "the file is UTF-16 text; save it as UTF-8");
    int shown = count_readable(head);
    return uh_import_fail(error,
                          "not a trace: expected an unhitch trace, Chrome trace JSON or a memtrace "
                          "file, plain or gzipped%s%.*s%s",
                          shown ? ", but it starts with '" : "", shown, head.data,
                          shown ? "'" : "");
}
