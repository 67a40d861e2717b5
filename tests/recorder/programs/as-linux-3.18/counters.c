/* The first hardware event enables the counters' interrupt on the cores that are online, and the
 * last disables it on those that are online then. A core loses it by going offline, but the driver
 * does not notice. If it believes that an offline core has it, it cannot free it: from then on
 * every hardware event fails, up to and including one that finds that core online. */
#include "stand-in.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/netlink.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

/* Holds the mask of those cores, so that the harm outlasts the program. */
#define LEAK_PATH "/run/leaked-interrupt"
#define DEPARTURE "offline@/devices/system/cpu/cpu"

enum {
    MAX_CORES = 8
};

static unsigned event_count;
static unsigned believed, working; /* masks of cores */
static int hotplug_fd = -1;

bool is_offline(int cpu)
{
    char path[64], state = '1';
    snprintf(path, sizeof path, "/sys/devices/system/cpu/cpu%d/online", cpu);
    int fd = open(path, O_RDONLY);
    bool offline = read(fd, &state, 1) == 1 && state == '0';
    close(fd);
    return offline;
}

static unsigned online_mask(void)
{
    unsigned mask = 0;
    for (int cpu = 0; cpu < MAX_CORES; cpu++)
        mask |= (unsigned)!is_offline(cpu) << cpu;
    return mask;
}

static void free_interrupt(unsigned cores)
{
    cores &= ~online_mask();
    unlink(LEAK_PATH);
    if (!cores)
        return;
    int fd = open(LEAK_PATH, O_WRONLY | O_CREAT, 0644);
    if (write(fd, &cores, sizeof cores) < 0)
        perror(LEAK_PATH);
    close(fd);
    fputs("Linux 3.18 would lose its hardware counters\n", stderr);
}

static unsigned leaked_mask(void)
{
    unsigned cores;
    int fd = open(LEAK_PATH, O_RDONLY);
    bool leaked = read(fd, &cores, sizeof cores) == sizeof cores;
    close(fd);
    return leaked ? cores : 0;
}

static void watch_hotplug(void)
{
    struct sockaddr_nl kernel = {.nl_family = AF_NETLINK, .nl_groups = 1};
    hotplug_fd = socket(AF_NETLINK, SOCK_DGRAM | SOCK_NONBLOCK, NETLINK_KOBJECT_UEVENT);
    if (bind(hotplug_fd, (struct sockaddr *)&kernel, sizeof kernel))
        perror("Linux 3.18 cannot be played without uevents");
}

int counters_reserve(void)
{
    unsigned leaked = leaked_mask();
    if (leaked) {
        free_interrupt(leaked);
        return -EBUSY;
    }
    if (hotplug_fd < 0)
        watch_hotplug();
    if (event_count++ == 0)
        believed = working = online_mask();
    return 0;
}

void counters_release(void)
{
    if (--event_count == 0)
        free_interrupt(believed);
}

bool counters_interrupt_on(int cpu)
{
    return cpu < 0 || working >> cpu & 1;
}

int counters_hotplug_fd(void)
{
    return hotplug_fd;
}

int counters_next_departure(void)
{
    for (char text[64] = ""; recv(hotplug_fd, text, sizeof text - 1, 0) > 0;) {
        if (strncmp(text, DEPARTURE, strlen(DEPARTURE)) == 0) {
            int cpu = (int)strtol(text + strlen(DEPARTURE), NULL, 10);
            working &= ~(1U << cpu);
            return cpu;
        }
    }
    return -1;
}
