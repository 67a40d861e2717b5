/* How the hooks start in a command, whose loader has put them before libc. Where the recorder
 * attaches, nothing has been relocated, and none of this runs. */
#include "vp-heap-private.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#pragma weak dladdr1
extern void *main_stack_end __asm__("__libc_stack_end") __attribute__((weak));
extern void of_glibc(void) __asm__("gnu_get_libc_version") __attribute__((weak));
extern void of_go(void) __asm__(VP_HEAP_GO_SYMBOL) __attribute__((weak));

static const char NAMES[][16] = {VP_HEAP_FUNCTIONS(VP_HEAP_NAME)};

/* The file that defines the function at an address, or NULL. A program that takes a function's
 * address may give it one of its own, and still only calls it. */
static void *definer_of(void *function)
{
    Dl_info info;
    const ElfW(Sym) * symbol;
    return dladdr1(function, &info, (void **)&symbol, RTLD_DL_SYMENT) && symbol &&
                   symbol->st_shndx != SHN_UNDEF
               ? info.dli_fbase
               : NULL;
}

static enum vp_heap_obstacle find_obstacle(void)
{
    if (!of_glibc)
        return VP_HEAP_NO_GLIBC;
    if (of_go)
        return VP_HEAP_GO;
    void *first = dlsym(RTLD_DEFAULT, "malloc");
    return (first != vp_heap_entries && definer_of(first)) ||
                   definer_of((void *)vp_heap_hooks.real[VP_HEAP_MALLOC]) != definer_of(of_glibc)
               ? VP_HEAP_OWN_ALLOCATOR
               : VP_HEAP_NO_OBSTACLE;
}

static void map_region(int flags, int fd)
{
    void *(*map)(void *, size_t, int, int, int, long) =
        (__typeof__(map))vp_heap_hooks.real[VP_HEAP_MMAP];
    map(&vp_heap_region, sizeof vp_heap_region, PROT_READ | PROT_WRITE, MAP_FIXED | flags, fd, 0);
}

/* The program that started this one may have put another file at that number. */
static bool is_region(int fd)
{
    return VP_HEAP_SYSCALL(SYS_fcntl, (uintptr_t)fd, F_GET_SEALS) ==
               (F_SEAL_SEAL | F_SEAL_SHRINK | F_SEAL_GROW) &&
           VP_HEAP_SYSCALL(SYS_lseek, (uintptr_t)fd, 0, SEEK_END) == sizeof vp_heap_region;
}

/* A library that is loaded with RTLD_DEEPBIND looks in libc before it looks here, so libc's symbols
 * are made to lead here too. They are read-only, but not through /proc. Their names follow them. */
static void redirect_symbols(void)
{
    Dl_info info;
    const struct link_map *libc;
    uintptr_t table[DT_SYMTAB + 1] = {0};
    if (!dladdr1(of_glibc, &info, (void **)&libc, RTLD_DL_LINKMAP))
        return;
    for (const ElfW(Dyn) *tag = libc->l_ld; tag->d_tag != DT_NULL; tag++)
        if (tag->d_tag == DT_SYMTAB || tag->d_tag == DT_STRTAB)
            table[tag->d_tag] = tag->d_un.d_ptr;
    const char *names = (const char *)table[DT_STRTAB];
    if (!names || table[DT_SYMTAB] < (uintptr_t)info.dli_fbase)
        return;
    int memory = open64("/proc/self/mem", O_WRONLY | O_CLOEXEC);
    if (memory < 0)
        return;
    const uintptr_t *real = vp_heap_hooks.real;
    for (uintptr_t at = table[DT_SYMTAB]; at && at + sizeof(ElfW(Sym)) <= table[DT_STRTAB];
         at += sizeof(ElfW(Sym))) {
        const ElfW(Sym) *symbol = (const ElfW(Sym) *)at;
        uintptr_t function = libc->l_addr + symbol->st_value;
        for (int i = 0; i < VP_HEAP_FUNCTION_COUNT; i++) {
            uintptr_t value =
                (uintptr_t)vp_heap_entries + (uintptr_t)i * VP_HEAP_ENTRY_SIZE - libc->l_addr;
            if (function == real[i] && strcmp(names + symbol->st_name, NAMES[i]) == 0 &&
                pwrite64(memory, &value, sizeof value, (uintptr_t)&symbol->st_value) < 0)
                break;
        }
    }
    close(memory);
}

static void join_recording(void)
{
    enum vp_heap_obstacle obstacle = find_obstacle();
    vp_heap_sample_anew((uint32_t)VP_HEAP_SYSCALL(SYS_getpid, 0));
    map_region(MAP_SHARED, vp_heap_hooks.region_fd);
    if (VP_HEAP_LOAD(vp_heap_region.state) == VP_HEAP_ON)
        vp_heap_report_finish(vp_heap_report_begin(0, obstacle), VP_HEAP_HELLO);
    if (obstacle)
        map_region(MAP_PRIVATE | MAP_ANONYMOUS, -1);
    else
        redirect_symbols();
    vp_heap_hooks.is_whole = true;
}

/* Before glibc 2.34, dlsym() allocates. Such calls fail until `stack_end` is set, so that none
 * finds the region missing and leaves its lane idle. */
bool vp_heap_start(void)
{
    static bool has_begun;
    if (has_begun)
        return vp_heap_hooks.stack_end;
    has_begun = true;
    for (int function = 0; function < VP_HEAP_FUNCTION_COUNT; function++)
        vp_heap_hooks.real[function] = (uintptr_t)dlsym(RTLD_NEXT, NAMES[function]);
    if (is_region(vp_heap_hooks.region_fd))
        join_recording();
    vp_heap_hooks.stack_end = &main_stack_end ? (uintptr_t)main_stack_end : UINTPTR_MAX;
    return true;
}

/* For a program that allocates nothing. */
__attribute__((constructor)) static void start(void)
{
    vp_heap_start();
}
