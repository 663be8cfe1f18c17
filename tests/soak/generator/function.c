/* Functions: their variables, calls and returns. */
#include "generator/generator.h"

enum { GLOBAL_COUNT = 3 };

/* The first global: what callees have observed, where they do not return it. */
static Variable *trace(Generator *generator) {
    return &generator->variables[0];
}

static bool is_entry_point(const Generator *generator) {
    return generator->function == generator->functions;
}

static const Type *some_type(Generator *generator) {
    return generator->palette[below(generator, PALETTE_SIZE)];
}

static Id result_type(Generator *generator, const Function *function) {
    Module *const module = &generator->module;
    return function->result ? type_id(module, function->result) : declare(module, OpTypeVoid, 0, NULL, 0);
}

/* ---- Calls and returns ---- */

/* A local variable that a call can take by pointer, and that none of its other arguments points to. */
static Variable *lendable_variable(Generator *generator, const Type *type, const Id *taken, uint32_t count) {
    for (uint32_t index = 0; index < generator->variable_count; index++) {
        Variable *const variable = &generator->variables[index];
        bool fits = variable->type == type && variable->id && variable->in_memory &&
                    variable->storage == StorageClassFunction && variable != generator->hash &&
                    is_writable(generator, variable);
        for (uint32_t other = 0; other < count; other++)
            fits &= taken[other] != variable->id;
        if (fits)
            return variable;
    }
    return NULL;
}

void call_statement(Generator *generator) {
    const uint32_t first = generator->function - generator->functions + 1;
    if (first == generator->function_count)
        return;
    Function *const callee =
        &generator->functions[first + below(generator, generator->function_count - first)];
    if (callee->needs_uniform_flow && (generator->flow.is_divergent || generator->flow.reads_shared))
        return;
    if (!callee->id)
        callee->id = new_id(&generator->module);
    Id operands[1 + MOST_PARAMETERS] = {callee->id};
    Id *const arguments = operands + 1;
    bool is_copy[MOST_PARAMETERS] = {false};
    for (uint32_t index = 0; index < callee->parameter_count; index++) {
        const Type *const type = callee->parameters[index].type;
        const bool is_pointer = callee->parameters[index].is_pointer;
        const uint64_t outer = enter_part(generator);
        const Variable *const lent =
            is_pointer && chance(generator, 60) ? lendable_variable(generator, type, arguments, index) : NULL;
        arguments[index] = lent ? lent->id : expression(generator, type, below(generator, 2));
        is_copy[index] = is_pointer && !lent;
        if (is_copy[index]) {
            const Id copy = new_local(generator, type);
            EMIT_EFFECT(generator, OpStore, copy, arguments[index]);
            arguments[index] = copy;
        }
        generator->random = outer;
    }
    const Id result = emit_with_type_id(generator, OpFunctionCall, result_type(generator, callee), operands,
                                        1 + callee->parameter_count);
    for (uint32_t index = 0; index < callee->parameter_count; index++) {
        const Type *const type = callee->parameters[index].type;
        const uint64_t outer = enter_part(generator);
        if (is_copy[index] && keeps_part(generator))
            deliver(generator, type, EMIT(generator, OpLoad, type, arguments[index]));
        generator->random = outer;
    }
    if (callee->result && keeps_part(generator))
        deliver(generator, callee->result, result);
}

void call_in_block(Generator *generator, uint32_t percent) {
    const bool was_straight = generator->flow.is_straight;
    const uint64_t outer = enter_part(generator);
    generator->flow.is_straight = true;
    if (chance(generator, percent) && keeps_part(generator))
        call_statement(generator);
    generator->flow.is_straight = was_straight;
    generator->random = outer;
}

void emit_return(Generator *generator) {
    const Type *const type = generator->function->result;
    const Place hash = whole(generator->hash), shared_hash = whole(trace(generator));
    const bool keeps_hash = keeps_part(generator);
    Id result = 0;
    if (type == generator->word) {
        result = read_place(generator, &hash);
    } else if (keeps_hash && (is_entry_point(generator) || shared_hash.variable->id)) {
        if (shared_hash.variable->id)
            observe(generator, generator->word, read_place(generator, &shared_hash));
        if (is_entry_point(generator))
            write_output(generator, OWN_WORDS - 1, read_place(generator, &hash));
        else
            write_place(generator, &shared_hash, read_place(generator, &hash));
    }
    if (type)
        EMIT_EFFECT(generator, OpReturnValue, result ? result : expression(generator, type, 1));
    else
        append_instruction(&generator->code, OpReturn, NULL, 0);
    generator->block = 0;
}

/* ---- Definitions ---- */

static void add_globals(Generator *generator) {
    Module *const module = &generator->module;
    const uint32_t count = generator->function_count > 1 ? 1 + below(generator, GLOBAL_COUNT) : 1;
    for (uint32_t index = 0; index < count; index++) {
        const uint64_t outer = enter_part(generator);
        const Type *const type = index ? some_type(generator) : generator->word;
        Variable *const variable = &generator->variables[generator->variable_count++];
        *variable = (Variable){type, 0, StorageClassPrivate, .in_memory = true};
        if (keeps_part(generator)) {
            const Id initializer = some_constant(generator, type);
            variable->id = declare_variable(module, StorageClassPrivate, type_id(module, type), initializer);
        }
        generator->random = outer;
    }
}

static void add_locals(Generator *generator) {
    const uint32_t usual = is_entry_point(generator) ? 3 + below(generator, 4) : 1 + below(generator, 2);
    const uint32_t count = usual + (has(generator, FEATURE_LARGE) ? below(generator, 7) : 0);
    const Type *type = generator->word;
    for (uint32_t index = 0; index < count; index++) {
        const uint64_t outer = enter_part(generator);
        const bool is_uniform = chance(generator, generator->uniform_percent / 2);
        if (index && chance(generator, 70))
            type = some_type(generator);
        Id value = 0;
        generator->flow.wants_uniform = is_uniform;
        const uint64_t own = enter_part(generator);
        if (keeps_part(generator))
            value = type->kind <= VECTOR && chance(generator, 70) ? read_resource(generator, type)
                                                                  : expression(generator, type, 0);
        generator->random = own;
        generator->flow.wants_uniform = false;
        add_variable(generator, type, value)->is_uniform = is_uniform;
        generator->random = outer;
    }
}

static void observe_variables(Generator *generator, uint32_t first) {
    for (uint32_t index = first; index < generator->variable_count; index++) {
        const Place place = whole(&generator->variables[index]);
        const uint64_t outer = enter_part(generator);
        if (place.variable->id && place.variable != generator->hash && chance(generator, 90) &&
            keeps_part(generator))
            observe(generator, place.type, read_place(generator, &place));
        generator->random = outer;
    }
}

static void write_header(Generator *generator) {
    Module *const module = &generator->module;
    const Function *const function = generator->function;
    Id types[1 + MOST_PARAMETERS] = {result_type(generator, function)};
    for (uint32_t index = 0; index < function->parameter_count; index++) {
        const Id type = type_id(module, function->parameters[index].type);
        types[1 + index] =
            function->parameters[index].is_pointer ? pointer_id(module, StorageClassFunction, type) : type;
    }
    const Id signature = declare(module, OpTypeFunction, 0, types, 1 + function->parameter_count);
    const bool stays = !is_entry_point(generator) && chance(generator, 30) && keeps_part(generator);
    append_instruction(&module->functions, OpFunction,
                       WORDS(types[0], function->id, stays ? FunctionControlDontInline : 0, signature));
    for (uint32_t index = 0; index < function->parameter_count; index++) {
        const Id id = new_id(module);
        append_instruction(&module->functions, OpFunctionParameter, WORDS(types[1 + index], id));
        generator->variables[generator->variable_count++] =
            (Variable){function->parameters[index].type, id, StorageClassFunction,
                       .in_memory = function->parameters[index].is_pointer};
    }
    generator->block = new_id(module);
    append_instruction(&module->functions, OpLabel, WORDS(generator->block));
}

static void write_function(Generator *generator, Function *function, uint32_t size) {
    const uint32_t global_count = generator->variable_count;
    generator->function = function;
    generator->random = function->seed;
    generator->locals.count = generator->code.count = 0;
    /* A callee may be called from a loop, so it nests its own less deeply. Only returns write the trace. */
    generator->flow = (Flow){.is_divergent = !function->needs_uniform_flow,
                             .may_return = true,
                             .loop_depth = is_entry_point(generator) ? 0 : 2,
                             .locked = 1};
    const uint64_t outer = enter_part(generator);
    write_header(generator);
    generator->random = outer;
    generator->hash = add_variable(generator, generator->word, word_constant(generator, 0));
    add_locals(generator);

    /* Invocations may return one by one only after the last barrier. */
    const uint32_t uniform_size = below(generator, size + 1);
    statements(generator, uniform_size);
    generator->flow.is_divergent |= is_entry_point(generator) && chance(generator, 60);
    statements(generator, size - uniform_size);
    if (generator->block) {
        observe_variables(generator,
                          is_entry_point(generator) ? 1 : global_count + function->parameter_count);
        emit_return(generator);
    }

    Words *const functions = &generator->module.functions;
    append(functions, generator->locals.items, generator->locals.count);
    append(functions, generator->code.items, generator->code.count);
    append_instruction(functions, OpFunctionEnd, NULL, 0);
    generator->variable_count = global_count;
}

static void choose_signature(Generator *generator, Function *function) {
    function->needs_uniform_flow = chance(generator, 20);
    function->result = chance(generator, 20)   ? NULL
                       : chance(generator, 35) ? generator->word
                                               : some_type(generator);
    function->parameter_count = below(generator, MOST_PARAMETERS + 1);
    for (uint32_t index = 0; index < function->parameter_count; index++) {
        function->parameters[index].type = some_type(generator);
        function->parameters[index].is_pointer = chance(generator, 45);
    }
}

void write_functions(Generator *generator, uint32_t size) {
    Function *const functions = generator->functions;
    generator->function_count = has(generator, FEATURE_CALLS) ? 2 + below(generator, MOST_FUNCTIONS - 1) : 1;
    functions[0] = (Function){new_id(&generator->module), .needs_uniform_flow = true};
    for (uint32_t index = 0; index < generator->function_count; index++) {
        functions[index].seed = draw(generator);
        if (index)
            choose_signature(generator, &functions[index]);
    }
    add_globals(generator);
    for (uint32_t index = 0; index < generator->function_count; index++)
        if (functions[index].id)
            write_function(generator, &functions[index], index ? 1 + size / 4 : size);
}
