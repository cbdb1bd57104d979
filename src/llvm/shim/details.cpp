// The fields that only a writer needs. Declared in ir/details.rs, with the same structs.

#include <llvm/Config/llvm-config.h>

#if LLVM_VERSION_MAJOR == 14

#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>

using namespace llvm;

namespace {

struct Symbol {
  uint64_t linkage, visibility, storage, alignment, threadLocal, comdatKind;
  bool unnamedAddress, externallyInitialized, hasExtras;
};

struct Access {
  uint64_t alignment, ordering, failureOrdering, scope, operation;
  bool isVolatile, weak, inAlloca;
};

struct Call {
  const void *attributes;
  uint64_t convention, tail;
  bool hasBundles;
};

struct DebugNumbers {
  uint64_t tag, line, column, size, align, offset, flags, encoding, language, scopeLine, virtuality, virtualIndex,
      isLocal, isDefinition, isOptimized, runtimeVersion, emissionKind, dwoId, argument, discriminator, value;
};

const char *view(StringRef text, size_t *length) {
  *length = text.size();
  return text.data();
}

template <typename Memory> void describe(Memory *memory, Access *out) {
  out->alignment = memory->getAlign().value();
  out->scope = memory->getSyncScopeID();
  out->isVolatile = memory->isVolatile();
}

void describe(DIType *type, DebugNumbers *out) {
  out->line = type->getLine();
  out->size = type->getSizeInBits();
  out->align = type->getAlignInBits();
  out->offset = type->getOffsetInBits();
  out->flags = type->getFlags();
  if (auto *basic = dyn_cast<DIBasicType>(type)) out->encoding = basic->getEncoding();
  if (auto *composite = dyn_cast<DICompositeType>(type)) out->language = composite->getRuntimeLang();
}

void describe(DISubprogram *subprogram, DebugNumbers *out) {
  out->line = subprogram->getLine();
  out->scopeLine = subprogram->getScopeLine();
  out->virtuality = subprogram->getVirtuality();
  out->virtualIndex = subprogram->getVirtualIndex();
  out->flags = subprogram->getFlags();
  out->isLocal = subprogram->isLocalToUnit();
  out->isDefinition = subprogram->isDefinition();
  out->isOptimized = subprogram->isOptimized();
}

void describe(DICompileUnit *unit, DebugNumbers *out) {
  out->language = unit->getSourceLanguage();
  out->isOptimized = unit->isOptimized();
  out->runtimeVersion = unit->getRuntimeVersion();
  out->emissionKind = unit->getEmissionKind();
  out->dwoId = unit->getDWOId();
}

void describe(DIVariable *variable, DebugNumbers *out) {
  out->line = variable->getLine();
  if (auto *local = dyn_cast<DILocalVariable>(variable)) {
    out->argument = local->getArg();
    out->flags = local->getFlags();
  } else {
    out->isLocal = cast<DIGlobalVariable>(variable)->isLocalToUnit();
    out->isDefinition = cast<DIGlobalVariable>(variable)->isDefinition();
  }
}

} // namespace

extern "C" {

uint64_t shadefold_array_length(LLVMTypeRef type) {
  return unwrap(type)->isArrayTy() ? unwrap(type)->getArrayNumElements() : 0;
}

void shadefold_symbol(LLVMValueRef handle, Symbol *out) {
  auto *symbol = unwrap<GlobalObject>(handle);
  out->linkage = symbol->getLinkage();
  out->visibility = symbol->getVisibility();
  out->storage = symbol->getDLLStorageClass();
  out->alignment = symbol->getAlignment();
  out->threadLocal = symbol->getThreadLocalMode();
  out->comdatKind = symbol->hasComdat() ? symbol->getComdat()->getSelectionKind() + 1 : 0;
  out->unnamedAddress = symbol->hasGlobalUnnamedAddr();
  if (auto *variable = dyn_cast<GlobalVariable>(symbol))
    out->externallyInitialized = variable->isExternallyInitialized();
  if (auto *function = dyn_cast<Function>(symbol))
    out->hasExtras = function->hasGC() || function->getNumOperands() || function->getAddressSpace();
}

const char *shadefold_comdat_name(LLVMValueRef symbol, size_t *length) {
  const Comdat *comdat = unwrap<GlobalObject>(symbol)->getComdat();
  return comdat ? view(comdat->getName(), length) : nullptr;
}

void shadefold_access(LLVMValueRef handle, Access *out) {
  Value *value = unwrap(handle);
  if (auto *alloca = dyn_cast<AllocaInst>(value)) {
    out->alignment = alloca->getAlign().value();
    out->inAlloca = alloca->isUsedWithInAlloca();
  } else if (auto *load = dyn_cast<LoadInst>(value)) {
    describe(load, out);
    out->ordering = uint64_t(load->getOrdering());
  } else if (auto *store = dyn_cast<StoreInst>(value)) {
    describe(store, out);
    out->ordering = uint64_t(store->getOrdering());
  } else if (auto *update = dyn_cast<AtomicRMWInst>(value)) {
    describe(update, out);
    out->ordering = uint64_t(update->getOrdering());
    out->operation = update->getOperation();
  } else if (auto *exchange = dyn_cast<AtomicCmpXchgInst>(value)) {
    describe(exchange, out);
    out->ordering = uint64_t(exchange->getSuccessOrdering());
    out->failureOrdering = uint64_t(exchange->getFailureOrdering());
    out->weak = exchange->isWeak();
  } else if (auto *fence = dyn_cast<FenceInst>(value)) {
    out->ordering = uint64_t(fence->getOrdering());
    out->scope = fence->getSyncScopeID();
  }
}

// Of a call or a function.
void shadefold_call_details(LLVMValueRef handle, Call *out) {
  if (auto *call = dyn_cast<CallInst>(unwrap(handle))) {
    *out = {call->getAttributes().getRawPointer(), call->getCallingConv(), call->getTailCallKind(),
            call->hasOperandBundles()};
  } else {
    auto *function = unwrap<Function>(handle);
    *out = {function->getAttributes().getRawPointer(), function->getCallingConv(), 0, false};
  }
}

const char *shadefold_attribute_name(LLVMAttributeRef attribute, size_t *length) {
  return view(Attribute::getNameFromAttrKind(unwrap(attribute).getKindAsEnum()), length);
}

// Gives the name of the node's class, such as "DILocation", or null for other metadata.
const char *shadefold_debug_numbers(LLVMMetadataRef handle, DebugNumbers *out) {
  Metadata *node = unwrap(handle);
  if (auto *tagged = dyn_cast<DINode>(node)) out->tag = tagged->getTag();
  if (auto *type = dyn_cast<DIType>(node)) describe(type, out);
  if (auto *subprogram = dyn_cast<DISubprogram>(node)) describe(subprogram, out);
  if (auto *unit = dyn_cast<DICompileUnit>(node)) describe(unit, out);
  if (auto *variable = dyn_cast<DIVariable>(node)) describe(variable, out);
  if (auto *location = dyn_cast<DILocation>(node)) out->line = location->getLine(), out->column = location->getColumn();
  if (auto *block = dyn_cast<DILexicalBlock>(node)) out->line = block->getLine(), out->column = block->getColumn();
  if (auto *block = dyn_cast<DILexicalBlockFile>(node)) out->discriminator = block->getDiscriminator();
  if (auto *import = dyn_cast<DIImportedEntity>(node)) out->line = import->getLine();
  if (auto *enumerator = dyn_cast<DIEnumerator>(node)) {
    const APInt &value = enumerator->getValue();
    out->value = (enumerator->isUnsigned() ? value.zextOrTrunc(64) : value.sextOrTrunc(64)).getZExtValue();
  }
  switch (node->getMetadataID()) {
#define HANDLE_SPECIALIZED_MDNODE_LEAF(CLASS) \
  case Metadata::CLASS##Kind: return #CLASS;
#include <llvm/IR/Metadata.def>
  default: return nullptr;
  }
}

const uint64_t *shadefold_expression(LLVMMetadataRef handle, size_t *length) {
  auto *expression = dyn_cast<DIExpression>(unwrap(handle));
  *length = expression ? expression->getNumElements() : 0;
  return expression ? expression->elements_begin() : nullptr;
}

// Unlike the C API's setter, this keeps the other attachments of that kind.
void shadefold_add_debug_attachment(LLVMValueRef symbol, LLVMMetadataRef node) {
  if (auto *attached = dyn_cast<MDNode>(unwrap(node)))
    unwrap<GlobalObject>(symbol)->addMetadata(LLVMContext::MD_dbg, *attached);
}

} // extern "C"

#endif
