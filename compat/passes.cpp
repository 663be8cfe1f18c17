/* Every function of optimizer.hpp that creates a pass. None may be missing: a program would then take it from
 * SPIRV-Tools, whose tokens are not ours. */
#include "pass.hpp"

namespace spvtools {

using Token = Optimizer::PassToken;

#define PASS(name, flag)         \
    Token Create##name##Pass() { \
        return token_of({flag}); \
    }

PASS(AmdExtToKhr, "--amd-ext-to-khr")
PASS(BlockMerge, "--merge-blocks")
PASS(CCP, "--ccp")
PASS(CFGCleanup, "--cfg-cleanup")
PASS(CanonicalizeIds, "--canonicalize-ids")
PASS(CodeSinking, "--code-sink")
PASS(CombineAccessChains, "--combine-access-chains")
PASS(CompactIds, "--compact-ids")
PASS(ConvertRelaxedToHalf, "--convert-relaxed-to-half")
PASS(CopyPropagateArrays, "--copy-propagate-arrays")
PASS(DeadBranchElim, "--eliminate-dead-branches")
PASS(DeadInsertElim, "--eliminate-dead-inserts")
PASS(DeadVariableElimination, "--eliminate-dead-variables")
PASS(DescriptorArrayScalarReplacement, "--descriptor-array-scalar-replacement")
PASS(DescriptorCompositeScalarReplacement, "--descriptor-composite-scalar-replacement")
PASS(DescriptorScalarReplacement, "--descriptor-scalar-replacement")
PASS(EliminateDeadConstant, "--eliminate-dead-const")
PASS(EliminateDeadFunctions, "--eliminate-dead-functions")
PASS(EliminateDeadInputComponents, "--eliminate-dead-input-members")
PASS(EliminateDeadInputComponentsSafe, "--eliminate-dead-input-components")
PASS(EliminateDeadMembers, "--eliminate-dead-members")
PASS(EliminateDeadOutputComponents, "--eliminate-dead-output-members")
PASS(FixFuncCallArguments, "--fix-func-call-param")
PASS(FixStorageClass, "--fix-storage-class")
PASS(FlattenDecoration, "--flatten-decorations")
PASS(FoldSpecConstantOpAndComposite, "--fold-spec-const-op-composite")
PASS(FreezeSpecConstantValue, "--freeze-spec-const")
PASS(GraphicsRobustAccess, "--graphics-robust-access")
PASS(IfConversion, "--if-conversion")
PASS(InlineExhaustive, "--inline-entry-points-exhaustive")
PASS(InlineOpaque, "--inline-entry-points-opaque")
PASS(InsertExtractElim, "--eliminate-insert-extract")
PASS(InterfaceVariableScalarReplacement, "--interface-variable-scalar-replacement")
PASS(InterpolateFixup, "--interpolate-fixup")
PASS(InvocationInterlockPlacement, "--dedupe-interlock-invocation")
PASS(LegalizeMultidimArray, "--legalize-multidim-array")
PASS(LocalAccessChainConvert, "--convert-local-access-chains")
PASS(LocalMultiStoreElim, "--eliminate-local-multi-store")
PASS(LocalRedundancyElimination, "--local-redundancy-elimination")
PASS(LocalSingleBlockLoadStoreElim, "--eliminate-local-single-block")
PASS(LocalSingleStoreElim, "--eliminate-local-single-store")
PASS(LoopInvariantCodeMotion, "--loop-invariant-code-motion")
PASS(LoopPeeling, "--loop-peeling")
PASS(LoopUnswitch, "--loop-unswitch")
PASS(MergeReturn, "--merge-return")
PASS(Null, "--null")
PASS(OpExtInstWithForwardReferenceFixup, "--fix-opextinst-opcodes")
PASS(PrivateToLocal, "--private-to-local")
PASS(PropagateLineInfo, "--null")
PASS(RedundancyElimination, "--redundancy-elimination")
PASS(RedundantLineInfoElim, "--null")
PASS(RelaxFloatOps, "--relax-float-ops")
PASS(RemoveDontInline, "--remove-dont-inline")
PASS(RemoveDuplicates, "--remove-duplicates")
PASS(RemoveUnusedInterfaceVariables, "--remove-unused-interface-variables")
PASS(ReplaceDescArrayAccessUsingVarIndex, "--replace-desc-array-access-using-var-index")
PASS(ReplaceInvalidOpcode, "--replace-invalid-opcode")
PASS(ResolveBindingConflicts, "--resolve-binding-conflicts")
PASS(SSARewrite, "--ssa-rewrite")
PASS(Simplification, "--simplify-instructions")
PASS(SplitCombinedImageSampler, "--split-combined-image-sampler")
PASS(SpreadVolatileSemantics, "--spread-volatile-semantics")
PASS(StrengthReduction, "--strength-reduction")
PASS(StripDebugInfo, "--strip-debug")
PASS(StripNonSemanticInfo, "--strip-nonsemantic")
PASS(StripReflectInfo, "--strip-reflect")
PASS(TrimCapabilities, "--trim-capabilities")
PASS(UnifyConstant, "--unify-const")
PASS(UpgradeMemoryModel, "--upgrade-memory-model")
PASS(VectorDCE, "--vector-dce")
PASS(Workaround1209, "--workaround-1209")
PASS(WrapOpKill, "--wrap-opkill")

Token CreateAggressiveDCEPass() {
    return CreateAggressiveDCEPass(false, false);
}

Token CreateAggressiveDCEPass(bool preserve_interface) {
    return CreateAggressiveDCEPass(preserve_interface, false);
}

Token CreateAggressiveDCEPass(bool preserve_interface, bool remove_outputs) {
    return token_of({remove_outputs ? "--eliminate-dead-outputs" : "--eliminate-dead-code-aggressive",
                     preserve_interface});
}

Token CreateAnalyzeLiveInputPass(std::unordered_set<uint32_t> *live_locs,
                                 std::unordered_set<uint32_t> *live_builtins) {
    return token_of({"--analyze-live-input", false, live_locs, live_builtins});
}

/* The public headers only declare this, and its users define it likewise. */
struct opt::DescriptorSetAndBinding {
    uint32_t descriptor_set;
    uint32_t binding;
};

Token CreateConvertToSampledImagePass(
    const std::vector<opt::DescriptorSetAndBinding> &descriptor_set_binding_pairs) {
    std::string flag = "--convert-to-sampled-image= ";
    for (const opt::DescriptorSetAndBinding &each : descriptor_set_binding_pairs)
        flag += std::to_string(each.descriptor_set) + ":" + std::to_string(each.binding) + " ";
    return token_of({flag});
}

Token CreateEliminateDeadOutputStoresPass(std::unordered_set<uint32_t> *live_locs,
                                          std::unordered_set<uint32_t> *live_builtins) {
    return token_of({"--eliminate-dead-output-stores", false, live_locs, live_builtins});
}

Token CreateLoopFissionPass(size_t) {
    return token_of({"--loop-fission=1"});
}

Token CreateLoopFusionPass(size_t) {
    return token_of({"--loop-fusion=1"});
}

Token CreateLoopUnrollPass(bool fully_unroll, int factor) {
    return token_of({fully_unroll ? "--loop-unroll"
                                  : "--loop-unroll-partial=" + std::to_string(factor > 0 ? factor : 1)});
}

Token CreateModifyMaximalReconvergencePass(bool add) {
    return token_of({std::string("--modify-maximal-reconvergence=") + (add ? "add" : "remove")});
}

Token CreateReduceLoadSizePass(double) {
    return token_of({"--reduce-load-size"});
}

Token CreateScalarReplacementPass(uint32_t) {
    return token_of({"--scalar-replacement"});
}

Token CreateSetSpecConstantDefaultValuePass(const std::unordered_map<uint32_t, std::string> &id_value_map) {
    std::string flag = "--set-spec-const-default-value= ";
    for (const auto &[id, value] : id_value_map)
        flag += std::to_string(id) + ":" + value + " ";
    return token_of({flag});
}

Token CreateSetSpecConstantDefaultValuePass(
    const std::unordered_map<uint32_t, std::vector<uint32_t>> &id_value_map) {
    std::string flag = "--set-spec-const-default-bits= ";
    for (const auto &[id, words] : id_value_map) {
        const uint64_t high = words.size() > 1 ? words[1] : 0;
        flag += std::to_string(id) + ":" + std::to_string(high << 32 | (words.empty() ? 0 : words[0])) + " ";
    }
    return token_of({flag});
}

Token CreateStructPackingPass(const char *structToPack, const char *packingRule) {
    return token_of({std::string("--struct-packing=") + (structToPack ? structToPack : "") + ":" +
                     (packingRule ? packingRule : "")});
}

Token CreateSwitchDescriptorSetPass(uint32_t ds_from, uint32_t ds_to) {
    return token_of({"--switch-descriptorset=" + std::to_string(ds_from) + ":" + std::to_string(ds_to)});
}

} // namespace spvtools
