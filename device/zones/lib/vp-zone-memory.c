#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include "vp-zone-memory.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Linux has had these since 3.17, but a toolchain's headers may be older than its kernel. */
#if !defined(__NR_memfd_create) && defined(__arm__)
#define __NR_memfd_create 385
#elif !defined(__NR_memfd_create) && defined(__x86_64__)
#define __NR_memfd_create 319
#endif
enum {
    MEMFD_CLOEXEC_AND_SEALABLE = 3,
    ADD_SEALS = 1033,
    SEAL_SHRINKING = 2,
    SEAL_SEALS_AND_SIZE = 7,
};

enum {
    /* Never more than half full, so a search always ends. */
    BUCKETS = 2 * VP_ZONE_MAX_KINDS
};

uint32_t vp_zones_switch_[VP_ZONES_PAGE_SIZE_ / sizeof(uint32_t)]
    __attribute__((aligned(VP_ZONES_PAGE_SIZE_)));
struct vp_zone_region *vp_zone_memory;

static int region_fd = -1;
static ino_t region_inode;
static uint32_t kind_count = 1, name_bytes;
static uint32_t buckets[BUCKETS];
static __thread uint32_t switch_at_fork;

static ino_t inode_of(int fd)
{
    struct stat status;
    return fstat(fd, &status) == 0 ? status.st_ino : 0;
}

/* Keeps clear of the standard streams, which the program may have been started without. */
static int create_file(void)
{
    /* Growing a file past the limit would kill the program with SIGXFSZ. */
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur < sizeof(struct vp_zone_region))
        return -1;
    int first = (int)syscall(__NR_memfd_create, VP_ZONE_REGION_NAME, MEMFD_CLOEXEC_AND_SEALABLE);
    if (first < 0)
        return -1;
    /* A recorder may look at any moment, and refuses a file that has a size and could shrink. */
    bool ready = fchmod(first, S_IRUSR | S_IWUSR) == 0 &&
                 fcntl(first, ADD_SEALS, SEAL_SHRINKING) == 0 &&
                 ftruncate(first, sizeof(struct vp_zone_region)) == 0 &&
                 fcntl(first, ADD_SEALS, SEAL_SEALS_AND_SIZE) == 0;
    int fd = ready ? fcntl(first, F_DUPFD_CLOEXEC, STDERR_FILENO + 1) : -1;
    close(first);
    return fd;
}

/* Without a file the memory is private, and zones can be controlled only from code. */
static void *map(void *address, size_t size, int fd)
{
    int flags = (address ? MAP_FIXED : 0) | (fd < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED);
    void *memory = mmap(address, size, PROT_READ | PROT_WRITE, flags, fd, 0);
    return memory == MAP_FAILED ? NULL : memory;
}

static void inherit(struct vp_zone_region *region, const struct vp_zone_region *parent)
{
    memcpy(region->kinds, parent->kinds, kind_count * sizeof *region->kinds);
    memcpy(region->names, parent->names, name_bytes);
    region->lease = VP_LOAD(parent->lease);
}

void vp_zone_memory_prepare_fork(void)
{
    switch_at_fork = VP_LOAD(vp_zones_switch_[0]);
}

void vp_zone_memory_open(void)
{
    /* The program may have closed the descriptor, and have another file under its number. */
    if (region_fd >= 0 && inode_of(region_fd) == region_inode)
        close(region_fd);
    region_fd = create_file();
    region_inode = inode_of(region_fd);

    struct vp_zone_region *parent = vp_zone_memory;
    struct vp_zone_region *region = map(NULL, sizeof *region, region_fd);
    bool shared = map(vp_zones_switch_, sizeof vp_zones_switch_, region ? region_fd : -1);
    VP_STORE(vp_zones_switch_[0], region ? switch_at_fork : 0);
    vp_zone_memory = region;
    if (region && parent)
        inherit(region, parent);
    if (parent)
        munmap(parent, sizeof *parent);
    if (region && shared) {
        region->pid = getpid();
        region->born = vp_zone_now();
        VP_RELEASE(region->magic, VP_ZONE_REGION_MAGIC);
    }
}

/* Takes `size` of `limit`, and says where they start. */
static bool reserve(uint32_t *used, size_t size, uint32_t limit, uint32_t *start)
{
    *start = VP_LOAD(*used);
    do {
        if (size > limit - *start)
            return false;
    } while (!__atomic_compare_exchange_n(used, start, *start + (uint32_t)size, true,
                                          __ATOMIC_RELAXED, __ATOMIC_RELAXED));
    return true;
}

static uint32_t add_kind(const char *name, unsigned options, uint64_t budget_ns)
{
    size_t length = strlen(name);
    uint32_t number, offset;
    if (!reserve(&name_bytes, length + 1, VP_ZONE_NAME_BYTES, &offset) ||
        !reserve(&kind_count, 1, VP_ZONE_MAX_KINDS, &number))
        return 0;
    memcpy(vp_zone_memory->names + offset, name, length + 1);
    vp_zone_memory->kinds[number] =
        (struct vp_zone_kind){budget_ns, offset, (uint32_t)length, options, 0};
    return number;
}

/* FNV-1a. */
static uint32_t hash(const char *text)
{
    uint32_t sum = 2166136261U;
    for (; *text; text++)
        sum = (sum ^ (unsigned char)*text) * 16777619U;
    return sum;
}

uint32_t vp_zone_memory_kind(const char *name, unsigned options, uint64_t budget_ns)
{
    uint32_t added = 0;
    for (uint32_t at = hash(name);; at++) {
        uint32_t *bucket = &buckets[at % BUCKETS], number = VP_ACQUIRE(*bucket);
        if (!number) {
            added = added ? added : add_kind(name, options, budget_ns);
            if (!added || __atomic_compare_exchange_n(bucket, &number, added, false,
                                                      __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE))
                return added;
        }
        const struct vp_zone_kind *kind = &vp_zone_memory->kinds[number];
        if (kind->options == options && kind->budget_ns == budget_ns &&
            strcmp(vp_zone_memory_name(number), name) == 0)
            return number;
    }
}
