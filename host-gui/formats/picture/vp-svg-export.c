#include "vp-flame-json.h"
#include "vp-markup.h"
#include "vp-svg-figure.h"

void vp_svg_export(const VpSelection *selection, const VpPictureOptions *options, VpWriter *writer)
{
    g_autoptr(VpFigure) figure = vp_figure_new(selection, options, VP_FLAME_JSON_MOST_FRAMES);
    GString *out = g_string_append(writer->text, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n");
    vp_svg_figure_begin(out, figure, " xmlns=\"http://www.w3.org/2000/svg\"");
    vp_markup_style(out, figure->options.dark, (const char *[]){"flame.css", NULL});
    vp_svg_figure_frames(out, figure);
    vp_flame_json_append(out, figure, VP_FLAME_JSON_MOST_FRAMES);
    g_string_append(out, "<script><![CDATA[\n");
    vp_markup_resource(out, "common.js");
    vp_markup_resource(out, "flame.js");
    g_string_append(out, "startFlameDocument();\n]]></script>\n</svg>\n");
}
