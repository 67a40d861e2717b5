/* The walker on made-up stacks: every reason to end, and what each architecture adds. */
#include "vp-skeleton.h"
#include "vp-test.h"
#include "vp-walk-memo.h"

enum {
    CODE = 0x10000,
    MISSING = 0x20000, /* mapped, but its code is not at hand */
    GENERATED = 0x30000,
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
    *mapping = (struct vp_walk_mapping){start,
                                        start + 0x1000,
                                        0,
                                        start != CODE,
                                        start == CODE ? world->module : NULL,
                                        start == GENERATED};
    return start == CODE || start == MISSING || start == GENERATED;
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

static void check_frames(const World *world, size_t count, const char *offsets)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = 0; i < count; i++)
        g_string_append_printf(text, "%s%x", i ? " " : "", (guint)world->frames[i].file_offset);
    g_assert_cmpstr(text->str, ==, offsets);
}

/* `offsets` lists the frames in hexadecimal. The stack's skeleton must give them too. */
static void check_walk(World *world, enum vp_walk_end end, const char *offsets)
{
    static struct vp_skeleton skeleton;
    static guint8 bytes[VP_SKELETON_MAX_SIZE];
    struct vp_walk_space space = {find_mapping, world};
    size_t count;
    if (vp_skeleton_take(&skeleton, &space, &world->state, &world->stack, 0)) {
        struct vp_walk_stack flesh = vp_skeleton_flesh_out(&skeleton, bytes);
        enum vp_walk_end found = vp_walk(&space, &flesh, &skeleton.state, world->frames, &count);
        check_frames(world, count, offsets);
        g_assert_cmpint(found == VP_WALK_WHOLE, ==, end == VP_WALK_WHOLE);
    }
    enum vp_walk_end found = walk(world, &count);
    check_frames(world, count, offsets);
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

/* Walks with and without the memo, and returns whether that knew the stack. */
static gboolean check_memo(World *world, struct vp_walk_memo *memo, uint64_t space_id)
{
    static struct vp_walk_frame frames[VP_WALK_MAX_FRAMES];
    struct vp_walk_state start = world->state, state = start;
    size_t count, true_count;
    uint64_t hits = vp_walk_memo_hits(memo);
    enum vp_walk_end end =
        vp_walk_remembering(memo, space_id, &(struct vp_walk_space){find_mapping, world},
                            &world->stack, &state, frames, &count);
    g_assert_cmpint(end, ==, walk(world, &true_count));
    g_assert_cmpmem(frames, count * sizeof *frames, world->frames, true_count * sizeof *frames);
    g_assert_cmpuint(vp_walk_state_sp(&state), ==, vp_walk_state_sp(&world->state));
    world->state = start;
    return vp_walk_memo_hits(memo) > hits;
}

/* All at one pc and sp. The frames of earlier calls stay on the stack. */
static void test_remembered(void)
{
    g_autoptr(World) world = arm_world_new();
    g_autofree struct vp_walk_memo *memo = vp_walk_memo_new();
    guint32 stack[] = {STACK + 8, CODE + 0x1d, 0, CODE + 0x28, 0, CODE + 0x38, 0, CODE + 0x38};
    start_at(world, 0x0c, stack, sizeof stack);
    world->state.regs[12] = STACK;
    world->state.regs[14] = CODE + 0x1d;
    g_assert_false(check_memo(world, memo, 1));
    g_assert_true(check_memo(world, memo, 1));

    world->state.regs[4] = stack[2] = stack[4] = 42;
    g_assert_true(check_memo(world, memo, 1));
    g_assert_false(check_memo(world, memo, 2));
    world->stack.size = 5 * sizeof *stack;
    g_assert_false(check_memo(world, memo, 1));
    world->stack.size = sizeof stack;

    /* An outer caller, a saved frame pointer, and each of two registers. */
    stack[5] = CODE + 0x28;
    g_assert_false(check_memo(world, memo, 1));
    stack[0] = STACK + 16;
    g_assert_false(check_memo(world, memo, 1));
    world->state.regs[12] = STACK + 8;
    g_assert_false(check_memo(world, memo, 1));
    world->state.regs[14] = CODE + 0x28;
    g_assert_false(check_memo(world, memo, 1));
    g_assert_true(check_memo(world, memo, 1));
}

/* Each stack differs from the last in one word or register. There are more than the memo holds. */
static void test_remembered_at_random(void)
{
    g_autoptr(GRand) rand = vp_test_rand_new();
    g_autoptr(World) world = arm_world_new();
    g_autofree struct vp_walk_memo *memo = vp_walk_memo_new();
    guint32 stack[16] = {0};
    start_at(world, 0x0c, stack, sizeof stack);
    for (guint i = 0; i < 300000; i++) {
        guint32 returns[] = {CODE + 0x1d, CODE + 0x28, CODE + 0x28, CODE + 0x38};
        guint32 code = returns[g_rand_int_range(rand, 0, G_N_ELEMENTS(returns))];
        guint32 pointer = STACK + 8 * g_rand_int_range(rand, 0, G_N_ELEMENTS(stack) / 2);
        guint place = g_rand_int_range(rand, 0, G_N_ELEMENTS(stack) + 2);
        if (place < G_N_ELEMENTS(stack))
            stack[place] = place % 2 ? code : pointer;
        else
            world->state.regs[place % 2 ? 14 : 12] = place % 2 ? code : pointer;
        check_memo(world, memo, i / 100);
    }
    g_assert_cmpuint(vp_walk_memo_hits(memo), >, 100000);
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
    check_walk(world, VP_WALK_SIGNAL_STACK, "28 2c 1e");

    /* What the registers alone tell is kept, on whichever side the interrupted stack lies. */
    saved[15] = CODE + 0x10;
    saved[14] = CODE + 0x28;
    saved[16] = 0;
    static const guint32 STACKS[] = {STACK + 0x100000, STACK - 0x100, STACK + 0x2000};
    for (size_t i = 0; i < G_N_ELEMENTS(STACKS); i++) {
        saved[13] = STACKS[i];
        start_at(world, 0x28, stack, sizeof stack);
        world->stack.filled = i == 0;
        check_walk(world, VP_WALK_SIGNAL_STACK, "28 2c 10 28");
    }
    start_at(world, 0x28, stack, sizeof stack);
    check_walk(world, VP_WALK_COPY_TOO_SMALL, "28 2c 10 28");
}

/* Each function starts at 0, and is followed by CALLERS at 0x20. */
static const struct {
    guint32 code[8];
    guint32 doubtful; /* the instruction that follows the conditional move of sp */
    guint32 locals;   /* words that this move drops */
    gboolean pushes;  /* {r4, lr} */
    gboolean popped;  /* and takes those too */
} EPILOGUES[] = {
    /* sub sp, #4; 1: cmp r0, r1; addge sp, #4; bxge lr; b 1b */
    {{0xe24dd004, 0xe1500001, 0xa28dd004, 0xa12fff1e, 0xeafffffb}, 0x0c, 1},
    /* sub sp, #4; 1: cmp r0, r1; itt ge; addge sp, #4; bxge lr; b 1b */
    {{0x4288b081, 0xb001bfa4, 0xe7fa4770}, 0x08, 1},
    /* sub sp, #36; 1: cmp r0, r1; ittt ge; addge sp, #36; movge r0, r1; bxge lr; b 1b */
    {{0x4288b089, 0xb009bfa2, 0x47704608, 0xbf00e7f9}, 0x08, 9},
    /* push {r4, lr}; sub sp, #8; 1: cmp r0, r1; addge sp, #8; popge {r4, pc}; b 1b */
    {{0xe92d4010, 0xe24dd008, 0xe1500001, 0xa28dd008, 0xa8bd8010, 0xeafffffb}, 0x10, 2, TRUE},
    /* The same in Thumb, with an IT for each. */
    {{0xb082b510, 0xbfa84288, 0xbfa8b002, 0xe7f9bd10}, 0x0a, 2, TRUE},
    /* push {r4, lr}; 1: cmp r0, r1; popge {r4, lr}; bge 2f; b 1b; 2: bx lr */
    {{0xe92d4010, 0xe1500001, 0xa8bd4010, 0xaa000000, 0xeafffffb, 0xe12fff1e}, 0x0c, 0, TRUE, TRUE},
};

static const guint32 CALLERS[] = {
    /* 20 */ 0xe92d4010, /* push {r4, lr} */
    /* 24 */ 0xe12fff33, /* blx r3 */
    /* 28 */ 0xe8bd8010, /* pop {r4, pc} */
    /* 2c */ 0xe92d4010, /* push {r4, lr} */
    /* 30 */ 0xebfffffa, /* bl 20 */
    /* 34 */ 0xe8bd8010, /* pop {r4, pc} */
    /* 38 */ 0xe12fff33, /* blx r3: the root */
};

static World *epilogue_world_new(guint32 code[static 16], size_t which)
{
    memcpy(code, EPILOGUES[which].code, sizeof EPILOGUES->code);
    memcpy(code + 8, CALLERS, sizeof CALLERS);
    World *world = world_new(VP_ARCH_ARM, code, 4 * 15);
    set_root(world, 0x38);
    return world;
}

/* Each frame is 8 bytes, so the wrong choice mostly finds a return address too. */
static void test_arm_conditional_epilogues(void)
{
    for (size_t i = 0; i < 2 * G_N_ELEMENTS(EPILOGUES); i++) {
        guint32 code[16];
        g_autoptr(World) world = epilogue_world_new(code, i / 2);
        gboolean taken = i % 2;
        guint32 stack[16] = {0}, *top = stack + (taken ? 0 : EPILOGUES[i / 2].locals);
        if (EPILOGUES[i / 2].pushes && !(taken && EPILOGUES[i / 2].popped)) {
            top[1] = CODE + 0x28;
            top += 2;
        }
        top[1] = CODE + 0x34;
        top[3] = CODE + 0x3c;
        g_autofree char *frames = g_strdup_printf("%x 28 34 3c", EPILOGUES[i / 2].doubtful);
        for (int cached = 0; cached < 2; cached++) {
            start_at(world, EPILOGUES[i / 2].doubtful, stack, sizeof stack);
            world->state.regs[14] = CODE + 0x28;
            check_walk(world, VP_WALK_WHOLE, frames);
        }
    }
}

static void test_arm_undecided_epilogue(void)
{
    guint32 code[16];
    g_autoptr(World) world = epilogue_world_new(code, 3);
    guint32 stack[] = {0, CODE + 0x28, 0, CODE + 0x3c};
    start_at(world, EPILOGUES[3].doubtful, stack, sizeof stack);
    check_walk(world, VP_WALK_AMBIGUOUS, "10");
}

static const guint32 ARM_CONTEXTS[] = {
    /* 00 */ 0xe92d4010, /* push {r4, lr} */
    /* 04 */ 0xe12fff33, /* blx r3 */
    /* 08 */ 0xe8bd8010, /* pop {r4, pc} */
    /* 0c */ 0xe1a04000, /* mov r4, r0: glibc's setcontext */
    /* 10 */ 0xebfffffa, /* bl 00 */
    /* 14 */ 0xe284e020, /* add lr, r4, #32 */
    /* 18 */ 0xe89e1fff, /* ldm lr, {r0-r12} */
    /* 1c */ 0xe59ed034, /* ldr sp, [lr, #52] */
    /* 20 */ 0xe28ee038, /* add lr, lr, #56 */
    /* 24 */ 0xe89ec000, /* ldm lr, {lr, pc} */
    /* 28 */ 0xe1b00004, /* movs r0, r4: what a function given to makecontext returns to */
    /* 2c */ 0x1afffff6, /* bne 0c */
    /* 30 */ 0xeafffff2, /* b 00 */
    /* 34 */ 0xe1a0c000, /* mov ip, r0: glibc's longjmp */
    /* 38 */ 0xe49c3004, /* ldr r3, [ip], #4 */
    /* 3c */ 0xe49c4004, /* ldr r4, [ip], #4 */
    /* 40 */ 0xe1a0d003, /* mov sp, r3 */
    /* 44 */ 0xe1a0e004, /* mov lr, r4 */
    /* 48 */ 0xe8bc0ff0, /* ldm ip!, {r4-r11} */
    /* 4c */ 0xe12fff1e, /* bx lr */
    /* 50 */ 0xe12fff1e, /* bx lr */
};

static void test_arm_contexts(void)
{
    static const struct {
        guint32 pc, return_addr;
        enum vp_walk_end end;
        const char *frames;
    } CASES[] = {
        {0x08, CODE + 0x28, VP_WALK_WHOLE, "8 28"},
        {0x2c, 0, VP_WALK_WHOLE, "2c"},
        {0x50, 0, VP_WALK_WHOLE, "50 8"},
        {0x50, CODE, VP_WALK_BAD_RETURN, "50 8"},
        {0x50, CODE + 4, VP_WALK_BAD_RETURN, "50 8"},
        {0x0c, CODE + 0x28, VP_WALK_RETURN_DROPPED, "c"},
        {0x08, CODE + 0x14, VP_WALK_RETURN_DROPPED, "8 14"},
        {0x20, CODE + 0x28, VP_WALK_RETURN_DROPPED, "20"},
        {0x38, CODE + 0x28, VP_WALK_WHOLE, "38 8 28"},
        {0x44, CODE + 0x28, VP_WALK_RETURN_DROPPED, "44"},
        {0x4c, CODE + 0x28, VP_WALK_RETURN_DROPPED, "4c"},
    };
    g_autoptr(World) world = world_new(VP_ARCH_ARM, ARM_CONTEXTS, sizeof ARM_CONTEXTS);
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
        guint32 stack[] = {0, CASES[i].return_addr};
        start_at(world, CASES[i].pc, stack, sizeof stack);
        world->state.regs[14] = CODE + 0x08;
        check_walk(world, CASES[i].end, CASES[i].frames);
    }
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

    /* The frame pointer is the caller's still, and would lead past it. */
    guint64 in_leaf[] = {CODE + 0x19, 0, CODE + 0x1e};
    start_at(world, 0x2e, in_leaf, sizeof in_leaf);
    world->state.regs[6] = STACK + 8;
    check_walk(world, VP_WALK_WHOLE, "2e 19 1e");

    /* Where the code shows nothing, a frame pointer is no evidence. */
    start_at(world, 0x40, in_leaf, sizeof in_leaf);
    world->state.regs[6] = STACK + 8;
    check_walk(world, VP_WALK_NO_RULE, "40");

    guint64 in_handler[24] = {CODE + 0x20, [21] = STACK + 8 * 23, CODE + 0x10, CODE + 0x1e};
    start_at(world, 0x1a, in_handler, sizeof in_handler);
    check_walk(world, VP_WALK_WHOLE, "1a 20 10 1e");
}

static const char X86_RUNTIME[] = /* 00 */ "\x55\x48\x89\xe5"       /* push rbp; mov rbp, rsp */
                                           /* 04 */ "\xff\xd0"      /* call rax */
                                           /* 06 */ "\x5d\xc3"      /* pop rbp; ret */
                                           /* 08 */ "\x90\xff\xd0"; /* the root's call */

static void test_generated_code(void)
{
    enum {
        INNER = GENERATED + 0x100,
        OUTER = GENERATED + 0x200,
        NATIVE = CODE + 6,
        ROOT = CODE + 0xb,
    };
    static const struct {
        guint64 stack[8];
        guint fp; /* the index of its word */
        guint64 rax;
        enum vp_walk_end end;
        const char *frames;
    } CASES[] = {
        /* Each has a record. */
        {{7, STACK + 32, OUTER, 7, STACK + 48, NATIVE, 0, ROOT},
         1,
         0,
         VP_WALK_WHOLE,
         "100 200 6 b"},
        /* It has just been called, or has just pushed fp. */
        {{OUTER, STACK + 24, NATIVE, 0, ROOT}, 1, INNER, VP_WALK_WHOLE, "100 200 6 b"},
        {{STACK + 16, OUTER, STACK + 32, NATIVE, 0, ROOT}, 2, 0, VP_WALK_WHOLE, "100 200 6 b"},
        /* It may have no record, or a stale word. */
        {{OUTER, STACK + 24, NATIVE, 0, ROOT}, 1, 0, VP_WALK_AMBIGUOUS, "100"},
        {{7, NATIVE, 0, ROOT}, 2, 0, VP_WALK_AMBIGUOUS, "100"},
        /* Its fp is some other pointer. */
        {{7, 7, 7, 7}, 1, 0, VP_WALK_NO_CODE, "100"},
    };
    g_autoptr(World) world = world_new(VP_ARCH_X86_64, X86_RUNTIME, sizeof X86_RUNTIME);
    set_root(world, 8);
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
        start_at(world, INNER - CODE, CASES[i].stack, sizeof CASES[i].stack);
        world->state.regs[0] = CASES[i].rax;
        world->state.regs[6] = STACK + 8 * CASES[i].fp;
        check_walk(world, CASES[i].end, CASES[i].frames);
    }
}

/* A source for code that moves to another stack at 0x20, as Go's runtime.systemstack does. */
static bool find_switch(void *data, uint64_t elf_vaddr, struct vp_rule *rule)
{
    *rule = vp_rule_frame(13, 4);
    vp_rule_place(rule, VP_RULE_RETURN, VP_PLACE_AT_CFA, 0, -4);
    rule->flags = VP_RULE_EXACT | VP_RULE_SWITCHES;
    return elf_vaddr - 0x20 < 4 || find_root(GUINT_TO_POINTER(0x34), elf_vaddr, rule);
}

static void test_switch_of_stacks(void)
{
    g_autoptr(World) world = arm_world_new();
    vp_module_set_source(world->module, (struct vp_rule_source){find_switch});
    guint32 before[] = {CODE + 0x28, 0, CODE + 0x38}, after[] = {CODE + 0x1d};
    start_at(world, 0x20, before, sizeof before);
    check_walk(world, VP_WALK_WHOLE, "20 28 38");
    start_at(world, 0x20, after, sizeof after);
    check_walk(world, VP_WALK_WHOLE, "20");
}

/* The jump may be a tail call or a switch, so the rule is a guess. */
static void test_arm_guess(void)
{
    static const guint32 GUESSED[] = {
        /* 00 */ 0xe1a00001, /* mov r0, r1 */
        /* 04 */ 0xe1a00001, /* mov r0, r1 */
        /* 08 */ 0xe5903000, /* ldr r3, [r0] */
        /* 0c */ 0xe12fff13, /* bx r3 */
        /* 10 */ 0xebfffffb, /* bl 04: a root */
        /* 14 */ 0xe12fff33, /* blx r3: a root */
    };
    g_autoptr(World) world = world_new(VP_ARCH_ARM, GUESSED, sizeof GUESSED);
    for (int direct = 0; direct < 2; direct++) {
        guint32 call = direct ? 0x10 : 0x14;
        set_root(world, call);
        start_at(world, 0x04, NULL, 0);
        world->state.regs[14] = CODE + call + 4;
        check_walk(world, direct ? VP_WALK_WHOLE : VP_WALK_NO_RULE, direct ? "4 14" : "4");
    }
}

static void test_arm_without_return_address(void)
{
    static const guint32 CALLS_ON[] = {
        /* 00 */ 0xe92d4010, /* push {r4, lr} */
        /* 04 */ 0xe8bd8010, /* pop {r4, pc} */
        /* 08 */ 0xe24dd008, /* sub sp, #8: clang's function that never returns */
        /* 0c */ 0xebfffffb, /* bl 00 */
        /* 10 */ 0xeafffffd, /* b 0c */
    };
    g_autoptr(World) world = world_new(VP_ARCH_ARM, CALLS_ON, sizeof CALLS_ON);
    guint32 stack[] = {0, CODE + 0x10, 0, 0};
    start_at(world, 0x04, stack, sizeof stack);
    check_walk(world, VP_WALK_RETURN_DROPPED, "4 10");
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
    g_test_add_func("/walk/arm/conditional-epilogues", test_arm_conditional_epilogues);
    g_test_add_func("/walk/arm/undecided-epilogue", test_arm_undecided_epilogue);
    g_test_add_func("/walk/arm/contexts", test_arm_contexts);
    g_test_add_func("/walk/arm/remembered", test_remembered);
    g_test_add_func("/walk/arm/remembered-at-random", test_remembered_at_random);
    g_test_add_func("/walk/reasons", test_reasons);
    g_test_add_func("/walk/goes-on-where-it-stopped", test_goes_on_where_it_stopped);
    g_test_add_func("/walk/too-deep", test_too_deep);
    g_test_add_func("/walk/x86-64", test_x86_64);
    g_test_add_func("/walk/generated-code", test_generated_code);
    g_test_add_func("/walk/switch-of-stacks", test_switch_of_stacks);
    g_test_add_func("/walk/arm/without-return-address", test_arm_without_return_address);
    g_test_add_func("/walk/arm/guess", test_arm_guess);
    g_test_add_func("/walk/aarch64", test_aarch64);
    g_test_add_func("/walk/perf-registers", test_perf_registers);
    g_test_add_func("/walk/random-stacks", test_random_stacks);
    return g_test_run();
}
