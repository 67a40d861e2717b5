/* Signals as the window uses them: notices without a result, which go by the names that their
 * type's header lists. */
#pragma once

#include <glib-object.h>

/* In a class_init. After the name come the number of arguments and their types. */
#define vp_signal_new(class, name, ...)                                                            \
    g_signal_new(name, G_TYPE_FROM_CLASS(class), G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL,           \
                 G_TYPE_NONE, __VA_ARGS__)

/* Calls handler(self, arguments…) for as long as the object `self` lives. */
#define vp_connect(source, signal, handler, self)                                                  \
    g_signal_connect_object(source, signal, G_CALLBACK(handler), self, G_CONNECT_SWAPPED)
