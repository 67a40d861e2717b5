// A C++ library that the allocator loads late.
#include <cstddef>

using Tell = void (*)(const char *, std::size_t, std::size_t);

struct alignas(128) Aligned {
    char bytes[1280];
};

static void *volatile sink;

extern "C" {
__attribute__((constructor, noinline)) static void at_load()
{
    sink = new char[1801];
}

__attribute__((noinline)) static void by_new()
{
    delete[] static_cast<char *>(sink = new char[1901]);
    sink = new Aligned;
}

void run_plugin(Tell tell)
{
    by_new();
    tell("at_load", 1801, 1801);
    tell("by_new", 1901 + 1280, 1280);
}
}
