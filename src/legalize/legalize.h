/* The edits that turn what HLSL's front ends write into what Vulkan takes, by the file that says what each
 * does. */
#ifndef SPRY_LEGALIZE_LEGALIZE_H
#define SPRY_LEGALIZE_LEGALIZE_H

#include "edit/editor.h"

/* call_arguments.c */
Edit fix_call_arguments;
ModuleEdit pass_locals;

/* storage_classes.c */
Edit fix_storage_classes;

/* The same, but it may leave an IMAGE_CAST for legalization. Says whether it had to add anything. */
bool repair_types(Editor *editor);

/* hlsl.c */
Edit legalize_hlsl;
Edit legalize_if_needed;

/* interpolation.c */
Edit fix_interpolation;

/* Lets the reader pass each InterpolateAt of a value, and with `traces_copies` turns one of a local into
 * that. Then either the first of these undoes it, or the second finds the inputs. Says whether there was any.
 */
bool hide_interpolation(Editor *editor, bool traces_copies);
Edit expose_interpolation;
ModuleEdit restore_interpolation;

/* interlock.c */
Edit place_interlocks;
ModuleEdit widen_interlocks;

#endif
