#include "vp-system.h"

#include "vp-alloc.h"
#include "vp-file.h"

#include <fcntl.h>
#include <sys/utsname.h>
#include <unistd.h>

enum {
    TEXT_SIZE = 256
};

unsigned vp_system_parse_cpus(const char *list, cpu_set_t *cpus)
{
    unsigned count = 0;
    CPU_ZERO(cpus);
    for (char *end;; list = end + 1) {
        unsigned long first = strtoul(list, &end, 10);
        if (end == list)
            return count;
        unsigned long last = *end == '-' ? strtoul(end + 1, &end, 10) : first;
        for (unsigned long cpu = first; cpu <= last && cpu < CPU_SETSIZE; cpu++) {
            CPU_SET(cpu, cpus);
            count = VP_MAX(count, (unsigned)cpu + 1);
        }
        if (*end != ',')
            return count;
    }
}

static unsigned read_cpus(int fd, cpu_set_t *cpus)
{
    char list[TEXT_SIZE] = "";
    if (pread(fd, list, sizeof list - 1, 0) <= 0)
        snprintf(list, sizeof list, "0-%ld", sysconf(_SC_NPROCESSORS_CONF) - 1);
    return vp_system_parse_cpus(list, cpus);
}

unsigned vp_system_cpu_count(void)
{
    cpu_set_t cpus;
    VP_AUTO_FD fd = open(VP_CPU_FOLDER "/present", O_RDONLY | O_CLOEXEC);
    return read_cpus(fd, &cpus);
}

void vp_system_online_cpus(cpu_set_t *cpus)
{
    /* This is asked for many times a second, and opening costs more than reading. */
    static int fd = -1;
    if (fd < 0)
        fd = open(VP_CPU_FOLDER "/online", O_RDONLY | O_CLOEXEC);
    read_cpus(fd, cpus);
}

/* From a file of KEY=VALUE lines. False if it lacks the key. */
static bool write_os_version(struct vp_stream_writer *stream, const char *path, const char *key)
{
    VP_AUTO_LINES lines = vp_lines_open("%s", path);
    const char *text = vp_lines_find(&lines, key);
    if (!text)
        return false;
    char version[TEXT_SIZE];
    text += *text == '"';
    snprintf(version, sizeof version, "%.*s", (int)strcspn(text, "\""), text);
    vp_stream_writer_info(stream, "os", version);
    return true;
}

void vp_system_write_info(struct vp_stream_writer *stream)
{
    struct utsname names;
    if (uname(&names) == 0) {
        vp_stream_writer_info(stream, "arch", names.machine);
        vp_stream_writer_info(stream, "hostname", names.nodename);
        vp_stream_writer_info(stream, "kernel", names.release);
    }
    /* The robot's own number comes first. */
    if (!write_os_version(stream, "/build.prop", "ro.anki.version="))
        write_os_version(stream, "/etc/os-release", "PRETTY_NAME=");
    vp_stream_writer_info_number(stream, "cpus", vp_system_cpu_count());
}
