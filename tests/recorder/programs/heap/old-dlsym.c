/* To be preloaded: a dlsym() that allocates, as glibc's did before 2.34. It must end in a jump, as
 * RTLD_NEXT goes by the caller. */
#include <dlfcn.h>
#include <stdlib.h>

void *dlsym(void *handle, const char *name)
{
    static void *volatile state;
    state = state ?: calloc(1, 20);
    __typeof__(dlsym) *real = dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.34");
    return real(handle, name);
}
