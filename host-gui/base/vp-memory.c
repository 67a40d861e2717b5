#include "vp-memory.h"

#include <malloc.h>
#include <sys/resource.h>

#define UNKNOWN G_MAXUINT64

enum {
    KIB = 1024,
    /* Less is not worth a look at /proc. */
    SMALL_NEED = 4 << 20,
    /* For what no estimate has: buffers, fonts, debug information. */
    RESIDENT_RESERVE = 32 << 20,
    /* And for threads' stacks and mapped binaries. */
    ADDRESS_RESERVE = 96 << 20,
};

static char *read_text(const char *folder, const char *name)
{
    g_autofree char *path = g_strconcat(folder, "/", name, NULL);
    char *text = NULL;
    return g_file_get_contents(path, &text, NULL, NULL) ? text : g_strdup("");
}

/* The number after `key` at the start of a line. */
static guint64 number_in(const char *text, const char *key, guint64 otherwise)
{
    const char *at = strstr(text, key);
    while (at && at > text && at[-1] != '\n')
        at = strstr(at + 1, key);
    char *end = NULL;
    guint64 number = at ? g_ascii_strtoull(at + strlen(key), &end, 10) : 0;
    return at && end != at + strlen(key) ? number : otherwise;
}

static guint64 less(guint64 bytes, guint64 taken)
{
    return bytes - MIN(bytes, taken);
}

static void narrow(VpMemoryRoom *room, guint64 bytes, const char *bound)
{
    if (bytes < room->bytes)
        *room = (VpMemoryRoom){bytes, bound};
}

typedef struct {
    const char *mount, *limit, *usage, *active_files, *inactive_files;
} CgroupVersion;

/* Cached files count as used, but give way. */
static void narrow_by_group(VpMemoryRoom *room, const char *folder, const CgroupVersion *version)
{
    g_autofree char *limit_text = read_text(folder, version->limit);
    guint64 limit = number_in(limit_text, "", UNKNOWN);
    if (limit >= UNKNOWN / 4)
        return;
    g_autofree char *usage = read_text(folder, version->usage);
    g_autofree char *stat = read_text(folder, "memory.stat");
    guint64 files =
        number_in(stat, version->active_files, 0) + number_in(stat, version->inactive_files, 0);
    narrow(room, less(limit, less(number_in(usage, "", 0), files)), "the cgroup's limit");
}

/* A line is "ID:CONTROLLERS:PATH". In a container the mount may start further down that path, so
 * that only its top is there. */
static void narrow_by_groups(VpMemoryRoom *room, const char *root, const char *line)
{
    static const CgroupVersion V1 = {"/sys/fs/cgroup/memory", "memory.limit_in_bytes",
                                     "memory.usage_in_bytes", "total_active_file ",
                                     "total_inactive_file "};
    static const CgroupVersion V2 = {"/sys/fs/cgroup", "memory.max", "memory.current",
                                     "active_file ", "inactive_file "};
    g_auto(GStrv) fields = g_strsplit(line, ":", 3);
    if (g_strv_length(fields) < 3 || (*fields[1] && !strstr(fields[1], "memory")))
        return;
    const CgroupVersion *version = *fields[1] ? &V1 : &V2;
    for (char *end = strchr(fields[2], '\0'); end; end = strrchr(fields[2], '/')) {
        *end = '\0';
        g_autofree char *folder = g_strconcat(root, version->mount, fields[2], NULL);
        narrow_by_group(room, folder, version);
    }
}

VpMemoryRoom vp_memory_resident_room(const char *root)
{
    VpMemoryRoom room = {UNKNOWN, ""};
    g_autofree char *info = read_text(root, "proc/meminfo");
    guint64 available = number_in(info, "MemAvailable:", UNKNOWN);
    if (available != UNKNOWN)
        narrow(&room, (available + number_in(info, "SwapFree:", 0)) * KIB, "this computer");
    g_autofree char *groups = read_text(root, "proc/self/cgroup");
    g_auto(GStrv) lines = g_strsplit(groups, "\n", -1);
    for (char **line = lines; *line; line++)
        narrow_by_groups(&room, root, *line);
    return room;
}

static guint64 limit_of(int resource)
{
    struct rlimit limit;
    return getrlimit(resource, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY ? limit.rlim_cur
                                                                               : UNKNOWN;
}

gboolean vp_memory_has_address_limit(void)
{
    return limit_of(RLIMIT_AS) != UNKNOWN || limit_of(RLIMIT_DATA) != UNKNOWN;
}

/* The heap's free end can all be used again, but its holes may be too small. */
static void narrow_by_ulimit(VpMemoryRoom *room, int resource, const char *key, const char *bound)
{
    guint64 limit = limit_of(resource);
    if (limit == UNKNOWN)
        return;
    g_autofree char *status = read_text("", "proc/self/status");
    struct mallinfo2 heap = mallinfo2();
    guint64 used = less(number_in(status, key, 0) * KIB, (heap.fordblks + heap.keepcost) / 2);
    narrow(room, less(limit, used + ADDRESS_RESERVE), bound);
}

static VpMemoryRoom find_room(guint64 wanted)
{
    VpMemoryRoom room = vp_memory_resident_room("");
    /* What the heap has freed counts as used until it is given back. */
    if (room.bytes < wanted + RESIDENT_RESERVE && malloc_trim(0))
        room = vp_memory_resident_room("");
    room.bytes = less(room.bytes, RESIDENT_RESERVE);
    narrow_by_ulimit(&room, RLIMIT_AS, "VmSize:", "the limit of 'ulimit -v'");
    narrow_by_ulimit(&room, RLIMIT_DATA, "VmData:", "the limit of 'ulimit -d'");
    return room;
}

gboolean vp_memory_check(guint64 bytes, GError **error)
{
    VpMemoryRoom room = bytes > SMALL_NEED ? find_room(bytes) : (VpMemoryRoom){UNKNOWN};
    if (bytes <= room.bytes)
        return TRUE;
    g_autofree char *needed = g_format_size(bytes);
    g_autofree char *left = g_format_size(room.bytes);
    g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_NOMEM,
                "there is not enough memory: it needs at least %s more, and %s leaves %s. Give it "
                "more memory, or record for less time or at a lower rate",
                needed, room.bound, left);
    return FALSE;
}

/* What is in use grows too until the next check, and about as fast as the need. */
gboolean vp_memory_gauge_renew(VpMemoryGauge *gauge, guint64 bytes, GError **error)
{
    guint64 step = bytes / 32 + SMALL_NEED / 4;
    if (!vp_memory_check(bytes + 3 * step, error))
        return FALSE;
    gauge->granted = bytes + step;
    return TRUE;
}
