#include "vp-stable-name.h"

#include <string.h>

#define COPY                                                                                       \
    "\\.(?:constprop|isra|part|cold|lto_priv|llvm|__uniq|localalias|specialized|clone|"            \
    "__part|argprom|argelim|retelim|abi0)(?:\\.[0-9A-Fa-f]+\\b)*"

static const char SUFFIXES[] =
    " \\[clone (?:" COPY "|\\.\\d+)+\\]" /* gcc's, demangled by libiberty */
    "| \\((?:" COPY ")+\\)"              /* demangled by LLVM */
    "|(?<=\\S)(?:" COPY ")+(?=$|[ @])"
    "|::h[0-9a-f]{16}(?=$|[ .])"           /* Rust's older mangling */
    "|(?<=\\w)\\[[0-9a-f]{8,16}\\](?=::)"; /* a crate, in its newer one */

static const char NUMBERS[] =
    "(?<=[#:])\\d+(?=\\})"              /* {lambda()#2}, {lambda:28}, {closure#0}, {impl#3} */
    "|(?<=\\$_|\\$)\\d+"                /* clang's $_0, Java's lambda$main$0 */
    "|(?<='lambda|'unnamed)\\d*(?=')"   /* LLVM's 'lambda0' */
    "|(?<= at )[^()]+:\\d+:\\d+(?=\\))" /* (lambda at a.cpp:3:9), (unnamed struct at …) */
    "|(?<=\\._anon_|\\._)\\d+"          /* gcc's anonymous types */
    "|(?<=\\.func|\\.gowrap|\\.deferwrap|-range)\\d+" /* Go */
    "|(?<=\\.)\\d+\\b" /* f.1, main.func1.2, main._omp_fn.0, init.0 */
    "|(?<=OUTLINED_FUNCTION_|_block_invoke_)\\d+"
    "|(?<=:| #)\\d+(?=\\]$)|(?<= \\[0x)[0-9a-f]+(?=\\]$)"; /* a namesake's tag */

static const char VERSIONS[] =
    "(?<=\\.so)(?:\\.\\d\\w*)+|[-_.]v?\\d[\\d.]*(?=\\.so)|-[0-9a-f]{8,}\\b";

/* NULL where nothing matches. Most names have none of the `signs`, without which nothing can. */
static char *replace(GRegex **regex, const char *pattern, const char *signs, const char *name,
                     const char *replacement)
{
    if (!strpbrk(name, signs))
        return NULL;
    if (g_once_init_enter(regex))
        g_once_init_leave(regex, g_regex_new(pattern, G_REGEX_RAW | G_REGEX_OPTIMIZE, 0, NULL));
    if (!g_regex_match(*regex, name, 0, NULL))
        return NULL;
    return g_regex_replace_literal(*regex, name, -1, 0, replacement, 0, NULL);
}

#define DIGITS "0123456789"

char *vp_stable_name_strip(const char *name)
{
    static GRegex *regex;
    return replace(&regex, SUFFIXES, "." DIGITS, name, "");
}

char *vp_stable_name_blank(const char *name)
{
    static GRegex *regex;
    return replace(&regex, NUMBERS, "'" DIGITS, name, "#");
}

char *vp_stable_name_of_binary(const char *name)
{
    static GRegex *regex;
    return replace(&regex, VERSIONS, DIGITS, name, "") ?: g_strdup(name);
}
