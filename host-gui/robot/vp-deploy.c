#include "vp-deploy.h"

#include "vp-error.h"
#include "vp-paths.h"
#include "vp-printable.h"
#include "vp-reader.h"

#include <elf.h>

/* Every installation has a recorder for ARMv7, and one for this. */
#if defined(__x86_64__)
#define OWN_MACHINE EM_X86_64
#elif defined(__aarch64__)
#define OWN_MACHINE EM_AARCH64
#else
#define OWN_MACHINE EM_ARM
#endif

enum {
    MAX_ANSWER_SIZE = 65536
};

static const struct {
    guint16 machine;
    const char *cpu;
    const char *recorder; /* NULL if there is none */
} machines[] = {
    {EM_ARM, "32-bit ARM", "vicprof-record-armv7"},
    {EM_X86_64, "x86-64", "vicprof-record-x86_64"},
    {EM_AARCH64, "64-bit ARM", "vicprof-record-aarch64"},
    {EM_386, "32-bit x86"},
    {EM_MIPS, "MIPS"},
    {EM_RISCV, "RISC-V"},
};

static char *find_recorder(struct vp_reader header, GError **error)
{
    struct vp_reader order = vp_reader_slice(header, EI_DATA, 1);
    struct vp_reader field = vp_reader_slice(header, offsetof(Elf32_Ehdr, e_machine), 2);
    gboolean little_endian = vp_reader_u8(&order) == ELFDATA2LSB;
    guint16 machine = vp_reader_u16(&field);
    if (field.failed)
        return vp_fail_null(error, G_IO_ERROR_NOT_SUPPORTED,
                            "The robot's /bin/sh is not a Linux program, so it cannot be recorded");
    const char *cpu = little_endian ? "unknown" : "big-endian";
    for (guint i = 0; i < G_N_ELEMENTS(machines) && little_endian; i++) {
        if (machines[i].machine != machine)
            continue;
        if (machine == EM_ARM || machine == OWN_MACHINE)
            return vp_path_of_helper(machines[i].recorder, "cross", error);
        cpu = machines[i].cpu;
    }
    return vp_fail_null(error, G_IO_ERROR_NOT_SUPPORTED,
                        "There is no recorder for the robot's CPU (%s). There are "
                        "recorders for ARMv7 and for this computer's CPU",
                        cpu);
}

char *vp_deploy_choose_recorder(VpLink *link, gint64 deadline, GCancellable *cancellable,
                                GError **error)
{
    const char *argv[] = {"sh", "-c", "dd if=/bin/sh bs=20 count=1 2>/dev/null", NULL};
    g_autoptr(GString) output =
        vp_link_output(link, argv, MAX_ANSWER_SIZE, deadline, cancellable, error);
    if (!output)
        return NULL;
    /* A login script may have printed something first. */
    const char *header = memmem(output->str, output->len, ELFMAG, SELFMAG);
    gsize size = header ? output->len - (gsize)(header - output->str) : 0;
    return find_recorder(vp_reader_make(header, size), error);
}

static char *load_script(GError **error)
{
    g_autofree char *path = vp_path_of_helper("deploy.sh", "host-gui/robot", error);
    g_autofree char *script = NULL;
    if (!path || !g_file_get_contents(path, &script, NULL, error))
        return NULL;
    g_autoptr(GRegex) padding = g_regex_new("^ *(#.*\n)?", G_REGEX_MULTILINE, 0, NULL);
    return g_regex_replace_literal(padding, script, -1, 0, "", 0, error);
}

/* Returns all that deploy.sh printed. `sum` and `upload` may be NULL. */
static char *ask(VpLink *link, const char *verb, const char *sum, const char *upload,
                 gint64 deadline, GCancellable *cancellable, GError **error)
{
    g_autofree char *script = load_script(error);
    const char *argv[] = {"sh", "-c", script, "deploy", verb, sum, upload, NULL};
    g_autoptr(GString) output =
        script ? vp_link_output(link, argv, MAX_ANSWER_SIZE, deadline, cancellable, error) : NULL;
    char *answer = output ? g_strchomp(g_strdup(output->str)) : NULL;
    g_debug("deploy.sh %s: %s", verb, answer ?: "failed");
    return answer;
}

static const char *last_line(const char *output)
{
    const char *newline = strrchr(output, '\n');
    return newline ? newline + 1 : output;
}

static gboolean fail_with_answer(GError **error, const char *action, const char *output)
{
    g_autofree char *reason = vp_printable_line(output, (gssize)strnlen(output, 1024));
    return vp_fail(error, G_IO_ERROR_FAILED, "Cannot %s: %s", action,
                   *reason ? reason : "it gave no answer");
}

char *vp_deploy(VpLink *link, GBytes *program, gint64 deadline, GCancellable *cancellable,
                GError **error)
{
    g_autofree char *sum = g_compute_checksum_for_bytes(G_CHECKSUM_MD5, program);
    g_autofree char *output = ask(link, "find", sum, NULL, deadline, cancellable, error);
    if (output && g_str_has_prefix(last_line(output), "missing /")) {
        g_autofree char *upload =
            g_strdup_printf("%s.%08x", strchr(last_line(output), '/'), g_random_int());
        g_clear_pointer(&output, g_free);
        if (vp_link_push(link, program, upload, deadline, cancellable, error))
            output = ask(link, "install", sum, upload, deadline, cancellable, error);
    }
    if (output && g_str_has_prefix(last_line(output), "found /"))
        return g_strdup(strchr(last_line(output), '/'));
    if (output)
        fail_with_answer(error, "put the recorder on the robot", output);
    return NULL;
}

gboolean vp_deploy_clean(VpLink *link, gint64 deadline, GCancellable *cancellable, GError **error)
{
    g_autofree char *output = ask(link, "clean", NULL, NULL, deadline, cancellable, error);
    if (!output)
        return FALSE;
    if (g_str_equal(last_line(output), "clean"))
        return TRUE;
    if (g_str_equal(last_line(output), "busy"))
        return vp_fail(error, G_IO_ERROR_BUSY,
                       "A recording is running on the robot. Clean it once that has ended");
    return fail_with_answer(error, "clean the robot", output);
}
