#include "vp-import.h"

#include "vp-vprof-file.h"

#include <fcntl.h>
#include <gio/gunixinputstream.h>
#include <sys/stat.h>

GBytes *vp_import_load(const char *path, GCancellable *cancellable, GError **error)
{
    int fd = g_str_equal(path, "-") ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0) {
        g_set_error_literal(error, G_IO_ERROR, g_io_error_from_errno(errno), g_strerror(errno));
        return NULL;
    }
    g_autoptr(GInputStream) input = g_unix_input_stream_new(fd, TRUE);
    struct stat status;
    if (fstat(fd, &status) == 0 && S_ISREG(status.st_mode) && status.st_size > 0) {
        g_autoptr(GMappedFile) file = g_mapped_file_new_from_fd(fd, FALSE, error);
        return file ? g_mapped_file_get_bytes(file) : NULL;
    }
    g_autoptr(GOutputStream) memory = g_memory_output_stream_new_resizable();
    if (g_output_stream_splice(memory, input, G_OUTPUT_STREAM_SPLICE_CLOSE_TARGET, cancellable,
                               error) < 0)
        return NULL;
    return g_memory_output_stream_steal_as_bytes(G_MEMORY_OUTPUT_STREAM(memory));
}

VpProfile *vp_import(GBytes *content, const VpImportOptions *options, GCancellable *cancellable,
                     GError **error)
{
    if (!vp_vprof_recognise(content)) {
        g_set_error_literal(error, G_IO_ERROR, G_IO_ERROR_INVALID_DATA,
                            "not a profile in a known format");
        return NULL;
    }
    g_autoptr(VpVprofReader) reader = vp_vprof_reader_new(options->finder, cancellable);
    VpResolver *resolver = vp_vprof_reader_resolver(reader);
    if (options->kallsyms)
        vp_resolver_add_kallsyms(resolver, g_bytes_get_data(options->kallsyms, NULL),
                                 g_bytes_get_size(options->kallsyms));
    if (!vp_vprof_read(reader, content, options->progress, options->data, cancellable, error))
        return NULL;
    return vp_resolver_finish(resolver, error);
}
