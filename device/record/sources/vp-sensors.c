/* The machine's load, clock speeds and temperatures, and the targets' memory, as tracks. */
#include "vp-source.h"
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
    bool is_hot; /* for a watch */
};

struct sensors {
    struct vp_tracks *tracks;
    unsigned cpu_count;
    struct core *cores;
    VP_ARRAY(struct zone) zones;
};

/* Hotplug can set a counter back. */
static void put_load(struct sensors *sensors, unsigned cpu, struct vp_core_times now, uint64_t time)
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

static void read_loads(struct sensors *sensors, uint64_t time)
{
    VP_AUTO_FREE struct vp_core_times *times = vp_alloc(sensors->cpu_count, sizeof *times);
    vp_proc_read_core_times(times, sensors->cpu_count);
    for (unsigned cpu = 0; cpu < sensors->cpu_count; cpu++)
        if (times[cpu].user_ns + times[cpu].system_ns + times[cpu].idle_ns)
            put_load(sensors, cpu, times[cpu], time);
}

static void report_frequency_limit(const struct sensors *sensors, const cpu_set_t *online)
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

/* Load counts from here. It also says what thermal control has already taken away, which no track
 * would show as a change. */
static void start(void *state, struct vp_context *context)
{
    struct sensors *sensors = state;
    read_loads(sensors, 0);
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

static bool put_frequency(struct sensors *sensors, enum vp_track_kind kind, unsigned cpu,
                          const char *file, uint64_t time)
{
    int64_t khz;
    if (!vp_file_read_number(&khz, VP_CPU_FOLDER "/cpu%u/cpufreq/%s", cpu, file))
        return false;
    vp_tracks_put(sensors->tracks, kind, cpu, sensors->cores[cpu].name, time, khz);
    return true;
}

static void read_cores(struct sensors *sensors, uint64_t time)
{
    cpu_set_t online;
    vp_system_online_cpus(&online);
    for (unsigned cpu = 0; cpu < sensors->cpu_count; cpu++) {
        const char *name = sensors->cores[cpu].name;
        vp_tracks_put(sensors->tracks, VP_TRACK_ONLINE, cpu, name, time, !!CPU_ISSET(cpu, &online));
        if (!CPU_ISSET(cpu, &online))
            vp_tracks_put(sensors->tracks, VP_TRACK_LOAD, cpu, name, time, 0);
        else if (put_frequency(sensors, VP_TRACK_FREQUENCY, cpu, "scaling_cur_freq", time))
            put_frequency(sensors, VP_TRACK_FREQUENCY_LIMIT, cpu, "scaling_max_freq", time);
    }
}

static void read_temperatures(struct sensors *sensors, struct vp_triggers *triggers, uint64_t time)
{
    VP_ARRAY_EACH (zone, sensors->zones) {
        int64_t value;
        if (!vp_file_read_number(&value, THERMAL_ZONE "/temp", zone->index))
            continue;
        value *= llabs(value) <= MOST_WHOLE_DEGREES ? 1000 : 1;
        vp_tracks_put(sensors->tracks, VP_TRACK_TEMPERATURE, zone->index, zone->name, time, value);
        if (triggers)
            vp_triggers_bound(triggers,
                              (struct vp_trigger_entry){VP_TRIGGER_TEMPERATURE, time, time,
                                                        .value = value, .subject = zone->name},
                              1000 * vp_triggers_choice(triggers)->temperature_c, &zone->is_hot);
    }
}

static void prepare(void *state, struct vp_context *context)
{
    struct sensors *sensors = state;
    sensors->tracks = &context->tracks;
    sensors->cpu_count = vp_system_cpu_count();
    sensors->cores = vp_alloc(sensors->cpu_count, sizeof *sensors->cores);
    for (unsigned cpu = 0; cpu < sensors->cpu_count; cpu++)
        snprintf(sensors->cores[cpu].name, sizeof sensors->cores[cpu].name, "cpu%u", cpu);
    for (struct zone zone = {0}; zone.index < MAX_THERMAL_ZONES; zone.index++)
        if (vp_file_read(zone.name, sizeof zone.name, THERMAL_ZONE "/type", zone.index))
            *VP_ARRAY_ADD(sensors->zones) = zone;
    if (context->triggers && vp_triggers_choice(context->triggers)->temperature_c > 0 &&
        !sensors->zones.count)
        vp_stream_writer_notice(context->stream, VP_NOTICE_WARNING, "no-sensors",
                                "This machine has no temperature sensor, so that trigger will "
                                "never be pulled.");
}

/* Temperatures only once a second and at the end, as some sensors are slow to answer. */
static void read_all(void *state, struct vp_context *context)
{
    bool is_due = context->stopped_at ? !context->targets_ended : context->is_tick;
    if (!is_due || vp_sample_writer_congested(context->samples))
        return;
    uint64_t time = vp_clock_now(&context->clock);
    bool is_light = context->post && context->tick;
    if (!is_light)
        read_loads(state, time);
    read_cores(state, time);
    if (context->tick == 0 || context->stopped_at)
        read_temperatures(state, context->triggers, time);
    if (is_light)
        return;
    VP_ARRAY_EACH (target, context->targets.live) {
        const struct vp_process *process = vp_tasks_find_process(context->tasks, target->pid);
        vp_tracks_put(
            &context->tracks, VP_TRACK_MEMORY, (uint32_t)target->pid, target->last.name, time,
            (int64_t)vp_growth(process ? process->hooking.own_kb : 0, target->last.resident_kb));
    }
}

static void close_all(void *state, struct vp_context *context)
{
    struct sensors *sensors = state;
    free(sensors->zones.items);
    free(sensors->cores);
}

const struct vp_source vp_sensor_source = {
    sizeof(struct sensors),
    {[VP_AT_PREPARE] = prepare,
     [VP_AT_START] = start,
     [VP_AT_POLL] = read_all,
     [VP_AT_FINISH] = read_all,
     [VP_AT_CLOSE] = close_all},
};
