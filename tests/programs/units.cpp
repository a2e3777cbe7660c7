/* Inline functions with zones, as a header would bring them to several translation units. Each UNIT
 * has had another number of zones before them. Unit 0 has main, which also runs plugins. */
#include <unhitch.h>

#include <atomic>
#include <dlfcn.h>
#include <fstream>
#include <iostream>

#ifndef UNIT
#define UNIT 0
#endif

#define TWO_ZONES(outer, inner)                                                                    \
    UH_ZONE(outer);                                                                                \
    UH_ZONE(inner)

#if UNIT == 1
static void earlier()
{
    UH_ZONE("only in 1");
    UH_COUNTER("counter of 1", 1);
}
#else
static void earlier()
{
}
#endif

enum class mode {
    idle,
    busy
};

struct wheel {
    static constexpr const char *name = "wheel";
};

struct arm {
    static constexpr const char *name = "arm";
};

template <class Part> inline void move()
{
    UH_ZONE(Part::name);
}

__attribute__((always_inline)) inline void shared()
{
    TWO_ZONES("first", "second");
    UH_FRAME(__func__, 0);
    [] { UH_ZONE("lambda"); }();
    move<wheel>();
    move<arm>();
}

#define PASTE(a, b) a##b
#define ENTRY(unit) PASTE(unit_, unit)

extern "C" void ENTRY(UNIT)();

void ENTRY(UNIT)()
{
    std::atomic<int> jobs{3};
    struct {
        unsigned bits : 3;
    } packed = {5};
    earlier();
    shared();
    UH_COUNTER("jobs", jobs);
    UH_COUNTER("mode", mode::busy);
    UH_COUNTER("bits", packed.bits);
    UH_META_INT("mode", mode::busy);
    UH_META_FLOAT("jobs", jobs);
}

#if UNIT == 0
extern "C" __attribute__((weak)) void unit_1();

/* Prints what is left mapped in the end. */
int main(int argc, char **argv)
{
    unit_0();
    if (unit_1)
        unit_1();
    for (int i = 1; i < argc; i++) {
        bool kept = argv[i][0] == '+';
        void *plugin = dlopen(argv[i] + kept, RTLD_NOW);
        if (!plugin) {
            std::cerr << dlerror() << '\n';
            return 1;
        }
        reinterpret_cast<void (*)()>(dlsym(plugin, "unit_1"))();
        if (!kept)
            dlclose(plugin);
        unit_0();
    }
    std::cout << std::ifstream("/proc/self/maps").rdbuf();
}
#endif
