#include "vp-sensors.h"

#include "vp-proc.h"
#include "vp-system.h"

#define THERMAL_ZONE "/sys/class/thermal/thermal_zone%u"

enum {
    MAX_THERMAL_ZONES = 64,
    /* Qualcomm's drivers for Linux 3.18 give whole degrees; none is this hot, or that cold. */
    MOST_WHOLE_DEGREES = 200,
    /* The robot's firmware always holds its cores to this, so only less is a sign of heat. */
    ROBOTS_LIMIT_KHZ = 533000,
};

struct core {
    char name[16];
    struct vp_core_times times;
};

struct zone {
    unsigned index;
    char name[32];
};

struct vp_sensors {
    struct vp_tracks *tracks;
    unsigned cpu_count;
    struct core *cores;
    VP_ARRAY(struct zone) zones;
};

/* Hotplug can set a counter back. */
static void put_load(struct vp_sensors *sensors, unsigned cpu, struct vp_core_times now,
                     uint64_t time)
{
    struct core *core = &sensors->cores[cpu];
    struct vp_core_times was = core->times;
    core->times = now;
    if (was.user_ns + was.system_ns + was.idle_ns == 0)
        return;
    uint64_t user = vp_growth(was.user_ns, now.user_ns);
    uint64_t system = vp_growth(was.system_ns, now.system_ns);
    uint64_t all = user + system + vp_growth(was.idle_ns, now.idle_ns);
    if (all)
        vp_tracks_put(sensors->tracks, VP_TRACK_LOAD, cpu, core->name, time,
                      (int64_t)((user + system) * 1000 / all));
}

static void read_loads(struct vp_sensors *sensors, uint64_t time)
{
    VP_AUTO_FREE struct vp_core_times *times = vp_alloc(sensors->cpu_count, sizeof *times);
    vp_proc_read_core_times(times, sensors->cpu_count);
    for (unsigned cpu = 0; cpu < sensors->cpu_count; cpu++)
        if (times[cpu].user_ns + times[cpu].system_ns + times[cpu].idle_ns)
            put_load(sensors, cpu, times[cpu], time);
}

struct vp_sensors *vp_sensors_new(struct vp_tracks *tracks, unsigned cpu_count)
{
    struct vp_sensors *sensors = VP_NEW(struct vp_sensors);
    sensors->tracks = tracks;
    sensors->cpu_count = cpu_count;
    sensors->cores = vp_alloc(cpu_count, sizeof *sensors->cores);
    for (unsigned cpu = 0; cpu < cpu_count; cpu++)
        snprintf(sensors->cores[cpu].name, sizeof sensors->cores[cpu].name, "cpu%u", cpu);
    for (struct zone zone = {0}; zone.index < MAX_THERMAL_ZONES; zone.index++)
        if (vp_file_read(zone.name, sizeof zone.name, THERMAL_ZONE "/type", zone.index))
            *VP_ARRAY_ADD(sensors->zones) = zone;
    read_loads(sensors, 0);
    return sensors;
}

void vp_sensors_free(struct vp_sensors *sensors)
{
    if (!sensors)
        return;
    free(sensors->zones.items);
    free(sensors->cores);
    free(sensors);
}

static void report_frequency_limit(const struct vp_sensors *sensors, const cpu_set_t *online)
{
    int64_t lowest = INT64_MAX, its_top = 0;
    for (unsigned cpu = 0; cpu < sensors->cpu_count; cpu++) {
        int64_t limit, top;
        if (CPU_ISSET(cpu, online) &&
            vp_file_read_number(&limit, VP_CPU_FOLDER "/cpu%u/cpufreq/scaling_max_freq", cpu) &&
            vp_file_read_number(&top, VP_CPU_FOLDER "/cpu%u/cpufreq/cpuinfo_max_freq", cpu) &&
            limit < top && limit < lowest) {
            lowest = limit;
            its_top = top;
        }
    }
    if (its_top && lowest < ROBOTS_LIMIT_KHZ)
        vp_stream_writer_notice(
            sensors->tracks->stream, VP_NOTICE_WARNING, "cpu-limited",
            "The CPU was already throttled to %d MHz when the recording began. Let "
            "the robot cool down and record again.",
            (int)(lowest / 1000));
    else if (its_top)
        vp_stream_writer_notice(sensors->tracks->stream, VP_NOTICE_INFO, "cpu-limited",
                                "The CPU was limited to %d of its %d MHz when the recording began.",
                                (int)(lowest / 1000), (int)(its_top / 1000));
}

void vp_sensors_report_limits(const struct vp_sensors *sensors)
{
    cpu_set_t online;
    vp_system_online_cpus(&online);
    report_frequency_limit(sensors, &online);
    if ((unsigned)CPU_COUNT(&online) < sensors->cpu_count)
        vp_stream_writer_notice(
            sensors->tracks->stream, VP_NOTICE_WARNING, "cores-offline",
            "Only %d of %u cores were online when the recording began. Let the robot "
            "cool down, or record with --keep-cores-online.",
            CPU_COUNT(&online), sensors->cpu_count);
}

static bool put_frequency(struct vp_sensors *sensors, enum vp_track_kind kind, unsigned cpu,
                          const char *file, uint64_t time)
{
    int64_t khz;
    if (!vp_file_read_number(&khz, VP_CPU_FOLDER "/cpu%u/cpufreq/%s", cpu, file))
        return false;
    vp_tracks_put(sensors->tracks, kind, cpu, sensors->cores[cpu].name, time, khz);
    return true;
}

void vp_sensors_read_cores(struct vp_sensors *sensors, uint64_t time, const cpu_set_t *online)
{
    read_loads(sensors, time);
    for (unsigned cpu = 0; cpu < sensors->cpu_count; cpu++) {
        const char *name = sensors->cores[cpu].name;
        vp_tracks_put(sensors->tracks, VP_TRACK_ONLINE, cpu, name, time, !!CPU_ISSET(cpu, online));
        if (!CPU_ISSET(cpu, online))
            vp_tracks_put(sensors->tracks, VP_TRACK_LOAD, cpu, name, time, 0);
        else if (put_frequency(sensors, VP_TRACK_FREQUENCY, cpu, "scaling_cur_freq", time))
            put_frequency(sensors, VP_TRACK_FREQUENCY_LIMIT, cpu, "scaling_max_freq", time);
    }
}

void vp_sensors_read_temperatures(struct vp_sensors *sensors, uint64_t time)
{
    VP_ARRAY_EACH (zone, sensors->zones) {
        int64_t value;
        if (vp_file_read_number(&value, THERMAL_ZONE "/temp", zone->index))
            vp_tracks_put(sensors->tracks, VP_TRACK_TEMPERATURE, zone->index, zone->name, time,
                          llabs(value) <= MOST_WHOLE_DEGREES ? value * 1000 : value);
    }
}
