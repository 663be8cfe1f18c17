/* The edits that flags name, by the file that says what each does. */
#ifndef SPRY_EDIT_EDITS_H
#define SPRY_EDIT_EDITS_H

#include "edit/editor.h"

/* strip.c */
Edit strip_debug;
Edit strip_debug_but_reflection;
Edit strip_non_semantic;

/* renumber.c */
Edit compact_ids;
Edit canonicalize_ids;

/* duplicates.c */
Edit unify_constants;
Edit remove_duplicates;

/* capabilities.c */
Edit trim_capabilities;

/* declarations.c */
Edit flatten_decorations;
Edit switch_descriptor_set;
Edit modify_maximal_reconvergence;
Edit remove_dont_inline;
Edit mark_forward_references;

/* stages.c */
Edit spread_volatile_semantics;
Edit replace_invalid_opcodes;

/* interface.c */
Edit remove_unused_interface_variables;
ModuleEdit list_used_variables;

/* Says which unused variables and spec constants are written, by `drops` (Drop) and `options` (EditOption).
 */
void choose_interface(Module *module, uint32_t drops, uint32_t options);

/* descriptors.c */
Edit split_descriptors;
Edit split_descriptor_arrays;
Edit split_descriptor_structs;
Edit flatten_descriptor_arrays;
ModuleEdit flatten_arrays_of_resources;
Edit require_constant_indices;

/* combine_samplers.c */
Edit combine_samplers;

/* dead_members.c */
Edit remove_dead_members;

/* dead_components.c */
Edit remove_dead_vertex_components;
Edit remove_dead_input_components;
Edit remove_dead_output_components;

/* locations.c */
Edit report_live_inputs;
Edit remove_dead_output_stores;

/* merge_returns.c */
Edit merge_returns;

#endif
