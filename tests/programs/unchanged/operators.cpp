// Uses each form of new and delete, as a program or as a plugin. With REPLACES, the plain ones are
// its own, and the library builds others on them.
#include <cstdint>
#include <cstdlib>
#include <new>

#ifdef REPLACES
void *operator new(std::size_t size)
{
    char *block = static_cast<char *>(std::malloc(size + 16));
    return block ? block + 16 : throw std::bad_alloc();
}

void operator delete(void *block) noexcept
{
    std::free(static_cast<char *>(block) - 16);
}
#endif

namespace game
{

static void *volatile kept;
static volatile std::size_t too_much = SIZE_MAX / 4;

static void *keep(void *block)
{
    kept = block;
    return block;
}

template <class T> [[gnu::noinline]] void use_all(T)
{
    constexpr std::align_val_t wide{64};
    operator delete(keep(operator new(1)));
    operator delete[](keep(operator new[](2)));
    operator delete(keep(operator new(3)), 3);
    operator delete[](keep(operator new[](4)), 4);
    operator delete(keep(operator new(5, std::nothrow)), std::nothrow);
    operator delete[](keep(operator new[](6, std::nothrow)), std::nothrow);
    operator delete(keep(operator new(64, wide)), wide);
    operator delete[](keep(operator new[](128, wide)), wide);
    operator delete(keep(operator new(192, wide)), 192, wide);
    operator delete[](keep(operator new[](256, wide)), 256, wide);
    operator delete(keep(operator new(320, wide, std::nothrow)), wide, std::nothrow);
    operator delete[](keep(operator new[](384, wide, std::nothrow)), wide, std::nothrow);
    kept = nullptr;
}

static void fail()
{
    static bool handled;
    std::set_new_handler([] {
        handled = true;
        std::set_new_handler(nullptr);
    });
    try {
        kept = operator new(too_much, std::align_val_t{64});
    } catch (const std::bad_alloc &) {
        if (handled && !operator new[](too_much, std::nothrow))
            return;
    }
    std::abort();
}

} // namespace game

extern "C" void enter();

void enter()
{
    game::fail();
    game::use_all(0);
    game::kept = nullptr;
}

int main()
{
    enter();
}
