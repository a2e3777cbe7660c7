#include "import/import.h"

#include "import/error.h"

bool uh_import(uh_input *input, uh_writer *writer, const uh_import_options *options, GError **error)
{
    (void)writer;
    (void)options;
    if (uh_input_head(input).size == 0)
        return uh_import_fail(error, "the file is empty");
    return uh_import_fail(error, "not a trace of a known format");
}
