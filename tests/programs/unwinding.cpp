/* Zones in what C++ runs by itself: constructors, destructors, exceptions and coroutines. */
#include <unhitch.h>

#include <coroutine>
#include <stdexcept>
#include <thread>

namespace
{

struct watched {
    explicit watched(const char *name) noexcept : name_(name)
    {
        UH_ZONE("constructor");
    }
    watched(const watched &) = delete;
    watched &operator=(const watched &) = delete;
    ~watched()
    {
        UH_ZONE_NAMED(name_);
    }

  private:
    const char *name_;
};

const watched global("global destructor");

void fail()
{
    UH_ZONE("scoped");
    UH_BEGIN("never ended");
    throw std::runtime_error("no");
}

struct task {
    struct promise_type {
        task get_return_object()
        {
            return {std::coroutine_handle<promise_type>::from_promise(*this)};
        }
        std::suspend_always initial_suspend()
        {
            return {};
        }
        std::suspend_never final_suspend() noexcept
        {
            return {};
        }
        void return_void()
        {
        }
        void unhandled_exception()
        {
        }
    };
    std::coroutine_handle<> handle;
};

task wander()
{
    UH_ZONE("coroutine");
    co_await std::suspend_always{};
    UH_ZONE("resumed");
}

void resume(task t)
{
    uh_fiber_enter(t.handle.address(), "task");
    t.handle.resume();
    uh_fiber_leave();
}

} // namespace

int main()
{
    try {
        UH_ZONE("try");
        fail();
    } catch (const std::exception &) {
        UH_ZONE("catch");
    }
    task t = wander();
    resume(t);
    std::thread([t] {
        thread_local const watched local("thread-local destructor");
        resume(t);
    }).join();
}
