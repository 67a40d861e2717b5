/* The unwinder, as on the robot: program headers, exidx, the reader of machine code and the walk.
 * An input that is no ELF file is bare code. */
#include "vp-fuzz.h"
#include "vp-module.h"

enum {
    RUNTIME_START = 0x10000,
    STACK = 0x800000,
    PLACES = 16,
    STACK_WORDS = 256,
};

static bool find_mapping(void *only, uint64_t runtime_addr, struct vp_walk_mapping *mapping)
{
    *mapping = *(struct vp_walk_mapping *)only;
    return runtime_addr >= mapping->runtime_start && runtime_addr < mapping->runtime_end;
}

typedef struct {
    struct vp_walk_mapping mapping;
    enum vp_arch arch;
    GRand *rand;
    guint64 start; /* the file offsets of the code */
    guint64 size;
} Subject;

static guint64 pick_offset(Subject *subject)
{
    return (subject->start + g_rand_int(subject->rand) % subject->size) & ~(guint64)1;
}

/* The next address that follows a call, if one is near. */
static guint64 pick_return_address(Subject *subject)
{
    const struct vp_module *module = subject->mapping.module;
    guint64 offset = pick_offset(subject), target;
    for (int tries = 0; tries < 512; tries++) {
        offset = offset < subject->start + subject->size ? offset + 2 : subject->start & ~1ULL;
        for (int thumb = 0; thumb <= (subject->arch == VP_ARCH_ARM); thumb++) {
            struct vp_site site = {.elf = &module->elf, .thumb = thumb};
            if (vp_elf_vaddr_of(&module->elf, offset, &site.elf_vaddr) &&
                module->machine->follows_call(&site, &target))
                return RUNTIME_START + offset + thumb;
        }
    }
    return RUNTIME_START + offset;
}

/* Mostly return addresses, so that walks get somewhere. */
static void fill_stack(Subject *subject, struct vp_buffer *stack)
{
    guint64 addresses[7];
    for (gsize i = 0; i < G_N_ELEMENTS(addresses); i++)
        addresses[i] = pick_return_address(subject);
    for (guint i = 0; i < STACK_WORDS; i++)
        vp_buffer_uint(stack, i % 10 ? addresses[i % G_N_ELEMENTS(addresses)] : STACK + 8 * i,
                       subject->arch == VP_ARCH_ARM ? 4 : 8);
}

/* Whether there was a rule to follow. */
static gboolean walk_from(Subject *subject, guint64 offset, GBytes *bytes)
{
    static struct vp_walk_frame frames[VP_WALK_MAX_FRAMES];
    struct vp_reader words = vp_fuzz_reader(bytes);
    gsize word_size = subject->arch == VP_ARCH_ARM ? 4 : 8;
    vp_reader_bytes(&words, offset % 31 * word_size);
    struct vp_walk_stack stack = {STACK, words.at, vp_reader_left(&words), offset & 2};
    struct vp_walk_state state = {subject->arch, .pc = RUNTIME_START + offset,
                                  .known = G_MAXUINT32};
    for (guint reg = 0; reg < VP_REG_COUNT; reg++)
        state.regs[reg] = STACK;
    guint link_register = subject->arch == VP_ARCH_ARM ? 14 : 30;
    state.regs[link_register] = vp_reader_uint(&words, word_size);

    gsize count = 0;
    struct vp_walk_space space = {find_mapping, &subject->mapping};
    enum vp_walk_end end = vp_walk(&space, &stack, &state, frames, &count);
    g_assert_cmpint(end, <, VP_WALK_END_COUNT);
    for (gsize i = 0; i < count; i++)
        g_assert_cmpuint(frames[i].file_offset, <=, subject->mapping.runtime_end - RUNTIME_START);
    return count > 1 || end == VP_WALK_BAD_RETURN;
}

static gboolean exercise(Subject *subject)
{
    struct vp_module *module = subject->mapping.module;
    vp_module_prepare(module);
    VP_AUTO_BUFFER words = {0};
    fill_stack(subject, &words);
    g_autoptr(GBytes) stack = g_bytes_new(words.bytes, words.size);
    gboolean walked = FALSE;
    for (int i = 0; i < PLACES; i++) {
        guint64 offset = pick_offset(subject);
        struct vp_function_span span;
        if (i == 0 && vp_module_find_function(module, offset, &span))
            g_assert_true(span.start <= offset && offset < span.end);
        walked |= walk_from(subject, offset, stack);
    }
    return walked;
}

gboolean vp_fuzz_run(struct vp_reader input)
{
    gsize size = vp_reader_left(&input);
    if (size == 0)
        return FALSE;
    g_autoptr(GRand) rand = g_rand_new_with_seed(input.end[-1]);
    /* The mapping may be longer than the file, as its last page is. */
    Subject subject = {{RUNTIME_START, RUNTIME_START + size + 64}, .rand = rand, .size = size + 8};
    struct vp_module *module = vp_module_new(input.at, size);
    subject.arch = module ? module->elf.arch : VP_ARCH_ARM + size % 3;
    for (gsize i = 0; module && i < module->elf.segment_count; i++) {
        const struct vp_elf_segment *segment = &module->elf.segments[i];
        if (segment->executable) {
            subject.start = segment->file_offset;
            subject.size = segment->size + 8;
        }
    }
    subject.mapping.module = module ? module : vp_module_new_bare(subject.arch, input.at, size);
    gboolean walked = module && !module->machine ? FALSE : exercise(&subject);
    vp_module_free(subject.mapping.module);
    return walked;
}

void vp_fuzz_seed(GPtrArray *seeds)
{
    vp_fuzz_add_built(seeds, "tests/fuzz/*-stripped.elf");
    vp_fuzz_add_built(seeds, "tests/unwind/cases-*");
}
