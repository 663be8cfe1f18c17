/* spirv-val and spirv-dis, through the library of SPIRV-Tools. */
#include "judges.h"

#include <stdio.h>
#include <string.h>

#ifdef HAVE_SPIRV_TOOLS
#include <spirv-tools/libspirv.h>

const bool HAS_SPIRV_TOOLS = true;

static spv_context context(void) {
    static spv_context made;
    if (!made)
        made = spvContextCreate(SPV_ENV_VULKAN_1_3);
    return made;
}

bool validate(Binary binary, char message[MESSAGE_SIZE]) {
    spv_diagnostic diagnostic = NULL;
    const bool is_valid =
        spvValidateBinary(context(), binary.words, binary.count, &diagnostic) == SPV_SUCCESS;
    if (!is_valid)
        snprintf(message, MESSAGE_SIZE, "%s", diagnostic ? diagnostic->error : "invalid");
    spvDiagnosticDestroy(diagnostic);
    return is_valid;
}

char *disassemble(Binary binary) {
    const uint32_t options = SPV_BINARY_TO_TEXT_OPTION_INDENT | SPV_BINARY_TO_TEXT_OPTION_FRIENDLY_NAMES;
    spv_text text = NULL;
    if (spvBinaryToText(context(), binary.words, binary.count, options, &text, NULL) != SPV_SUCCESS)
        return NULL;
    char *const copy = strndup(text->str, text->length);
    spvTextDestroy(text);
    return copy;
}

#else

const bool HAS_SPIRV_TOOLS = false;

bool validate(Binary binary, char message[MESSAGE_SIZE]) {
    (void)binary;
    snprintf(message, MESSAGE_SIZE, "built without SPIRV-Tools");
    return false;
}

char *disassemble(Binary binary) {
    (void)binary;
    return NULL;
}

#endif
