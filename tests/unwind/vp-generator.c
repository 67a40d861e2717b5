#include "vp-generator.h"

enum {
    MAX_DEPTH = 4,
    /* So that the deepest stack fits a copy of 16 KiB. */
    LARGE_FRAME_DEPTH = 1,
};

/* In these @F is the function's name, @N a number from 3 to 10, and each @C a new callee. */
static const char *const CALLERS[] = {
    /* plain */
    "FUNCTION @F(int x) { int a = @C(x + 1); int b = @C(a ^ x); return a * b + x; }",
    /* many saved registers */
    "FUNCTION @F(int x) { int a = sink, b = sink, c = sink, d = sink, e = sink, f = sink, g = sink;"
    " x += @C(x); sink = a; sink = b; sink = c; sink = d; sink = e; sink = f; sink = g;"
    " return x + @C(x); }",
    /* shrink-wrapped, with both ways taken */
    "FUNCTION @F_maybe(int x, int *p) { if (!p) return x * @N + sink; int a = @C(x); *p = a;"
    " return a + x; }"
    "FUNCTION @F(int x) { for (int i = 0; i < @N; i++) x += @F_maybe(x, none);"
    " int out; return @F_maybe(x, &out) + out; }",
    /* alloca, on one path only */
    "FUNCTION @F(int x) { char *p = (char *)text; if (one) p = alloca(one * 40 * @N);"
    " keep(p); x += @C(x); keep(p); return x + @C(x); }",
    /* a variable-length array in a loop */
    "FUNCTION @F(int x) { for (int i = 0; i < one; i++) { int v[one * @N + i]; keep(v);"
    " x += @C(x); keep(v); } return x + @C(x); }",
    /* a realigned stack */
    "FUNCTION @F(int x) { int v[8] __attribute__((aligned(64))); keep(v); x += @C(x); keep(v);"
    " return x; }",
    /* saved VFP registers */
    "FUNCTION @F(int x) { double a = real, b = real * @N, c = real; x += @C(x); real = a;"
    " x += @C(x); real = b; real = c; return x; }",
    /* variable arguments */
    "FUNCTION @F_va(int n, ...) { va_list v; va_start(v, n); int x = 0;"
    " while (n--) x += va_arg(v, int); va_end(v); return @C(x) + 1; }"
    "FUNCTION @F(int x) { return @F_va(6, x, 2, 3, 4, 5, @N) + @C(x); }",
    /* a structure split between registers and the stack */
    "FUNCTION @F_by(int x, struct big b) { keep(&b); return @C(x) + b.v[5]; }"
    "FUNCTION @F(int x) { struct big b = {{x, @N}}; return @F_by(x, b) + 1; }",
    /* a switch table */
    "FUNCTION @F(int x) { for (int i = 0; i < 8 * one; i++) switch (i) {"
    " case 0: x += @C(x); break; case 1: x ^= sink; break; case 2: sink = x * @N; break;"
    " case 3: x -= @C(x); break; case 4: keep(&i); break; case 5: x *= sink; break;"
    " case 6: sink += 2; break; default: x++; } return x; }",
    /* a computed goto */
    "FUNCTION @F(int x) { static void *const to[] = {&&a, &&b, &&c}; int i = one - 1; goto "
    "*to[i++];"
    " a: x += @C(x); goto *to[i++]; b: sink = x * @N; goto *to[i++]; c: return x; }",
    /* tail calls, direct and through a pointer */
    "FUNCTION @F(int x) { return @C(x + @C(x)); }",
    "FUNCTION @F(int x) { int (*volatile to)(int) = @C; return to(x * @N); }",

    /* recursion */
    "FUNCTION @F_down(int n, int x) { if (!n) return @C(x); x = @F_down(n - 1, x); sink = x;"
    " return x + n; }"
    "FUNCTION @F(int x) { return @F_down(@N, x) + 1; }",
    /* called back by libc */
    "FUNCTION @F_order(const void *a, const void *b) { sink = @C(*(const int *)a); return 1; }"
    "FUNCTION @F(int x) { int v[2] = {x, @N}; qsort(v, 2, sizeof *v, @F_order);"
    " return v[0] + @C(x); }",
    /* a signal handler */
    "FUNCTION @F(int x) { return call_in_handler(@C, @N % 2) + @C(x); }",
};

static const char LARGE_FRAME[] =
    "FUNCTION @F(int x) { char v[4200 + 8 * @N]; touch(v, sizeof v); x += @C(x); keep(v);"
    " return x + @C(x); }";

static const char *const LEAVES[] = {
    /* clang ends this loop with a conditional epilogue */
    "FUNCTION @F(int x) { for (volatile int i = 0; i < 2 * @N; i++) continue; return x; }",
    "FUNCTION @F(int x) { for (int i = 0; i < @N; i++) x = x * 31 + sink; return x; }",
    "FUNCTION @F(int x) { return one > 3 ? x + 0x12345678 : (int)(real * 1.000123) + @N; }",
    "FUNCTION @F(int x) { return 0x123456789abcLL / (one + @N) + 1000 / (one + @N); }",
    "FUNCTION @F(int x) { char v[400]; memcpy(v + @N, text, 300 * one); keep(v); return x; }",
    "FUNCTION @F(int x) { char v[400]; memset(v, x, 380 * one); memmove(v + @N, v, 200 * one);"
    " keep(v); return x; }",
    "FUNCTION @F(int x) { return strlen(text + @N * one) + !strchr(text + one, '#'); }",
    "FUNCTION @F(int x) { return strcmp(text + @N, text + @N * one) + !strstr(text + one, "
    "\"dog\"); }",
    "FUNCTION @F(int x) { void *p = malloc(300 * @N), *q = malloc(8 * @N); keep(p); keep(q);"
    " free(p); free(q); return x; }",
    "FUNCTION @F(int x) { char v[40]; return snprintf(v, sizeof v, \"%d %s\", @N, \"of\"); }",
    "FUNCTION @F(int x) { return strtol(\"1234567\", NULL, 7 + @N) + getppid(); }",
    "FUNCTION @F(int x) { return 100 * sinf(one * 0.1f * @N); }",
    "FUNCTION @F(int x) { return exp(one * 0.3 * @N); }",
};

typedef struct {
    GRand *rand;
    GString *source;
    int function_count;
    /* Each list is gone through in turn from a random place, so that no kind is left out. */
    guint next_caller, next_leaf;
} Generator;

static const char *choose_pattern(Generator *generator, int depth)
{
    if (depth == MAX_DEPTH || (depth > 1 && g_rand_int_range(generator->rand, 0, 4) == 0))
        return LEAVES[generator->next_leaf++ % G_N_ELEMENTS(LEAVES)];
    if (depth == LARGE_FRAME_DEPTH && g_rand_int_range(generator->rand, 0, 3) == 0)
        return LARGE_FRAME;
    return CALLERS[generator->next_caller++ % G_N_ELEMENTS(CALLERS)];
}

/* Writes a function after its callees, and returns its number. */
static int generate_function(Generator *generator, int depth)
{
    int number = generator->function_count++;
    int constant = g_rand_int_range(generator->rand, 3, 11);
    g_autoptr(GString) text = g_string_new(NULL);
    for (const char *at = choose_pattern(generator, depth); *at; at++) {
        if (*at != '@')
            g_string_append_c(text, *at);
        else if (*++at == 'N')
            g_string_append_printf(text, "%d", constant);
        else
            g_string_append_printf(text, "f%d",
                                   *at == 'F' ? number : generate_function(generator, depth + 1));
    }
    g_string_append_printf(generator->source, "%s\n", text->str);
    return number;
}

char *vp_generate_tree(GRand *rand, int number)
{
    Generator generator = {rand, g_string_new("#include \"trees.h\"\n")};
    generator.next_caller = g_rand_int_range(rand, 0, G_N_ELEMENTS(CALLERS));
    generator.next_leaf = g_rand_int_range(rand, 0, G_N_ELEMENTS(LEAVES));
    int first = generate_function(&generator, 0);
    int second = generate_function(&generator, 0);
    g_string_append_printf(generator.source, "int tree_%d(void) { return f%d(1) + f%d(2); }\n",
                           number, first, second);
    g_string_append_printf(generator.source,
                           "void enter_%d(Next *next) { int v[%d]; if (!one) GIVE_UP; keep(v);"
                           " next->enter(next + 1); __builtin_unreachable(); }\n",
                           number, g_rand_int_range(rand, 1, 40));
    return g_string_free(generator.source, FALSE);
}
