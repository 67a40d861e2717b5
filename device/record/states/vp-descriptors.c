#include "vp-descriptors.h"

#include "vp-fixed-text.h"
#include "vp-sockets.h"
#include "vp-time.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#define FIRST_TRUST (VP_MILLISECOND / 4)
#define MOST_TRUST VP_SECOND
/* Names are read at most so often, after a first burst. */
#define READING_INTERVAL (2 * VP_MILLISECOND)
#define READING_BURST (200 * READING_INTERVAL)
/* A timer's schedule is known as well as the time of its reading is. */
#define WIDEST_TIMER_READING (4 * VP_MILLISECOND)
#define TIMER_TOLERANCE (VP_MILLISECOND / 20)

enum {
    SLOT_BITS = 9,
    TRUST_GROWTH = 4,
    MOST_DESCRIPTORS = 8,
    MOST_NAMES = 4,
    NAME_SIZE = 256,
    SELECT_WORDS = 4,
};

struct set {
    int count;
    int fds[MOST_DESCRIPTORS];
};

struct slot {
    uint32_t key;
    uint32_t trust_ns;
    uint64_t good_until;
    struct vp_timer last_timer;
    struct vp_awaited awaited;
};

struct vp_descriptors {
    struct vp_reasons *reasons;
    uint64_t paid_until;
    struct vp_sockets sockets;
    struct slot slots[1 << SLOT_BITS];
};

struct vp_descriptors *vp_descriptors_new(struct vp_reasons *reasons)
{
    struct vp_descriptors *descriptors = VP_NEW(struct vp_descriptors);
    descriptors->reasons = reasons;
    return descriptors;
}

void vp_descriptors_keep(const struct vp_descriptors *descriptors, struct vp_history *history)
{
    for (size_t i = 0; i < VP_COUNT_OF(descriptors->slots); i++)
        if (descriptors->slots[i].key)
            vp_history_keep(history, VP_CHUNK_REASONS, descriptors->slots[i].awaited.reason);
}

static void add(struct set *set, int fd)
{
    for (int i = 0; i < set->count; i++)
        if (set->fds[i] == fd)
            return;
    if (fd >= 0 && set->count < MOST_DESCRIPTORS)
        set->fds[set->count++] = fd;
}

static bool list_selected(const struct vp_scene *scene, bool may_peek, struct set *set)
{
    unsigned end = (unsigned)scene->arguments[0];
    size_t count = VP_MIN((end + 31) / 32, SELECT_WORDS);
    for (int argument = 1; argument <= 3; argument++) {
        uint32_t words[SELECT_WORDS];
        if (!scene->arguments[argument])
            continue;
        if (!vp_scene_memory(scene, scene->arguments[argument], words, count * sizeof *words,
                             may_peek))
            return false;
        for (unsigned word = 0; word < count; word++)
            for (uint32_t bits = words[word]; bits; bits &= bits - 1)
                if (32 * word + (unsigned)__builtin_ctz(bits) < end)
                    add(set, 32 * (int)word + __builtin_ctz(bits));
    }
    return true;
}

static bool list_polled(const struct vp_scene *scene, bool may_peek, struct set *set)
{
    struct pollfd fds[MOST_DESCRIPTORS];
    size_t count = VP_MIN((unsigned)scene->arguments[1], MOST_DESCRIPTORS);
    if (!vp_scene_memory(scene, scene->arguments[0], fds, count * sizeof *fds, may_peek))
        return false;
    for (size_t i = 0; i < count; i++)
        add(set, fds[i].fd);
    return true;
}

static void list_epolled(const struct vp_scene *scene, struct set *set)
{
    VP_AUTO_LINES lines =
        vp_lines_open("/proc/%d/fdinfo/%d", scene->thread->entry.id, (int)scene->arguments[0]);
    for (const char *fd; set->count < MOST_DESCRIPTORS && (fd = vp_lines_find(&lines, "tfd:"));)
        add(set, atoi(fd));
}

/* False if that takes a look, and it may not have one. */
static bool list(const struct vp_scene *scene, bool may_peek, struct set *set)
{
    set->count = 0;
    switch (scene->call->style) {
    case VP_CALL_SELECT:
        return list_selected(scene, may_peek, set);
    case VP_CALL_POLL:
        return list_polled(scene, may_peek, set);
    case VP_CALL_EPOLL:
        if (may_peek)
            list_epolled(scene, set);
        return may_peek;
    default:
        add(set, (int)scene->arguments[0]);
        return true;
    }
}

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

/* VP_REASON_UNKNOWN, and no name, if it has been closed. */
static enum vp_reason_kind describe(struct vp_descriptors *descriptors, int tid, int fd,
                                    char name[NAME_SIZE])
{
    static const char ANONYMOUS[] = "anon_inode:";
    char link[48];
    snprintf(link, sizeof link, "/proc/%d/fd/%d", tid, fd);
    ssize_t length = readlink(link, name, NAME_SIZE - 1);
    name[VP_MAX(length, 0)] = '\0';
    if (length <= 0)
        return VP_REASON_UNKNOWN;
    if (starts_with(name, "pipe:"))
        return VP_REASON_PIPE;
    if (starts_with(name, "socket:")) {
        vp_sockets_describe(&descriptors->sockets, tid, link, name, NAME_SIZE);
        return VP_REASON_SOCKET;
    }
    if (starts_with(name, ANONYMOUS)) {
        const char *type = name + strlen(ANONYMOUS) + (name[strlen(ANONYMOUS)] == '[');
        size_t type_length = strcspn(type, "]");
        memmove(name, type, type_length);
        name[type_length] = '\0';
        return strcmp(name, "timerfd") == 0   ? VP_REASON_TIMER
               : strcmp(name, "eventfd") == 0 ? VP_REASON_PIPE
                                              : VP_REASON_DEVICE;
    }
    vp_proc_strip_deleted(name);
    struct stat status;
    mode_t mode = stat(link, &status) ? 0 : status.st_mode;
    return S_ISFIFO(mode) ? VP_REASON_PIPE : S_ISCHR(mode) ? VP_REASON_DEVICE : VP_REASON_FILE;
}

static uint64_t timer_field(const char *text, const char *key)
{
    const char *at = strstr(text, key);
    if (!at)
        return 0;
    char *end;
    uint64_t seconds = strtoull(at + strlen(key), &end, 10);
    return seconds * VP_SECOND + (*end ? strtoull(end + 1, NULL, 10) : 0);
}

bool vp_descriptors_read_timer(int tid, int fd, struct vp_timer *timer)
{
    char text[256];
    snprintf(text, sizeof text, "/proc/%d/fdinfo/%d", tid, fd);
    VP_AUTO_FD info = open(text, O_RDONLY | O_CLOEXEC);
    uint64_t before = vp_time_read(CLOCK_MONOTONIC);
    ssize_t length = read(info, text, sizeof text - 1);
    uint64_t width = vp_time_read(CLOCK_MONOTONIC) - before;
    text[VP_MAX(length, 0)] = '\0';
    uint64_t left = timer_field(text, "it_value: (");
    *timer = (struct vp_timer){before + left, timer_field(text, "it_interval: ("), (uint32_t)width};
    return left && width < WIDEST_TIMER_READING;
}

/* Returns whether the timer has kept its schedule since the last reading, or has none. */
static bool follow_timer(struct slot *slot, int tid)
{
    struct vp_timer was = slot->last_timer, now;
    if (!vp_descriptors_read_timer(tid, slot->awaited.timer_fd, &now))
        return !now.interval;
    slot->last_timer = now;
    if (!now.interval)
        return true;
    uint64_t early = now.slack_ns + TIMER_TOLERANCE, late = was.slack_ns + TIMER_TOLERANCE;
    bool kept = now.interval == was.interval &&
                (now.expiry + early - was.expiry) % now.interval < early + late;
    slot->awaited.timer = kept ? now : (struct vp_timer){0};
    return kept;
}

/* Returns whether it is all as it was. */
static bool read_names(struct vp_descriptors *descriptors, const struct vp_scene *scene,
                       const struct set *set, struct slot *slot)
{
    const struct vp_system_call *call = scene->call;
    int tid = scene->thread->entry.id, timers = 0, timer_fd = -1;
    char object[MOST_NAMES * NAME_SIZE] = "", name[NAME_SIZE];
    enum vp_reason_kind kind = VP_REASON_UNKNOWN;
    for (int i = 0; i < set->count; i++) {
        kind = describe(descriptors, tid, set->fds[i], name);
        if (kind == VP_REASON_TIMER && !timers++)
            timer_fd = set->fds[i];
        if (*name && i <= MOST_NAMES)
            vp_text_append(object, sizeof object, ", ", i < MOST_NAMES ? name : "…");
    }
    if (!*object)
        return false;
    if (set->count > 1 || call->kind == VP_REASON_PIPE)
        kind = call->kind;
    uint32_t reason = vp_reasons_number(descriptors->reasons, kind, call, 0, 0, object);
    bool same = reason == slot->awaited.reason;
    slot->awaited = (struct vp_awaited){reason, kind, timers == 1 ? timer_fd : -1};
    return (timers != 1 || follow_timer(slot, tid)) && same;
}

/* One number is used for many files in turn, so the place of the call is part of the key. */
const struct vp_awaited *vp_descriptors_find(struct vp_descriptors *descriptors,
                                             const struct vp_scene *scene, uint64_t time)
{
    struct set set;
    bool is_listed = list(scene, false, &set);
    uint32_t key = vp_hash_word((uint32_t)scene->thread->entry.id, (uintptr_t)scene->call);
    key = vp_hash_word(vp_hash_word(key, (uint32_t)scene->stack.runtime_addr), scene->arguments[0]);
    for (int i = 0; i < set.count; i++)
        key = vp_hash_word(key, (uint32_t)set.fds[i]);
    struct slot *slot = &descriptors->slots[key >> (32 - SLOT_BITS)];
    if (slot->key == key && time < slot->good_until)
        return &slot->awaited;

    bool may_read = descriptors->paid_until < time + READING_BURST;
    enum vp_reason_kind kind = scene->call->kind;
    if (slot->key != key || (!may_read && !slot->trust_ns))
        *slot = (struct slot){
            key, .awaited = {vp_reasons_plain(descriptors->reasons, kind, scene->call), kind, -1}};
    if (!may_read)
        return &slot->awaited;
    descriptors->paid_until = VP_MAX(descriptors->paid_until, time) + READING_INTERVAL;
    bool same =
        (is_listed || list(scene, true, &set)) && read_names(descriptors, scene, &set, slot);
    slot->trust_ns = same ? VP_MIN(TRUST_GROWTH * slot->trust_ns ?: FIRST_TRUST, MOST_TRUST) : 0;
    slot->good_until = time + slot->trust_ns;
    return &slot->awaited;
}
