/* A program without the recorder, which loads plugins and runs each. One after a minus is unloaded
 * once the next has run. It prints what is left mapped in the end. */
#include <dlfcn.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    void *doomed = NULL;
    for (int i = 1; i <= argc; i++) {
        void *plugin = i < argc ? dlopen(argv[i] + (argv[i][0] == '-'), RTLD_NOW) : NULL;
        if (i < argc && !plugin)
            return 1;
        if (plugin)
            ((void (*)(void))dlsym(plugin, "unit_1"))();
        if (doomed)
            dlclose(doomed);
        doomed = plugin && argv[i][0] == '-' ? plugin : NULL;
    }
    FILE *maps = fopen("/proc/self/maps", "r");
    for (char line[512]; maps && fgets(line, sizeof line, maps);)
        fputs(line, stdout);
    return !maps || fclose(maps);
}
