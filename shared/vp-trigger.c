#include "vp-trigger.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

enum {
    MOST_DIGITS = 9
};

/* strtod() would follow the window's locale. Returns 0 for what is no number. */
static double parse_number(const char *text, size_t length)
{
    double digits = 0, scale = 0;
    for (size_t i = 0; i < length; i++) {
        if (text[i] == '.' && scale == 0) {
            scale = 1;
        } else if (text[i] >= '0' && text[i] <= '9' && length <= MOST_DIGITS) {
            digits = 10 * digits + (text[i] - '0');
            scale *= 10;
        } else {
            return 0;
        }
    }
    return scale > 0 ? digits / scale : digits;
}

static bool choose_one(struct vp_trigger_choice *choice, const char *word, size_t length,
                       char *error)
{
    const struct {
        const char *name, *unit;
        bool *flag;
        double *bound;
    } ROWS[] = {
        {"late", "MS", &choice->late, &choice->late_ms},
        {"exit", NULL, &choice->exit},
        {"cpu", "PERCENT", NULL, &choice->cpu_percent},
        {"memory", "MB", NULL, &choice->memory_mb},
        {"temperature", "C", NULL, &choice->temperature_c},
        {"none"},
    };
    size_t name_length = strcspn(word, "=,");
    bool has_value = name_length < length;
    for (size_t i = 0; i < COUNT_OF(ROWS); i++) {
        if (strlen(ROWS[i].name) != name_length || strncmp(ROWS[i].name, word, name_length) != 0 ||
            (has_value && !ROWS[i].bound))
            continue;
        if (ROWS[i].flag)
            *ROWS[i].flag = true;
        if (!ROWS[i].bound || (!has_value && ROWS[i].flag))
            return true;
        *ROWS[i].bound =
            has_value ? parse_number(word + name_length + 1, length - name_length - 1) : 0;
        snprintf(error, VP_TRIGGER_TEXT_SIZE,
                 "The trigger %s=%s needs a number above 0, unlike '%.*s'", ROWS[i].name,
                 ROWS[i].unit, (int)length, word);
        return *ROWS[i].bound > 0;
    }
    snprintf(
        error, VP_TRIGGER_TEXT_SIZE,
        "A trigger is late[=MS], exit, cpu=PERCENT, memory=MB, temperature=C or none, not '%.*s'",
        (int)length, word);
    return false;
}

bool vp_trigger_choose(struct vp_trigger_choice *choice, vp_words lists,
                       char error[VP_TRIGGER_TEXT_SIZE])
{
    *choice = (struct vp_trigger_choice){0};
    for (vp_words list = lists; list && *list; list++) {
        const char *word = *list;
        do {
            size_t length = strcspn(word, ",");
            if (!choose_one(choice, word, length, error))
                return false;
            word += length;
        } while (*word++);
    }
    *error = '\0';
    return true;
}

const char *vp_trigger_kind_name(enum vp_trigger_kind kind)
{
    static const char *const NAMES[VP_TRIGGER_KIND_COUNT] = {
        [VP_TRIGGER_OUT_OF_MEMORY] = "out-of-memory",
        [VP_TRIGGER_CRASH] = "crash",
        [VP_TRIGGER_KILLED] = "killed",
        [VP_TRIGGER_EXIT] = "exit",
        [VP_TRIGGER_CODE] = "code",
        [VP_TRIGGER_SNAPSHOT] = "snapshot",
        [VP_TRIGGER_SIGNAL] = "signal",
        [VP_TRIGGER_STALL] = "stall",
        [VP_TRIGGER_TEMPERATURE] = "temperature",
        [VP_TRIGGER_MEMORY] = "memory",
        [VP_TRIGGER_CPU] = "cpu",
        [VP_TRIGGER_LATE] = "late",
        [VP_TRIGGER_OTHER] = "other",
    };
    return NAMES[kind];
}

bool vp_trigger_signal_is_crash(int signal)
{
    return signal == SIGILL || signal == SIGTRAP || signal == SIGABRT || signal == SIGBUS ||
           signal == SIGFPE || signal == SIGSEGV || signal == SIGSYS;
}

/* ARM and x86 number them alike. */
static void name_signal(int64_t number, char *text, size_t size)
{
    const char *name = number > 0 && number < NSIG ? sigabbrev_np((int)number) : NULL;
    if (name)
        snprintf(text, size, "SIG%s (signal %d)", name, (int)number);
    else
        snprintf(text, size, "signal %lld", (long long)number);
}

static void describe_ending(const struct vp_trigger_entry *trigger, char *text, size_t size)
{
    char signal[48];
    name_signal(trigger->value, signal, sizeof signal);
    if (trigger->kind == VP_TRIGGER_OUT_OF_MEMORY)
        snprintf(text, size, "ran out of memory, and was killed by %s", signal);
    else if (trigger->kind == VP_TRIGGER_CRASH)
        snprintf(text, size, "crashed with %s", signal);
    else if (trigger->kind == VP_TRIGGER_KILLED)
        snprintf(text, size, "was killed by %s", signal);
    else if (trigger->value >= 0)
        snprintf(text, size, "exited with status %lld", (long long)trigger->value);
    else
        snprintf(text, size, "ended, and the kernel did not say how");
}

const char *vp_trigger_describe(const struct vp_trigger_entry *trigger,
                                char text[VP_TRIGGER_TEXT_SIZE])
{
    const size_t size = VP_TRIGGER_TEXT_SIZE;
    const char *subject = trigger->subject;
    long long value = trigger->value, late_ms = value / 1000000 + (value % 1000000 >= 500000);
    char ending[96];
    switch (trigger->kind) {
    case VP_TRIGGER_OUT_OF_MEMORY:
    case VP_TRIGGER_CRASH:
    case VP_TRIGGER_KILLED:
    case VP_TRIGGER_EXIT:
        describe_ending(trigger, ending, sizeof ending);
        snprintf(text, size, "%.64s (%d) %s", subject, trigger->pid, ending);
        break;
    case VP_TRIGGER_CODE:
        snprintf(text, size, "the program called VP_TRIGGER: %s", subject);
        break;
    case VP_TRIGGER_SNAPSHOT:
        snprintf(text, size, "a snapshot was asked for");
        break;
    case VP_TRIGGER_SIGNAL:
        snprintf(text, size, "a signal asked for a snapshot");
        break;
    case VP_TRIGGER_STALL:
        snprintf(text, size, "%.64s stopped ticking", subject);
        break;
    case VP_TRIGGER_TEMPERATURE:
        snprintf(text, size, "%.64s reached %lld.%lld °C", subject, value / 1000,
                 value % 1000 / 100);
        break;
    case VP_TRIGGER_MEMORY:
        snprintf(text, size, "%.64s (%d) held %lld MB", subject, trigger->pid, value / 1024);
        break;
    case VP_TRIGGER_CPU:
        snprintf(text, size, "%.64s (%d) used %lld%% of a core", subject, trigger->pid, value);
        break;
    case VP_TRIGGER_LATE:
        if (late_ms)
            snprintf(text, size, "a tick of %.64s was %lld ms late", subject, late_ms);
        else
            snprintf(text, size, "a tick of %.64s was %lld µs late", subject, value / 1000);
        break;
    default:
        snprintf(text, size, "%s", *subject ? subject : "a trigger of a later release");
    }
    return text;
}

const struct vp_trigger_entry *vp_trigger_find_chief(const struct vp_trigger_entry *triggers,
                                                     size_t count)
{
    const struct vp_trigger_entry *chief = NULL;
    for (size_t i = 0; i < count; i++) {
        const struct vp_trigger_entry *each = &triggers[i];
        if (!chief || each->kind < chief->kind ||
            (each->kind == chief->kind && !vp_trigger_is_ending(each) &&
             each->value > chief->value))
            chief = each;
    }
    return chief;
}
