#include "vp-zone-command.h"

#include "vp-proc.h"
#include "vp-process-name.h"
#include "vp-zone-peer.h"
#include "vp-zone-table.h"

#include <errno.h>
#include <string.h>

const char *const VP_ZONE_VERBS[VP_ZONE_VERB_COUNT] = {"enable", "disable", "print", "clear"};

struct command {
    enum vp_zone_verb verb;
    FILE *out, *complaints;
};

static void print_process(FILE *out, int pid, const struct vp_proc_stat *stat)
{
    vp_zone_print_text(out, stat->name, sizeof stat->name);
    fprintf(out, " (%d)", pid);
}

static void apply(const struct command *command, const struct vp_zone_peer *peer,
                  const struct vp_proc_stat *stat)
{
    uint32_t *state = peer->region->switch_page;
    if (command->verb == VP_ZONE_VERB_ENABLE)
        vp_zone_switch_on(state, VP_ZONES_ENABLED);
    else if (command->verb == VP_ZONE_VERB_DISABLE)
        vp_zone_switch_off(state, VP_ZONES_ENABLED);
    else if (command->verb == VP_ZONE_VERB_CLEAR)
        vp_zone_region_clear(peer->region);

    print_process(command->out, peer->pid, stat);
    fprintf(command->out, ": zones are %s%s%s\n", VP_LOAD(*state) & VP_ZONES_ENABLED ? "on" : "off",
            VP_LOAD(*state) & VP_ZONES_RECORDED ? ", and being recorded" : "",
            command->verb == VP_ZONE_VERB_CLEAR ? "; cleared" : "");
    if (command->verb == VP_ZONE_VERB_PRINT)
        vp_zone_table_print(peer->region, command->out);
}

static void complain(FILE *out, int pid, const struct vp_proc_stat *stat, int error)
{
    print_process(out, pid, stat);
    if (error == -ENOENT)
        fputs(" has no zones. Build it with <vicprof/zones.h>.\n", out);
    else if (error == -EPROTO)
        fputs(" has another version of the zones library. Build it with this one.\n", out);
    else if (error == -EACCES || error == -EPERM)
        fputs(" may be controlled only by its own user or by root.\n", out);
    else
        fprintf(out, " cannot be reached: %s.\n", strerror(-error));
}

static bool is_wanted(const char *wanted, int pid, const struct vp_proc_stat *stat)
{
    if (!wanted[strspn(wanted, "0123456789")])
        return strtoll(wanted, NULL, 10) == pid;
    char executable[PATH_MAX];
    vp_proc_read_executable(pid, executable);
    return vp_process_name_matches(wanted, stat->name, executable);
}

/* `wanted` may be NULL for all. */
static bool run_for(const struct command *command, const char *wanted)
{
    unsigned reached = 0, refused = 0;
    vp_id_array pids = vp_proc_list_processes();
    VP_ARRAY_EACH (pid, pids) {
        struct vp_proc_stat stat;
        if (!vp_proc_read_stat(*pid, &stat) || stat.ended ||
            (wanted && !is_wanted(wanted, *pid, &stat)))
            continue;
        struct vp_zone_peer peer;
        int error = vp_zone_peer_open(&peer, *pid);
        if (!error) {
            reached++;
            apply(command, &peer, &stat);
            vp_zone_peer_close(&peer);
        } else if (wanted || error == -EPROTO) {
            refused++;
            complain(command->complaints, *pid, &stat, error);
        }
    }
    free(pids.items);

    if (!reached && !refused && wanted)
        fprintf(command->complaints, "There is no process '%s'.\n", wanted);
    else if (!reached && !refused)
        fputs("No process that you may control has zones. Build one with <vicprof/zones.h>.\n",
              command->complaints);
    return reached && !refused;
}

bool vp_zone_command_run(enum vp_zone_verb verb, char **wanted, FILE *out, FILE *complaints)
{
    const struct command command = {verb, out, complaints};
    bool done = *wanted || run_for(&command, NULL);
    for (; *wanted; wanted++)
        done &= run_for(&command, *wanted);
    return done;
}

int vp_zone_command_main(char **args)
{
    /* An old ADB daemon has no exit status, so the host asks for the outcome as a last line. */
    bool for_host = *args && strcmp(*args, "--outcome") == 0;
    args += for_host;
    for (enum vp_zone_verb verb = 0; *args && verb < VP_ZONE_VERB_COUNT; verb++) {
        if (strcmp(*args, VP_ZONE_VERBS[verb]) != 0)
            continue;
        bool done = vp_zone_command_run(verb, args + 1, stdout, for_host ? stdout : stderr);
        if (for_host)
            puts(done ? "done" : "failed");
        return done ? EXIT_SUCCESS : EXIT_FAILURE;
    }
    return -1;
}
