/* The walker on made-up stacks: every reason to end, and what each architecture adds. */
#include "vp-test.h"
#include "vp-walk.h"

enum {
    CODE = 0x10000,
    MISSING = 0x20000, /* mapped, but its code is not at hand */
    STACK = 0x70000,
};

typedef struct {
    struct vp_module *module;
    struct vp_walk_state state;
    struct vp_walk_stack stack;
    struct vp_walk_frame frames[VP_WALK_MAX_FRAMES];
} World;

static void world_free(World *world)
{
    vp_module_free(world->module);
    g_free(world);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(World, world_free)

static World *world_new(enum vp_arch arch, const void *code, size_t size)
{
    World *world = g_new0(World, 1);
    world->module = vp_module_new_bare(arch, code, size);
    world->state.arch = arch;
    return world;
}

static bool find_mapping(void *data, uint64_t runtime_addr, struct vp_walk_mapping *mapping)
{
    const World *world = data;
    uint64_t start = runtime_addr & ~0xfffULL;
    *mapping = (struct vp_walk_mapping){start, start + 0x1000, 0, start != CODE,
                                        start == CODE ? world->module : NULL};
    return start == CODE || start == MISSING;
}

static void start_at(World *world, uint64_t offset, const void *stack, size_t size)
{
    enum vp_arch arch = world->state.arch;
    world->state = (struct vp_walk_state){.arch = arch, .pc = CODE + offset, .known = ~0U};
    world->state.regs[arch == VP_ARCH_ARM ? 13 : arch == VP_ARCH_X86_64 ? 7 : 31] = STACK;
    world->stack = (struct vp_walk_stack){STACK, stack, size, true};
}

static enum vp_walk_end walk(World *world, size_t *count)
{
    return vp_walk(&(struct vp_walk_space){find_mapping, world}, &world->stack, &world->state,
                   world->frames, count);
}

/* `offsets` lists the frames in hexadecimal. */
static void check_walk(World *world, enum vp_walk_end end, const char *offsets)
{
    size_t count;
    enum vp_walk_end found = walk(world, &count);
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = 0; i < count; i++)
        g_string_append_printf(text, "%s%x", i ? " " : "", (guint)world->frames[i].file_offset);
    g_assert_cmpstr(text->str, ==, offsets);
    g_assert_cmpint(found, ==, end);
}

/* A source that knows one root, as Go's tables know runtime.goexit. */
static bool find_root(void *data, uint64_t elf_vaddr, struct vp_rule *rule)
{
    *rule = (struct vp_rule){.kind = VP_RULE_ROOT, .flags = VP_RULE_EXACT};
    return elf_vaddr / 4 == GPOINTER_TO_UINT(data) / 4;
}

static void set_root(World *world, guint offset)
{
    vp_module_set_source(world->module,
                         (struct vp_rule_source){find_root, GUINT_TO_POINTER(offset)});
}

static const guint32 ARM_CODE[] = {
    /* 00 */ 0xe1a0c007, /* mov ip, r7: a system-call stub of glibc 2.22 */
    /* 04 */ 0xe3a07014, /* mov r7, #20 */
    /* 08 */ 0xef000000, /* svc 0 */
    /* 0c */ 0xe1a0700c, /* mov r7, ip */
    /* 10 */ 0xe12fff1e, /* bx lr */
    /* 14 */ 0x466fb580, /* Thumb: push {r7, lr}; mov r7, sp */
    /* 18 */ 0x47984485, /*        add sp, r0; blx r3 */
    /* 1c */ 0xbd8046bd, /*        mov sp, r7; pop {r7, pc} */
    /* 20 */ 0xe92d4010, /* push {r4, lr} */
    /* 24 */ 0xebfffffd, /* bl 20 */
    /* 28 */ 0xe8bd8010, /* pop {r4, pc} */
    /* 2c */ 0xe3a07077, /* mov r7, #119 */
    /* 30 */ 0xef900077, /* svc, as in the signal page */
    /* 34 */ 0xe1a00000, /* nop: the root */
    /* 38 */ 0xe7f000f0, /* udf */
};

static World *arm_world_new(void)
{
    World *world = world_new(VP_ARCH_ARM, ARM_CODE, sizeof ARM_CODE);
    set_root(world, 0x34);
    return world;
}

static void test_arm_frame_pointer_in_ip(void)
{
    g_autoptr(World) world = arm_world_new();
    guint32 stack[] = {1, 2, 0, CODE + 0x28, 0, CODE + 0x38};
    start_at(world, 0x0c, stack, sizeof stack);
    world->state.regs[7] = 20;
    world->state.regs[12] = STACK + 8;
    world->state.regs[14] = CODE + 0x1d;
    check_walk(world, VP_WALK_WHOLE, "c 1c 28 38");
    g_assert_cmpuint(world->frames[0].flags, ==, 0);
    g_assert_cmpuint(world->frames[1].flags, ==, VP_WALK_AFTER_CALL | VP_WALK_THUMB);
}

static void test_arm_signal(void)
{
    g_autoptr(World) world = arm_world_new();
    guint32 stack[28] = {0, CODE + 0x2c, [27] = CODE + 0x38};
    guint32 *saved = stack + 2 + 8;
    saved[7] = saved[13] = STACK + 4 * 26;
    saved[15] = CODE + 0x1e;
    saved[16] = 1 << 5;
    start_at(world, 0x28, stack, sizeof stack);
    check_walk(world, VP_WALK_WHOLE, "28 2c 1e 38");
    g_assert_cmpuint(world->frames[1].flags, ==, 0);
    g_assert_cmpuint(world->frames[2].flags, ==, VP_WALK_THUMB);

    saved[7] = saved[13] = STACK + 0x100000; /* the handler ran on an alternate stack */
    start_at(world, 0x28, stack, sizeof stack);
    check_walk(world, VP_WALK_NO_RULE, "28 2c 1e");
}

static void test_arm_clone(void)
{
    static const guint32 CLONE[] = {
        /* 00 */ 0xe3a07078, /* mov r7, #120 */
        /* 04 */ 0xef000000, /* svc 0 */
        /* 08 */ 0xe3500000, /* cmp r0, #0 */
        /* 0c */ 0x0a000000, /* beq 14 */
        /* 10 */ 0xe12fff1e, /* bx lr */
        /* 14 */ 0xe12fff3c, /* blx ip */
        /* 18 */ 0xe7f000f0, /* udf */
    };
    g_autoptr(World) world = world_new(VP_ARCH_ARM, CLONE, sizeof CLONE);
    for (int child = 0; child < 2; child++) {
        start_at(world, 0x08, NULL, 0);
        world->state.regs[0] = child ? 0 : 1234;
        world->state.regs[14] = CODE + 0x18;
        check_walk(world, VP_WALK_WHOLE, child ? "8" : "8 18");
    }
}

static void test_reasons(void)
{
    static const struct {
        guint32 return_addr;
        enum vp_walk_end end;
        const char *frames;
    } CASES[] = {
        {CODE + 0x24, VP_WALK_BAD_RETURN, "28"}, /* follows no call */
        {CODE + 0x29, VP_WALK_BAD_RETURN, "28"}, /* follows a call of the other mode */
        {0, VP_WALK_BAD_RETURN, "28"},           {0x50000, VP_WALK_NO_MAPPING, "28"},
        {MISSING + 4, VP_WALK_NO_CODE, "28 4"},  {CODE + 0x28, VP_WALK_COPY_TOO_SMALL, "28 28"},
    };
    g_autoptr(World) world = arm_world_new();
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
        guint32 stack[] = {0, CASES[i].return_addr};
        start_at(world, 0x28, stack, sizeof stack);
        check_walk(world, CASES[i].end, CASES[i].frames);
    }
    start_at(world, 0x28, NULL, 0);
    world->stack.filled = false;
    check_walk(world, VP_WALK_UNTOUCHED_PAGE, "28");
    start_at(world, 0x38, NULL, 0);
    check_walk(world, VP_WALK_NO_RULE, "38");
    start_at(world, 0x5000, NULL, 0);
    check_walk(world, VP_WALK_NO_MAPPING, "");
}

static void test_goes_on_where_it_stopped(void)
{
    g_autoptr(World) world = arm_world_new();
    guint32 stack[] = {44, CODE + 0x28, 0, CODE + 0x38};
    start_at(world, 0x28, stack, 8);
    check_walk(world, VP_WALK_COPY_TOO_SMALL, "28 28");
    g_assert_cmpuint(vp_walk_state_sp(&world->state), ==, STACK + 8);
    g_assert_cmpuint(world->state.regs[4], ==, 44);
    world->stack = (struct vp_walk_stack){STACK + 8, (const uint8_t *)(stack + 2), 8, true};
    check_walk(world, VP_WALK_WHOLE, "28 38");
}

static void test_too_deep(void)
{
    g_autoptr(World) world = arm_world_new();
    size_t words = 2 * VP_WALK_MAX_FRAMES + 2, count;
    g_autofree guint32 *stack = g_new(guint32, words);
    for (size_t i = 0; i < words; i++)
        stack[i] = CODE + 0x28;
    start_at(world, 0x28, stack, 4 * words);
    g_assert_cmpint(walk(world, &count), ==, VP_WALK_TOO_DEEP);
    g_assert_cmpuint(count, ==, VP_WALK_MAX_FRAMES);
}

static const char X86_CODE[] = /* 00 */ "\xff\x25\0\0\0\0"              /* jmp *GOT */
                                        /* 06 */ "\x68\0\0\0\0"         /* push 0 */
                                        /* 0b */ "\xe9\0\0\0\0"         /* jmp */
                                        /* 10 */ "\x55\x48\x89\xe5"     /* push rbp; mov */
                                        /* 14 */ "\xe8\xe7\xff\xff\xff" /* call 00 */
                                        /* 19 */ "\x5d\xc3\x90"         /* pop rbp; ret */
                                        /* 1c */ "\xff\x54\x24\x08"     /* the root's call */
                                        /* 20 */ "\x48\xc7\xc0\x0f\0\0\0\x0f\x05" /* sigreturn */
                                        /* 29 */ "\xe8\x01\0\0\0\x90\xc3";        /* call 2f */

static void test_x86_64(void)
{
    g_autoptr(World) world = world_new(VP_ARCH_X86_64, X86_CODE, sizeof X86_CODE);
    set_root(world, 0x1c);
    guint64 in_plt[] = {0, CODE + 0x19, 0, CODE + 0x1e};
    start_at(world, 0x0b, in_plt, sizeof in_plt);
    world->state.regs[6] = STACK + 16;
    check_walk(world, VP_WALK_WHOLE, "b 19 1e");

    /* The frame pointer's rule is a guess, and the call there goes elsewhere. */
    guint64 elsewhere[] = {0, CODE + 0x2e};
    start_at(world, 0x14, elsewhere, sizeof elsewhere);
    world->state.regs[6] = STACK;
    check_walk(world, VP_WALK_BAD_RETURN, "14");

    guint64 in_handler[24] = {CODE + 0x20, [21] = STACK + 8 * 23, CODE + 0x10, CODE + 0x1e};
    start_at(world, 0x1a, in_handler, sizeof in_handler);
    check_walk(world, VP_WALK_WHOLE, "1a 20 10 1e");
}

static const guint32 AARCH64_CODE[] = {
    /* 00 */ 0x90000010, /* adrp x16 */
    /* 04 */ 0xf9400211, /* ldr x17, [x16] */
    /* 08 */ 0x91000210, /* add x16, x16, #0 */
    /* 0c */ 0xd61f0220, /* br x17 */
    /* 10 */ 0xa9bf7bfd, /* stp x29, x30, [sp, #-16]! */
    /* 14 */ 0x910003fd, /* mov x29, sp */
    /* 18 */ 0x97fffffa, /* bl 00 */
    /* 1c */ 0xd65f03c0, /* ret */
    /* 20 */ 0xd2801168, /* mov x8, #139 */
    /* 24 */ 0xd4000001, /* svc 0 */
    /* 28 */ 0xd63f0060, /* blr x3: the root */
};

static void test_aarch64(void)
{
    g_autoptr(World) world = world_new(VP_ARCH_AARCH64, AARCH64_CODE, sizeof AARCH64_CODE);
    set_root(world, 0x28);
    guint64 signed_record[] = {0, 0x003a128000000000 | (CODE + 0x2c)};
    start_at(world, 0x04, signed_record, sizeof signed_record);
    world->state.regs[29] = STACK;
    world->state.regs[30] = CODE + 0x1c;
    check_walk(world, VP_WALK_WHOLE, "4 1c 2c");

    guint64 in_handler[72] = {[39 + 30] = CODE + 0x2c, STACK + sizeof in_handler, CODE + 0x10};
    start_at(world, 0x1c, in_handler, sizeof in_handler);
    world->state.regs[30] = CODE + 0x20;
    check_walk(world, VP_WALK_WHOLE, "1c 20 10 2c");
}

static void test_perf_registers(void)
{
    guint64 values[33];
    for (size_t i = 0; i < G_N_ELEMENTS(values); i++)
        values[i] = 100 + i;
    struct vp_walk_state state;
    g_assert_true(vp_walk_state_from_perf(&state, VP_ARCH_ARM, 0xffff, values));
    g_assert_true(state.pc == 114 && vp_walk_state_sp(&state) == 113 && state.known == 0x7fff);
    g_assert_true(vp_walk_state_from_perf(&state, VP_ARCH_X86_64, 0xff0fff, values));
    g_assert_true(state.pc == 108 && state.regs[3] == 101 && state.regs[8] == 112);
    g_assert_true(vp_walk_state_from_perf(&state, VP_ARCH_AARCH64, (1ULL << 33) - 1, values));
    g_assert_true(state.pc == 132 && vp_walk_state_sp(&state) == 131);
    g_assert_false(vp_walk_state_from_perf(&state, VP_ARCH_ARM, 0x7fff, values));
    g_assert_false(vp_walk_state_from_perf(&state, VP_ARCH_X86, 0xffff, values));
}

static void walk_random_stacks(enum vp_arch arch, const void *code, size_t size)
{
    g_autoptr(World) world = world_new(arch, code, size);
    g_autoptr(GRand) rand = vp_test_rand_new();
    for (int round = 0; round < 3000; round++) {
        guint32 stack[160];
        for (size_t i = 0; i < G_N_ELEMENTS(stack); i++)
            stack[i] = i % 2 && arch != VP_ARCH_ARM ? 0
                       : g_rand_boolean(rand)       ? CODE + g_rand_int_range(rand, 0, 0x40)
                                                    : STACK + 4 * g_rand_int_range(rand, -4, 170);
        start_at(world, g_rand_int_range(rand, 0, 0x40), stack, g_rand_int_range(rand, 0, 641));
        for (size_t reg = 0; reg < VP_REG_COUNT; reg++)
            world->state.regs[reg] = stack[2 * reg];
        size_t count;
        g_assert_cmpint(walk(world, &count), !=, VP_WALK_WHOLE);
        g_assert_cmpuint(world->frames[count - 1].file_offset, ==, world->state.pc & 0xfff);
    }
}

/* Without a root no walk is whole, and each leaves its state at its last frame. */
static void test_random_stacks(void)
{
    walk_random_stacks(VP_ARCH_ARM, ARM_CODE, sizeof ARM_CODE);
    walk_random_stacks(VP_ARCH_X86_64, X86_CODE, sizeof X86_CODE);
    walk_random_stacks(VP_ARCH_AARCH64, AARCH64_CODE, sizeof AARCH64_CODE);
}

int main(int argc, char **argv)
{
    vp_test_init(&argc, &argv);
    g_test_add_func("/walk/arm/frame-pointer-in-ip", test_arm_frame_pointer_in_ip);
    g_test_add_func("/walk/arm/signal", test_arm_signal);
    g_test_add_func("/walk/arm/clone", test_arm_clone);
    g_test_add_func("/walk/reasons", test_reasons);
    g_test_add_func("/walk/goes-on-where-it-stopped", test_goes_on_where_it_stopped);
    g_test_add_func("/walk/too-deep", test_too_deep);
    g_test_add_func("/walk/x86-64", test_x86_64);
    g_test_add_func("/walk/aarch64", test_aarch64);
    g_test_add_func("/walk/perf-registers", test_perf_registers);
    g_test_add_func("/walk/random-stacks", test_random_stacks);
    return g_test_run();
}
