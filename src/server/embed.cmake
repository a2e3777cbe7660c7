# Writes page.c, which defines what page.h declares, from the files in dist/.
set(names index.html viewer.js viewer.css)
set(types text/html text/javascript text/css)

set(arrays "")
set(entries "")
foreach(name type IN ZIP_LISTS names types)
    string(MAKE_C_IDENTIFIER ${name} array)
    file(READ dist/${name} bytes HEX)
    string(REGEX REPLACE ".." "0x\\0," bytes "${bytes}")
    string(APPEND arrays "static const unsigned char ${array}[] = {${bytes}};\n")
    string(APPEND entries "    {\"${name}\", \"${type}; charset=utf-8\", ${array}, sizeof ${array}},\n")
endforeach()

file(WRITE page.c "#include \"server/page.h\"\n\n${arrays}\n"
                  "const uh_page_file uh_page_files[] = {\n${entries}    {0},\n};\n")
