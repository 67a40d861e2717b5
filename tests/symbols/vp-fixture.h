/* The sample programs, and what other tools say of them. Paths last until the test ends. */
#pragma once

#include "vp-image.h"
#include "vp-test.h"

/* The builds of the C and C++ sample that other tools read rightly, ending with NULL. */
extern const char *const vp_fixture_builds[];

/* Adds GROUP/BUILD for each build, with the build's name as its data. */
void vp_fixture_add_tests(const char *group, const char *const *builds, GTestDataFunc test);

const char *vp_fixture_stripped(const char *build);
const char *vp_fixture_full(const char *build);
const char *vp_fixture_source(const char *name);
/* The number of the line that holds `mark`. */
guint vp_fixture_line(const char *source, const char *mark);

/* Copies a file to a path under the test's home, which it returns. */
const char *vp_fixture_copy(const char *path, const char *name);
VpImage *vp_fixture_open(const char *code_path, const char *debug_path);
/* The output of a program, in lines. */
#define vp_fixture_lines(...) vp_fixture_split(vp_test_output(__VA_ARGS__))
GStrv vp_fixture_split(char *text);

/* An instruction, or an item of data among them, as llvm-objdump sees it. */
typedef struct {
    guint64 elf_vaddr;
    const char *label; /* the last one before it */
    guint64 label_vaddr;
    const char *text;
} VpListed;

/* An array of VpListed, for one section. */
GArray *vp_fixture_listing(const char *path, const char *section);

/* The file offset of a symbol. */
guint64 vp_fixture_offset(VpImage *image, const char *raw_name);
