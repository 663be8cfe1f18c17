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
Edit fix_descriptor_indices;

/* combine_samplers.c */
Edit combine_samplers;

/* split_samplers.c */
Edit split_combined_samplers;

/* binding_conflicts.c */
Edit resolve_binding_conflicts;

/* split_interface.c */
Edit split_interface_variables;

/* struct_packing.c */
Edit pack_struct;

/* Whether this is an argument for that, as in "Lights:std430". */
bool is_struct_and_rule(const char *text);

/* memory_model.c */
Edit upgrade_memory_model;

/* robust_access.c */
Edit clamp_accesses;

/* precision.c */
Edit relax_floats;
Edit convert_relaxed_to_half;

/* amd_extensions.c */
Edit replace_amd_extensions;

/* locals.c */
ModuleEdit localize_privates;
ModuleEdit split_locals;

/* dead_lanes.c */
ModuleEdit remove_dead_lanes;

/* calls.c */
ModuleEdit wrap_kills;
ModuleEdit warn_of_calls;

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
