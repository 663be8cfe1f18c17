/* Functions, calls, blocks, branches and phis. */
#include "validate/flow.h"

static Block *current_block(const Scan *scan) {
    return &LAST(scan->flow->blocks);
}

void note_distant_use(Scan *scan, const Id *id) {
    if (!(id->traits & ID_VALUE) || scan->opcode == OpPhi || !scan->routine)
        return;
    REQUIRE(id->block >= scan->entry_block, "an operand belongs to another function");
    const BlockUse use = {scan->instruction, scan->block - scan->entry_block, id->block - scan->entry_block};
    PUSH(scan->context, scan->flow->uses, use);
}

void bar_stages(Scan *scan, uint32_t stages, const char *vuid) {
    Routine *const routine = scan->routine;
    if (!routine || !(stages & ~routine->barred))
        return;
    routine->barred |= stages;
    PUSH(scan->context, routine->bars, (Bar){scan->instruction, vuid, stages});
}

/* ---- The end of a function ---- */

static uint32_t label_operand(Scan *scan, uint32_t index) {
    const Id *const id = id_operand(scan, index);
    REQUIRE(id->opcode == OpLabel && id->block >= scan->entry_block,
            "it must name blocks of its own function");
    return id->block - scan->entry_block;
}

static void add_edge(Scan *scan, uint32_t from, uint32_t index) {
    Flow *const flow = scan->flow;
    const uint32_t to = label_operand(scan, index);
    REQUIRE(to != 0, "nothing can branch to a function's first block");
    Block *const target = &flow->blocks.items[to];
    if (target->source_count && flow->edges.items[target->latest_source].from == from)
        return;
    PUSH(scan->context, flow->edges, (Edge){from, to, target->latest_source});
    target->latest_source = flow->edges.count - 1;
    target->source_count++;
}

/* Like `revisit`, for a merge instruction or a terminator. */
static void revisit_control(Scan *scan, const uint32_t *instruction) {
    scan->instruction = instruction;
    scan->opcode = encoded_opcode(instruction);
    scan->operands = instruction + 1;
    scan->count = encoded_size(instruction) - 1;
}

static void link_header(Scan *scan, uint32_t index) {
    Block *const blocks = scan->flow->blocks.items;
    revisit_control(scan, blocks[index].merge);
    const uint32_t merge = blocks[index].merge_block = label_operand(scan, 0);
    REQUIRE(blocks[merge].merge_of == NOWHERE, "its merge block is already another header's");
    blocks[merge].merge_of = index;
    if (scan->opcode != OpLoopMerge)
        return;
    const uint32_t target = blocks[index].continue_block = label_operand(scan, 1);
    REQUIRE(merge != index && merge != target, "its merge block cannot be its header or its continue target");
    if (blocks[target].continue_of == NOWHERE && target != index)
        blocks[target].continue_of = index;
}

static void link_block(Scan *scan, uint32_t index) {
    Flow *const flow = scan->flow;
    Block *const block = &flow->blocks.items[index];
    if (block->merge)
        link_header(scan, index);
    revisit_control(scan, block->terminator);
    block->first_edge = flow->edges.count;
    if (scan->opcode == OpBranch) {
        add_edge(scan, index, 0);
    } else if (scan->opcode == OpBranchConditional) {
        add_edge(scan, index, 1);
        add_edge(scan, index, 2);
    } else if (scan->opcode == OpSwitch) {
        const uint32_t step = case_size(scan, scan->instruction);
        for (uint32_t operand = 1; operand < scan->count; operand += step)
            add_edge(scan, index, operand);
    }
    block->edge_count = flow->edges.count - block->first_edge;
}

static bool is_available(const Flow *flow, uint32_t defining_block, uint32_t block) {
    return flow->blocks.items[block].trees[BY_BRANCHES].parent == NOWHERE ||
           dominates(flow, defining_block, block);
}

static void check_phi_edges(Scan *scan, const Block *block) {
    Flow *const flow = scan->flow;
    REQUIRE(scan->count == 2 * block->source_count, "its block has %u predecessors, not %u",
            block->source_count, scan->count / 2);
    const uint32_t mark = ++scan->mark;
    for (uint32_t edge = block->latest_source; edge != NOWHERE;
         edge = flow->edges.items[edge].previous_source)
        flow->blocks.items[flow->edges.items[edge].from].mark = mark;
    for (uint32_t index = 0; index < scan->count; index += 2) {
        const uint32_t source = label_operand(scan, index + 1);
        REQUIRE(flow->blocks.items[source].mark == mark, "it must name each predecessor of its block once");
        flow->blocks.items[source].mark = 0;
        Id *const value = id_operand(scan, index);
        inspect_operand(scan, value, ANY_ID & ~(ID_LOADED_HANDLE | ID_JOINED));
        REQUIRE(value->type == scan->type, "its values must have the type of its result");
        REQUIRE(!value->block || (value->block >= scan->entry_block &&
                                  is_available(flow, value->block - scan->entry_block, source)),
                "a value's definition does not dominate the block that it comes from");
    }
}

static void check_flow(Scan *scan) {
    Flow *const flow = scan->flow;
    for (uint32_t index = 0; index < flow->blocks.count; index++)
        link_block(scan, index);
    find_dominators(scan);
    for (uint32_t index = 0; index < flow->blocks.count; index++) {
        const uint32_t dominator = flow->blocks.items[index].trees[BY_BRANCHES].parent;
        scan->instruction = flow->blocks.items[index].label;
        REQUIRE(dominator <= index || dominator == NOWHERE, "a block must come after its dominators");
    }
    if (scan->is_shader)
        check_constructs(scan);
    for (uint32_t index = 0; index < flow->uses.count; index++) {
        const BlockUse use = flow->uses.items[index];
        scan->instruction = use.instruction;
        REQUIRE(is_available(flow, use.defining_block, use.block),
                "an operand's definition does not dominate its use");
    }
    for (uint32_t index = 0; index < flow->phis.count; index++) {
        revisit(scan, flow->phis.items[index].instruction);
        check_phi_edges(scan, &flow->blocks.items[flow->phis.items[index].block]);
    }
}

/* ---- Functions and blocks ---- */

static void start_function(Scan *scan) {
    const Type *const type = named_type(scan, 1);
    REQUIRE(type->opcode == OpTypeFunction && type->element == scan->type,
            "its function type must be an OpTypeFunction that returns its result type");
    if (!scan->flow)
        scan->flow = NEW(scan->context, Flow);
    Flow *const flow = scan->flow;
    flow->blocks.count = flow->edges.count = flow->uses.count = flow->phis.count = 0;
    Id *const id = scan->result;
    id->traits = ID_FUNCTION;
    id->type = &scan->no_type;
    scan->routine = id->routine = NEW(scan->context, Routine);
    *scan->routine = (Routine){.id = id, .type = type, .mark = ++scan->mark};
    scan->block = scan->entry_block = ++flow->numbered;
    scan->place = IN_PARAMETERS;
}

static void check_parameter(Scan *scan) {
    Routine *const routine = scan->routine;
    REQUIRE(routine->parameter_count < routine->type->length, "the function's type has no more parameters");
    REQUIRE(scan->type == routine->type->members[routine->parameter_count++].type,
            "it must have the type that the function's type gives it");
}

static void start_block(Scan *scan) {
    Flow *const flow = scan->flow;
    const bool is_first = scan->place == IN_PARAMETERS;
    scan->result->block = scan->block = is_first ? flow->numbered : ++flow->numbered;
    scan->place = is_first ? IN_VARIABLES : IN_PHIS;
    PUSH(scan->context, flow->blocks,
         (Block){.label = scan->instruction,
                 .latest_source = NOWHERE,
                 .merge_block = NOWHERE,
                 .continue_block = NOWHERE,
                 .merge_of = NOWHERE,
                 .continue_of = NOWHERE,
                 .rank = NOWHERE,
                 .trees = {{.parent = NOWHERE}, {.parent = NOWHERE}}});
}

static void end_function(Scan *scan) {
    const Routine *const routine = scan->routine;
    const bool has_body = scan->flow->blocks.count;
    REQUIRE(has_body || !scan->has_definition, "functions without a body must come before the others");
    scan->has_definition = has_body;
    scan->instruction = routine->id->instruction;
    REQUIRE(has_body != routine->id->notes->is_imported,
            "a function has a body unless it is imported, and only then");
    if (has_body)
        check_flow(scan);
    scan->routine = NULL;
    scan->block = scan->entry_block = 0;
    scan->place = BETWEEN_FUNCTIONS;
}

/* ---- Calls ---- */

static void check_pointer_argument(Scan *scan, const Id *argument) {
    const uint32_t storage = argument->type->storage;
    const bool may_vary =
        (storage == StorageClassStorageBuffer &&
         has_capability(scan, CapabilityVariablePointersStorageBuffer)) ||
        (storage == StorageClassWorkgroup && has_capability(scan, CapabilityVariablePointers));
    if (may_vary || storage == StorageClassUniformConstant)
        return;
    REQUIRE(storage == StorageClassFunction || storage == StorageClassPrivate ||
                storage == StorageClassWorkgroup || storage == StorageClassAtomicCounter ||
                storage == StorageClassTileImageEXT || storage == StorageClassShaderRecordBufferKHR,
            "a pointer to %s cannot be an argument here", enumerant_name(GROUP_STORAGE_CLASS, storage));
    REQUIRE(argument->opcode == OpVariable || argument->opcode == OpUntypedVariableKHR ||
                argument->opcode == OpFunctionParameter,
            "a pointer argument must be a variable or a parameter");
}

static void check_arguments(Scan *scan) {
    const Id *const callee = id_operand(scan, 0);
    REQUIRE(callee->opcode == OpFunction, "it must call an OpFunction");
    REQUIRE(!callee->routine->stages, "an entry point cannot be called");
    const Type *const type = callee->routine->type;
    REQUIRE(type->element == scan->type, "the result must have the type that the function returns");
    REQUIRE(type->length == scan->count - 1, "the function takes %u arguments", type->length);
    for (uint32_t index = 1; index < scan->count; index++) {
        const Type *const given = operand_type(scan, index);
        const Type *const wanted = type->members[index - 1].type;
        REQUIRE(given == wanted || (relaxes(scan, RELAX_BEFORE_LEGALIZATION) &&
                                    given->opcode == OpTypePointer && wanted->opcode == OpTypePointer &&
                                    match_logically(scan, given->element, wanted->element)),
                "argument %u must have the type of its parameter", index);
        if (scan->has_logical_pointers && fits(given, POINTER) && (given->holds & HOLDS_LOGICAL_POINTER))
            check_pointer_argument(scan, id_operand(scan, index));
    }
}

static void check_call(Scan *scan) {
    inspect_operands(scan, 1, scan->count, ID_FORWARD | ID_FUNCTION);
    check_variable_pointer(scan, scan->type);
    PUSH(scan->context, scan->routine->calls, (Use){scan->instruction, id_operand(scan, 0)});
    postpone(scan, check_arguments);
}

/* ---- Control ---- */

static void check_phi(Scan *scan) {
    const uint32_t opcode = scan->type->opcode;
    check_variable_pointer(scan, scan->type);
    if (opcode == OpTypeSampledImage ||
        (scan->is_shader && (opcode == OpTypeImage || opcode == OpTypeSampler)))
        REQUIRE(relaxes(scan, RELAX_BEFORE_LEGALIZATION) || has_capability(scan, CapabilityBindlessTextureNV),
                "there can be no phi of images or samplers");
    PUSH(scan->context, scan->flow->phis, (BlockUse){scan->instruction, scan->block - scan->entry_block, 0});
}

static void check_selection_merge(Scan *scan) {
    current_block(scan)->merge = scan->instruction;
    scan->place = AFTER_SELECTION_MERGE;
}

static void check_loop_merge(Scan *scan) {
    const uint32_t control = scan->operands[2];
    REQUIRE(!(control & LoopControlDontUnroll) ||
                !(control & (LoopControlUnroll | LoopControlPeelCount | LoopControlPartialCount)),
            "DontUnroll excludes Unroll, PeelCount and PartialCount");
    const uint32_t earlier =
        LoopControlDependencyLength | LoopControlMinIterations | LoopControlMaxIterations;
    REQUIRE(!(control & LoopControlIterationMultiple) || scan->operands[3 + count_ones(control & earlier)],
            "IterationMultiple cannot be 0");
    current_block(scan)->merge = scan->instruction;
    scan->place = AFTER_LOOP_MERGE;
}

void end_block(Scan *scan) {
    current_block(scan)->terminator = scan->instruction;
    scan->place = BETWEEN_BLOCKS;
}

static void check_conditional_branch(Scan *scan) {
    REQUIRE(scan->count == 3 || scan->count == 5, "it takes two weights or none");
    REQUIRE(scan->version < 6 || scan->operands[1] != scan->operands[2],
            "from SPIR-V 1.6 on, its targets must differ");
    end_block(scan);
}

static void check_switch(Scan *scan) {
    require_within(scan, LIMIT_SWITCH_BRANCHES, (scan->count - 2) / case_size(scan, scan->instruction));
    end_block(scan);
}

static void check_return(Scan *scan) {
    const Type *const type = scan->routine->type->element;
    REQUIRE(scan->count ? operand_type(scan, 0) == type : type->opcode == OpTypeVoid,
            "it must return a value of the function's result type, unless that is void");
    check_variable_pointer(scan, type);
    end_block(scan);
}

enum { LABELS = ID_LABEL | ID_FORWARD, EITHER_MERGE = AFTER_SELECTION_MERGE | AFTER_LOOP_MERGE };

// clang-format off
const Rule *function_rule(uint32_t opcode) {
    switch (opcode) {
    case OpFunction:          CHECKED_BY(start_function, .places = BETWEEN_FUNCTIONS, .accepts = ID_TYPE);
    case OpFunctionParameter: CHECKED_BY(check_parameter, .places = IN_PARAMETERS);
    case OpLabel:
        CHECKED_BY(start_block, .places = IN_PARAMETERS | BETWEEN_BLOCKS, .gives = ID_LABEL);
    case OpFunctionEnd:       CHECKED_BY(end_function, .places = IN_PARAMETERS | BETWEEN_BLOCKS);
    case OpFunctionCall:      CHECKED_BY(check_call, .accepts = ID_FUNCTION | ID_FORWARD);
    case OpNop:               TYPES(ANY);
    case OpPhi:               RULE((NOT_VOID), .check = check_phi, .places = IN_PHIS, .accepts = ANY_ID);
    case OpSelectionMerge:    CHECKED_BY(check_selection_merge, .accepts = LABELS);
    case OpLoopMerge:         CHECKED_BY(check_loop_merge, .accepts = LABELS);
    case OpBranch:            CHECKED_BY(end_block, .places = IN_BODY | AFTER_LOOP_MERGE, .accepts = LABELS);
    case OpBranchConditional:
        RULE((ANY, ONE_BOOLEAN), .check = check_conditional_branch, .places = IN_BODY | EITHER_MERGE,
             .accepts = LABELS);
    case OpSwitch:
        RULE((ANY, ONE_INTEGER), .check = check_switch, .places = IN_BODY | AFTER_SELECTION_MERGE,
             .accepts = LABELS);
    case OpReturn: case OpReturnValue:       RULE((ANY, NOT_VOID), .check = check_return);
    case OpUnreachable:                      CHECKED_BY(end_block, );
    case OpAbortKHR:                         CHECKED_BY(end_block, .accepts = ID_TYPE);
    case OpKill: case OpTerminateInvocation: CHECKED_BY(end_block, .barred = ALL_BUT(STAGE_FRAGMENT));
    default: return NULL;
    }
}
