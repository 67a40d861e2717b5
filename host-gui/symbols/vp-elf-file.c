#include "vp-elf-file.h"

#include "vp-error.h"
#include "vp-stand-in.h"

#include <elfutils/libdwelf.h>
#include <errno.h>
#include <fcntl.h>
#include <gio/gio.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

char *vp_hex(const guint8 *bytes, gsize size)
{
    GString *hex = g_string_sized_new(2 * size);
    for (gsize i = 0; i < size; i++)
        g_string_append_printf(hex, "%02x", bytes[i]);
    return g_string_free(hex, FALSE);
}

Elf_Scn *vp_elf_section(Elf *elf, const char *name, GElf_Shdr *header)
{
    size_t names = 0;
    GElf_Shdr unwanted;
    header = header ? header : &unwanted;
    if (elf_getshdrstrndx(elf, &names) != 0)
        return NULL;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        if (!gelf_getshdr(section, header) || header->sh_type == SHT_NOBITS || !header->sh_size)
            continue;
        const char *found = elf_strptr(elf, names, header->sh_name);
        if (found && (g_str_equal(found, name) ||
                      (g_str_has_prefix(found, ".zdebug") && g_str_equal(found + 2, name + 1))))
            return section;
    }
    return NULL;
}

struct vp_reader vp_elf_section_bytes(Elf *elf, const char *name)
{
    Elf_Data *data = elf_getdata(vp_elf_section(elf, name, NULL), NULL);
    return data ? vp_reader_make(data->d_buf, data->d_size) : vp_reader_make(NULL, 0);
}

const guint16 VP_ELF_MACHINES[] = {
    [VP_ARCH_ARM] = EM_ARM,
    [VP_ARCH_AARCH64] = EM_AARCH64,
    [VP_ARCH_X86_64] = EM_X86_64,
    [VP_ARCH_X86] = EM_386,
};

static gboolean lies_in_file(const VpElfFile *file, guint64 offset, guint64 size)
{
    return size && offset <= file->size && size <= file->size - offset;
}

static void read_code_sections(VpElfFile *file)
{
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
        if (!gelf_getshdr(section, &header) || !(header.sh_flags & SHF_EXECINSTR))
            continue;
        VpExtent extent = {header.sh_addr, header.sh_offset, header.sh_size};
        g_array_append_val(file->code, extent);
        if (extent.size > file->text.size)
            file->text = extent;
        if (header.sh_type != SHT_NOBITS && lies_in_file(file, header.sh_offset, header.sh_size))
            file->has_code = TRUE;
    }
}

/* objcopy does not keep the offsets in a debug file's program headers. Linkers put each segment at
 * the first offset that agrees with its address, which gives them back. */
static guint64 original_offset(const VpElfFile *file, const GElf_Phdr *header)
{
    guint64 after = 0;
    if (file->segments->len) {
        const VpExtent *last = &g_array_index(file->segments, VpExtent, file->segments->len - 1);
        after = last->file_offset + last->size;
    }
    return after + (header->p_vaddr - after) % MAX(header->p_align, 1);
}

static void read_segments(VpElfFile *file)
{
    gboolean has_sections = file->code->len > 0;
    GElf_Phdr header;
    for (int i = 0; gelf_getphdr(file->elf, i, &header); i++) {
        if (header.p_type != PT_LOAD)
            continue;
        VpExtent extent = {header.p_vaddr, header.p_offset, header.p_filesz};
        if (has_sections && !file->has_code)
            extent = (VpExtent){header.p_vaddr, original_offset(file, &header), header.p_memsz};
        g_array_append_val(file->segments, extent);
        if (!has_sections && (header.p_flags & PF_X)) {
            g_array_append_val(file->code, extent);
            file->has_code |= lies_in_file(file, extent.file_offset, extent.size);
        }
    }
}

static VpImageQuality quality_of(Elf *elf)
{
    if (vp_elf_section(elf, ".debug_info", NULL))
        return VP_IMAGE_DEBUG;
    return vp_elf_section(elf, ".symtab", NULL) ? VP_IMAGE_SYMBOLS : VP_IMAGE_STRIPPED;
}

static gboolean read_headers(VpElfFile *file)
{
    GElf_Ehdr header;
    if (!gelf_getehdr(file->elf, &header) || header.e_ident[EI_DATA] != ELFDATA2LSB)
        return FALSE;
    file->bytes = (const guint8 *)elf_rawfile(file->elf, &file->size);
    for (enum vp_arch arch = 0; arch < G_N_ELEMENTS(VP_ELF_MACHINES); arch++)
        if (VP_ELF_MACHINES[arch] == header.e_machine)
            file->arch = arch;
    file->is_64_bit = header.e_ident[EI_CLASS] == ELFCLASS64;
    file->is_loadable = (header.e_type == ET_EXEC || header.e_type == ET_DYN) &&
                        !vp_elf_section(file->elf, VP_STAND_IN_SECTION, NULL);
    file->quality = quality_of(file->elf);
    const void *id = NULL;
    ssize_t id_size = dwelf_elf_gnu_build_id(file->elf, &id);
    file->build_id = vp_hex(id, (gsize)MAX(id_size, 0));
    read_code_sections(file);
    read_segments(file);
    if (!file->has_code)
        file->text.file_offset = vp_elf_file_offset(file, file->text.elf_vaddr);
    return file->bytes != NULL;
}

static VpElfFile *file_new(const char *path)
{
    static gsize libelf_version;
    if (g_once_init_enter(&libelf_version))
        g_once_init_leave(&libelf_version, elf_version(EV_CURRENT));

    VpElfFile *file = g_rc_box_new0(VpElfFile);
    file->path = g_strdup(path);
    file->fd = -1;
    file->segments = g_array_new(FALSE, FALSE, sizeof(VpExtent));
    file->code = g_array_new(FALSE, FALSE, sizeof(VpExtent));
    return file;
}

static gboolean is_small_and_new(const struct stat *status)
{
    enum {
        SMALL_SIZE = 32 << 20,
        NEW_FOR_SECONDS = 3600,
    };
    return status->st_size <= SMALL_SIZE &&
           g_get_real_time() / G_USEC_PER_SEC - status->st_mtime <= NEW_FOR_SECONDS;
}

static VpElfFile *open_file(const char *path, gboolean in_use, GError **error)
{
    g_autoptr(VpElfFile) file = file_new(path);
    struct stat status;
    /* Recordings name the paths, and merely opening a device or a pipe can act or block. */
    if (stat(path, &status) != 0 ||
        (S_ISREG(status.st_mode) && (file->fd = open(path, O_RDONLY | O_CLOEXEC)) < 0)) {
        int code = errno;
        return vp_fail_null(error, g_io_error_from_errno(code), "%s: %s", path, g_strerror(code));
    }
    file->modified_unix_ns = vp_modified_unix_ns(&status);
    if (file->fd >= 0 && status.st_size > EI_NIDENT)
        file->elf = elf_begin(
            file->fd, in_use && is_small_and_new(&status) ? ELF_C_READ : ELF_C_READ_MMAP_PRIVATE,
            NULL);
    if (!read_headers(file))
        return vp_fail_null(error,
                            file->fd < 0 ? G_IO_ERROR_NOT_REGULAR_FILE : G_IO_ERROR_INVALID_DATA,
                            "%s: not a little-endian ELF file", path);
    /* A recording may name hundreds of files. Only libdw needs the descriptor, to find .dwo files
     * beside this one. */
    if (file->quality != VP_IMAGE_DEBUG && elf_cntl(file->elf, ELF_C_FDDONE) == 0) {
        close(file->fd);
        file->fd = -1;
    }
    return g_steal_pointer(&file);
}

VpElfFile *vp_elf_file_open(const char *path, GError **error)
{
    return open_file(path, FALSE, error);
}

VpElfFile *vp_elf_file_open_in_use(const char *path, GError **error)
{
    return open_file(path, TRUE, error);
}

VpElfFile *vp_elf_file_new(GBytes *bytes)
{
    g_autoptr(VpElfFile) file = file_new("");
    gsize size = 0;
    const void *data = g_bytes_get_data(bytes, &size);
    /* A copy, since it may be written to, like the private mapping of a file. */
    file->memory = g_bytes_new(data, size);
    if (size > EI_NIDENT)
        file->elf = elf_memory((char *)g_bytes_get_data(file->memory, NULL), size);
    return read_headers(file) ? g_steal_pointer(&file) : NULL;
}

VpElfFile *vp_elf_file_ref(VpElfFile *file)
{
    return g_rc_box_acquire(file);
}

static void file_clear(gpointer data)
{
    VpElfFile *file = data;
    elf_end(file->elf);
    if (file->fd >= 0)
        close(file->fd);
    g_clear_pointer(&file->memory, g_bytes_unref);
    g_array_unref(file->segments);
    g_array_unref(file->code);
    g_free(file->build_id);
    g_free(file->path);
}

void vp_elf_file_unref(VpElfFile *file)
{
    g_rc_box_release_full(file, file_clear);
}

guint64 vp_elf_file_shift(const VpElfFile *file, const VpElfFile *code)
{
    if (file->text.size && file->text.size == code->text.size)
        return code->text.elf_vaddr - file->text.elf_vaddr;
    if (!file->segments->len || !code->segments->len)
        return 0;
    return g_array_index(code->segments, VpExtent, 0).elf_vaddr -
           g_array_index(file->segments, VpExtent, 0).elf_vaddr;
}

void vp_elf_file_move_text(VpElfFile *file, guint64 file_offset)
{
    guint64 distance = file_offset - file->text.file_offset;
    if (!file->text.size || !distance)
        return;
    for (guint i = 0; i < file->segments->len; i++)
        g_array_index(file->segments, VpExtent, i).file_offset += distance;
    file->text.file_offset = file_offset;
    file->has_code = FALSE;
}

guint32 vp_elf_file_crc(const VpElfFile *file)
{
    return (guint32)crc32_z(0, file->bytes, file->size);
}

const char *vp_elf_file_debuglink(const VpElfFile *file, guint32 *crc)
{
    struct vp_reader link = vp_elf_section_bytes(file->elf, ".gnu_debuglink");
    const char *name = vp_reader_cstr(&link);
    vp_reader_bytes(&link, 3 - strlen(name) % 4);
    *crc = vp_reader_u32(&link);
    return link.failed || !*name ? NULL : name;
}

const char *vp_elf_file_altlink(const VpElfFile *file, char **build_id)
{
    struct vp_reader link = vp_elf_section_bytes(file->elf, ".gnu_debugaltlink");
    const char *path = vp_reader_cstr(&link);
    if (!vp_reader_left(&link))
        return NULL;
    *build_id = vp_hex(link.at, vp_reader_left(&link));
    return path;
}

static const VpExtent *extent_at(const GArray *extents, guint64 elf_vaddr)
{
    for (guint i = 0; i < extents->len; i++) {
        const VpExtent *extent = &g_array_index(extents, VpExtent, i);
        if (elf_vaddr - extent->elf_vaddr < extent->size)
            return extent;
    }
    return NULL;
}

const VpExtent *vp_elf_file_code_at(const VpElfFile *file, guint64 elf_vaddr)
{
    return extent_at(file->code, elf_vaddr);
}

guint64 vp_elf_file_vaddr(const VpElfFile *file, guint64 file_offset)
{
    for (guint i = 0; i < file->segments->len; i++) {
        const VpExtent *segment = &g_array_index(file->segments, VpExtent, i);
        if (file_offset - segment->file_offset < segment->size)
            return file_offset - segment->file_offset + segment->elf_vaddr;
    }
    return file_offset;
}

guint64 vp_elf_file_offset(const VpElfFile *file, guint64 elf_vaddr)
{
    const VpExtent *segment = extent_at(file->segments, elf_vaddr);
    return segment ? elf_vaddr - segment->elf_vaddr + segment->file_offset : elf_vaddr;
}
