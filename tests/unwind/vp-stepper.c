#include "vp-stepper.h"

#include "vp-test.h"

#include <fcntl.h>
#include <gio/gunixsocketaddress.h>
#include <unistd.h>

enum {
    STACK_DISTANCE = 128 * 1024,
    GDB_SIGTRAP = 5,
};

/* Where the guest's address 0 is in QEMU's own memory. */
static const guint64 GUEST_BASE = 0x100000000;

typedef struct {
    guint64 return_addr;
    guint64 sp; /* before the call */
} Call;

typedef struct {
    guint64 near;
    GArray *calls;
} Stack;

struct VpStepper {
    enum vp_arch arch;
    GSubprocess *qemu;
    GSocket *socket;
    int memory;
    guint signal; /* that is still to be delivered */
    struct vp_walk_state before;
    GHashTable *call_sites;
    Stack stacks[8], *stack;
    char reply[4096];
};

/* A request carries the acknowledgement of the last reply, which halves QEMU's wake-ups. */
static const char *ask(VpStepper *stepper, const char *request)
{
    guint8 sum = 0;
    for (const char *at = request; *at; at++)
        sum += *at;
    g_autofree char *packet = g_strdup_printf("+$%s#%02x", request, sum);
    g_assert_cmpint(g_socket_send(stepper->socket, packet, strlen(packet), NULL, NULL), >, 0);
    char *reply = stepper->reply;
    for (gsize size = 0; size < 3 || reply[size - 3] != '#';) {
        gssize got = g_socket_receive(stepper->socket, reply + size,
                                      sizeof stepper->reply - 1 - size, NULL, NULL);
        g_assert_cmpint(got, >, 0);
        size += got;
        reply[size] = '\0';
    }
    return strchr(reply, '$') + 1;
}

static GSocket *connect_to(const char *path)
{
    g_autoptr(GSocketAddress) address = g_unix_socket_address_new(path);
    GSocket *socket = g_socket_new(G_SOCKET_FAMILY_UNIX, G_SOCKET_TYPE_STREAM, 0, NULL);
    for (int tries = 0; !g_socket_connect(socket, address, NULL, NULL); tries++) {
        g_assert_cmpint(tries, <, 6000);
        g_usleep(10 * 1000);
    }
    return socket;
}

VpStepper *vp_stepper_new(enum vp_arch arch, const char *root, const char *program)
{
    VpStepper *stepper = g_new0(VpStepper, 1);
    const char *qemu = arch == VP_ARCH_ARM       ? "qemu-arm"
                       : arch == VP_ARCH_AARCH64 ? "qemu-aarch64"
                                                 : "qemu-x86_64";
    g_autofree char *folder = g_dir_make_tmp("vp-stepper-XXXXXX", NULL);
    g_autofree char *path = g_build_filename(folder, "gdb", NULL);
    g_autofree char *base = g_strdup_printf("%" G_GUINT64_FORMAT, GUEST_BASE);
    stepper->arch = arch;
    stepper->qemu = vp_test_start(G_SUBPROCESS_FLAGS_STDOUT_SILENCE, qemu, "-B", base, "-L", root,
                                  "-g", path, program);
    stepper->socket = connect_to(path);
    unlink(path);
    rmdir(folder);
    ask(stepper, "?");

    g_autofree char *memory =
        g_strdup_printf("/proc/%s/mem", g_subprocess_get_identifier(stepper->qemu));
    stepper->memory = open(memory, O_RDONLY | O_CLOEXEC);
    g_assert_no_errno(stepper->memory);
    stepper->call_sites = g_hash_table_new(NULL, NULL);
    return stepper;
}

void vp_stepper_free(VpStepper *stepper)
{
    g_subprocess_force_exit(stepper->qemu);
    g_subprocess_wait(stepper->qemu, NULL, NULL);
    g_object_unref(stepper->qemu);
    g_object_unref(stepper->socket);
    close(stepper->memory);
    g_hash_table_unref(stepper->call_sites);
    for (gsize i = 0; i < G_N_ELEMENTS(stepper->stacks); i++)
        g_clear_pointer(&stepper->stacks[i].calls, g_array_unref);
    g_free(stepper);
}

gsize vp_stepper_read(const VpStepper *stepper, guint64 runtime_addr, void *bytes, gsize size)
{
    gssize got = pread(stepper->memory, bytes, size, (off_t)(GUEST_BASE + runtime_addr));
    return MAX(got, 0);
}

char *vp_stepper_find_mapping(const VpStepper *stepper, guint64 runtime_addr,
                              struct vp_walk_mapping *mapping)
{
    g_autofree char *path =
        g_strdup_printf("/proc/%s/maps", g_subprocess_get_identifier(stepper->qemu));
    g_autofree char *maps = vp_test_read_file(path);
    char *rest = maps;
    for (char *line; (line = strsep(&rest, "\n")) && *line;) {
        char *field;
        guint64 start = g_ascii_strtoull(line, &field, 16) - GUEST_BASE;
        guint64 end = g_ascii_strtoull(field + 1, &field, 16) - GUEST_BASE;
        if (runtime_addr - start < end - start && field[1] == 'r') {
            *mapping = (struct vp_walk_mapping){start, end, g_ascii_strtoull(field + 6, NULL, 16)};
            return g_strdup(strchr(line, '/') ? strchr(line, '/') : "");
        }
    }
    return NULL;
}

static void read_registers(VpStepper *stepper, struct vp_walk_state *state)
{
    /* gdb's order is perf's, except that x86-64 has rip after r15. */
    guint64 values[33] = {0};
    gsize size = stepper->arch == VP_ARCH_ARM ? 4 : 8;
    gsize count = stepper->arch == VP_ARCH_ARM ? 16 : stepper->arch == VP_ARCH_AARCH64 ? 33 : 17;
    const char *hex = ask(stepper, "g");
    for (gsize i = 0; i < count * size; i++, hex += 2)
        values[i / size] |=
            (guint64)(g_ascii_xdigit_value(hex[0]) << 4 | g_ascii_xdigit_value(hex[1]))
            << 8 * (i % size);
    guint64 mask = (1ULL << count) - 1;
    if (stepper->arch == VP_ARCH_X86_64) {
        guint64 rip = values[16];
        memmove(values + 9, values + 8, 8 * sizeof *values);
        values[8] = rip;
        mask = 0xff01ff;
    }
    g_assert_true(vp_walk_state_from_perf(state, stepper->arch, mask, values));
}

/* Returns where the instruction that has just run will be returned to, or 0 if it was no call. A
 * Thumb branch over a short call looks the same while lr is stale, so lr must have been seen to
 * change. */
static guint64 find_call(VpStepper *stepper, const struct vp_walk_state *now)
{
    const struct vp_walk_state *before = &stepper->before;
    guint64 sp = vp_walk_state_sp(now), return_addr = 0;
    if (stepper->arch == VP_ARCH_X86_64) {
        if (sp == vp_walk_state_sp(before) - 8)
            vp_stepper_read(stepper, sp, &return_addr, 8);
        return return_addr - before->pc - 2 < 8 && now->pc != return_addr ? return_addr : 0;
    }
    unsigned lr = stepper->arch == VP_ARCH_ARM ? 14 : 30;
    return_addr = now->regs[lr] & ~1ULL;
    if (return_addr - before->pc - 2 > 2 || now->pc == return_addr)
        return 0;
    if (now->regs[lr] != before->regs[lr])
        g_hash_table_add(stepper->call_sites, GSIZE_TO_POINTER(before->pc));
    return g_hash_table_contains(stepper->call_sites, GSIZE_TO_POINTER(before->pc)) ? return_addr
                                                                                    : 0;
}

static Stack *stack_at(VpStepper *stepper, guint64 sp)
{
    for (Stack *stack = stepper->stacks;; stack++) {
        g_assert_true(stack < stepper->stacks + G_N_ELEMENTS(stepper->stacks));
        if (!stack->calls)
            *stack = (Stack){sp, g_array_new(FALSE, FALSE, sizeof(Call))};
        if (stack->near - sp + STACK_DISTANCE < 2 * STACK_DISTANCE)
            return stack;
    }
}

static void follow(VpStepper *stepper, const struct vp_walk_state *now)
{
    guint64 sp = vp_walk_state_sp(now);
    stepper->stack = stack_at(stepper, sp);
    GArray *calls = stepper->stack->calls;
    Call call = {find_call(stepper, now), vp_walk_state_sp(&stepper->before)};
    if (call.return_addr)
        g_array_append_val(calls, call);
    /* Frames also end without a return of their own, as by longjmp. */
    for (guint i = call.return_addr ? 0 : calls->len; i-- > 0;) {
        call = g_array_index(calls, Call, i);
        gboolean returned = now->pc == call.return_addr && sp >= call.sp;
        if (returned || sp > call.sp)
            g_array_set_size(calls, i);
        if (returned || sp < call.sp)
            break;
    }
    stepper->before = *now;
}

gboolean vp_stepper_step(VpStepper *stepper, struct vp_walk_state *state)
{
    do {
        g_autofree char *request = g_strdup_printf("vCont;S%02x", stepper->signal);
        const char *reply = ask(stepper, stepper->signal ? request : "s");
        if (*reply != 'T') {
            g_assert_true(g_str_has_prefix(reply, "W00"));
            return FALSE;
        }
        stepper->signal = g_ascii_xdigit_value(reply[1]) << 4 | g_ascii_xdigit_value(reply[2]);
        stepper->signal = stepper->signal == GDB_SIGTRAP ? 0 : stepper->signal;
    } while (stepper->signal);
    read_registers(stepper, state);
    follow(stepper, state);
    return TRUE;
}

guint64 vp_stepper_return_address(const VpStepper *stepper, guint depth)
{
    GArray *calls = stepper->stack->calls;
    return depth < calls->len ? g_array_index(calls, Call, calls->len - 1 - depth).return_addr : 0;
}
