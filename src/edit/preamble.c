#include "edit/preamble.h"

#include "edit/listing.h"

bool has_capability(const Module *module, uint32_t capability) {
    FOR_EACH_DECLARED (declaration, module, OpCapability)
        if (literal_at(declaration, 0) == capability)
            return true;
    return false;
}

Instruction *find_extension(const Module *module, const char *name) {
    FOR_EACH_DECLARED (extension, module, OpExtension) {
        char declared[128];
        string_at(extension, 0, declared, sizeof declared);
        if (strcmp(declared, name) == 0)
            return extension;
    }
    return NULL;
}

static uint32_t rank_of(uint32_t opcode) {
    return opcode == OpCapability ? 0 : opcode == OpExtension ? 1 : opcode == OpExtInstImport ? 2 : 3;
}

/* Adds a capability, an extension or an import, after the others of its kind. */
static Instruction *declare(Module *module, uint32_t opcode, const uint32_t *words, uint32_t count) {
    Instruction *const declaration = new_instruction(module, opcode, NULL, count);
    declaration->flags = FLAG_GLOBAL | FLAG_KEEP;
    for (uint32_t index = 0; index < count; index++)
        declaration->operands[index] = literal_operand(words[index]);
    Instructions *const preamble = &module->preamble;
    uint32_t place = preamble->count;
    PUSH(module->context, *preamble, NULL);
    for (; place && rank_of(preamble->items[place - 1]->opcode) > rank_of(opcode); place--)
        preamble->items[place] = preamble->items[place - 1];
    return preamble->items[place] = declaration;
}

static Instruction *declare_by_name(Module *module, uint32_t opcode, const char *name) {
    Words words = {0};
    pack_string(module->context, &words, name);
    return declare(module, opcode, words.items, words.count);
}

void require_capability(Module *module, uint32_t capability) {
    if (!has_capability(module, capability))
        declare(module, OpCapability, &capability, 1);
}

void require_extension(Module *module, const char *name) {
    if (!find_extension(module, name))
        declare_by_name(module, OpExtension, name);
}

Instruction *glsl_import(Module *module) {
    FOR_EACH_DECLARED (import, module, OpExtInstImport)
        if (import->set == SET_GLSL)
            return import;
    Instruction *const import = declare_by_name(module, OpExtInstImport, "GLSL.std.450");
    import->set = SET_GLSL;
    return import;
}

uint32_t stage_of(const Module *module) {
    uint32_t stage = NO_STAGE;
    FOR_EACH_DECLARED (entry_point, module, OpEntryPoint) {
        if (stage != NO_STAGE && stage != literal_at(entry_point, 0))
            return NO_STAGE;
        stage = literal_at(entry_point, 0);
    }
    return stage;
}
