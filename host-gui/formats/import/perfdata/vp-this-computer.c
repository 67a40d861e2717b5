#include "vp-this-computer.h"

#include "vp-content.h"
#include "vp-elf-file.h"
#include "vp-limits.h"

#include <link.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <sys/utsname.h>

gboolean vp_this_computer_is(const char *hostname, const char *kernel_release)
{
    struct utsname system;
    return uname(&system) == 0 && g_strcmp0(hostname, system.nodename) == 0 &&
           g_strcmp0(kernel_release, system.release) == 0;
}

gboolean vp_this_computer_has_file(const char *path, guint64 inode)
{
    struct stat status;
    return stat(path, &status) == 0 && status.st_ino == inode;
}

GBytes *vp_this_computer_vdso(void)
{
    const ElfW(Ehdr) *header = (const ElfW(Ehdr) *)getauxval(AT_SYSINFO_EHDR);
    /* The section headers come last. */
    return header ? g_bytes_new(header, header->e_shoff + header->e_shnum * header->e_shentsize)
                  : NULL;
}

GBytes *vp_this_computer_perf_map(const char *path)
{
    /* Anyone can put a file in /tmp. perf has the same rule. */
    struct stat status;
    if (lstat(path, &status) != 0 || !S_ISREG(status.st_mode) ||
        status.st_size > VP_MAX_TEXT_BYTES || (status.st_uid != 0 && status.st_uid != geteuid()))
        return NULL;
    return vp_import_load(path, NULL, NULL);
}

static gboolean kernel_has_build_id(const char *build_id)
{
    g_autofree char *notes = NULL;
    gsize size = 0;
    if (!g_file_get_contents("/sys/kernel/notes", &notes, &size, NULL))
        return FALSE;
    g_autofree char *hex = vp_hex((const guint8 *)notes, size);
    return strstr(hex, build_id) != NULL;
}

GBytes *vp_this_computer_kallsyms(const char *build_id, const char *anchor, guint64 runtime_addr)
{
    g_autofree char *text = NULL;
    gsize size = 0;
    if ((*build_id && !kernel_has_build_id(build_id)) ||
        !g_file_get_contents("/proc/kallsyms", &text, &size, NULL))
        return NULL;
    g_autofree char *line = g_strdup_printf("%" G_GINT64_MODIFIER "x T %s\n", runtime_addr, anchor);
    return strstr(text, line) ? g_bytes_new_take(g_steal_pointer(&text), size) : NULL;
}
