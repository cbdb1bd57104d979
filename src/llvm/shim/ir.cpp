// What LLVM's C API lacks for reading, making and moving instructions. Declared in ir/shim.rs.

#include <llvm/Config/llvm-config.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/DIBuilder.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Operator.h>

using namespace llvm;

namespace {

// The bits of `Flags` in ir/flags.rs.
enum : uint32_t {
  NoUnsignedWrap = 1 << 0,
  NoSignedWrap = 1 << 1,
  Exact = 1 << 2,
  InBounds = 1 << 3,
  Disjoint = 1 << 4,
  NonNegative = 1 << 5,
  SameSign = 1 << 6,
  Reassociate = 1 << 8,
  NoNaNs = 1 << 9,
  NoInfinities = 1 << 10,
  NoSignedZeros = 1 << 11,
  Reciprocal = 1 << 12,
  Contract = 1 << 13,
  Approximate = 1 << 14,
};

uint32_t bit(bool set, uint32_t flag) { return set ? flag : 0; }

bool mayWrap(const Value *value) {
#if LLVM_VERSION_MAJOR >= 22
  if (isa<TruncInst>(value)) return true;
#endif
  return isa<OverflowingBinaryOperator>(value);
}

uint32_t fastMathBits(FastMathFlags flags) {
  return bit(flags.allowReassoc(), Reassociate) | bit(flags.noNaNs(), NoNaNs) | bit(flags.noInfs(), NoInfinities) |
         bit(flags.noSignedZeros(), NoSignedZeros) | bit(flags.allowReciprocal(), Reciprocal) |
         bit(flags.allowContract(), Contract) | bit(flags.approxFunc(), Approximate);
}

FastMathFlags fastMathFlags(uint32_t bits) {
  FastMathFlags flags;
  flags.setAllowReassoc(bits & Reassociate);
  flags.setNoNaNs(bits & NoNaNs);
  flags.setNoInfs(bits & NoInfinities);
  flags.setNoSignedZeros(bits & NoSignedZeros);
  flags.setAllowReciprocal(bits & Reciprocal);
  flags.setAllowContract(bits & Contract);
  flags.setApproxFunc(bits & Approximate);
  return flags;
}

unsigned opcodeNamed(const char *name, size_t length, unsigned first, unsigned end) {
  while (first != end && StringRef(name, length) != Instruction::getOpcodeName(first)) ++first;
  return first;
}

ArrayRef<Value *> values(LLVMValueRef *first, size_t count) { return {unwrap(first), count}; }

} // namespace

extern "C" {

// Instructions lie scattered, each just after its operands, and a walk would otherwise wait for every one.
LLVMValueRef shadefold_next(LLVMValueRef instruction) {
  Instruction *next = unwrap<Instruction>(instruction)->getNextNode();
  for (int offset : {-128, -64, 0, 63})
    LLVM_PREFETCH(reinterpret_cast<const void *>(reinterpret_cast<uintptr_t>(next) + offset), 0, 3);
  return wrap(next);
}

uint32_t shadefold_flags(LLVMValueRef handle) {
  Value *value = unwrap(handle);
  uint32_t bits = 0;
  if (auto *op = dyn_cast<OverflowingBinaryOperator>(value))
    bits |= bit(op->hasNoUnsignedWrap(), NoUnsignedWrap) | bit(op->hasNoSignedWrap(), NoSignedWrap);
  if (auto *op = dyn_cast<PossiblyExactOperator>(value)) bits |= bit(op->isExact(), Exact);
  if (auto *op = dyn_cast<GEPOperator>(value)) bits |= bit(op->isInBounds(), InBounds);
  if (auto *op = dyn_cast<FPMathOperator>(value)) bits |= fastMathBits(op->getFastMathFlags());
#if LLVM_VERSION_MAJOR >= 22
  if (auto *op = dyn_cast<TruncInst>(value))
    bits |= bit(op->hasNoUnsignedWrap(), NoUnsignedWrap) | bit(op->hasNoSignedWrap(), NoSignedWrap);
  if (auto *op = dyn_cast<GEPOperator>(value))
    bits |= bit(op->hasNoUnsignedWrap(), NoUnsignedWrap) | bit(op->hasNoUnsignedSignedWrap(), NoSignedWrap);
  if (auto *op = dyn_cast<PossiblyDisjointInst>(value)) bits |= bit(op->isDisjoint(), Disjoint);
  if (auto *op = dyn_cast<PossiblyNonNegInst>(value)) bits |= bit(op->hasNonNeg(), NonNegative);
  if (auto *op = dyn_cast<ICmpInst>(value)) bits |= bit(op->hasSameSign(), SameSign);
#endif
  return bits;
}

void shadefold_set_flags(LLVMValueRef handle, uint32_t bits) {
  auto *instruction = unwrap<Instruction>(handle);
  instruction->dropPoisonGeneratingFlags();
  if (mayWrap(instruction)) {
    instruction->setHasNoUnsignedWrap(bits & NoUnsignedWrap);
    instruction->setHasNoSignedWrap(bits & NoSignedWrap);
  }
  if (isa<PossiblyExactOperator>(instruction)) instruction->setIsExact(bits & Exact);
  if (isa<FPMathOperator>(instruction)) instruction->copyFastMathFlags(fastMathFlags(bits));
  if (auto *op = dyn_cast<GetElementPtrInst>(instruction)) {
    op->setIsInBounds(bits & InBounds);
#if LLVM_VERSION_MAJOR >= 22
    if (bits & NoUnsignedWrap) op->setNoWrapFlags(op->getNoWrapFlags() | GEPNoWrapFlags::noUnsignedWrap());
    if (bits & NoSignedWrap) op->setNoWrapFlags(op->getNoWrapFlags() | GEPNoWrapFlags::noUnsignedSignedWrap());
#endif
  }
#if LLVM_VERSION_MAJOR >= 22
  if (auto *op = dyn_cast<PossiblyDisjointInst>(instruction)) op->setIsDisjoint(bits & Disjoint);
  if (isa<PossiblyNonNegInst>(instruction)) instruction->setNonNeg(bits & NonNegative);
  if (auto *op = dyn_cast<ICmpInst>(instruction)) op->setSameSign(bits & SameSign);
#endif
}

uint32_t shadefold_predicate(LLVMValueRef compare) {
#if LLVM_VERSION_MAJOR < 22
  if (auto *constant = dyn_cast<ConstantExpr>(unwrap(compare))) return constant->getPredicate();
#endif
  return unwrap<CmpInst>(compare)->getPredicate();
}

void shadefold_set_predicate(LLVMValueRef compare, uint32_t predicate) {
  unwrap<CmpInst>(compare)->setPredicate(CmpInst::Predicate(predicate));
}

LLVMTypeRef shadefold_source_element_type(LLVMValueRef gep) {
  return wrap(cast<GEPOperator>(unwrap(gep))->getSourceElementType());
}

uint32_t shadefold_operand_number(LLVMUseRef use) { return unwrap(use)->getOperandNo(); }

void shadefold_take_name(LLVMValueRef to, LLVMValueRef from) { unwrap(to)->takeName(unwrap(from)); }

// Constants. A float is handled as its bits, so that no NaN is quieted on the way.

uint64_t shadefold_scalar_word(LLVMValueRef constant, uint32_t word) {
  auto *integer = dyn_cast<ConstantInt>(unwrap(constant));
  APInt bits = integer ? integer->getValue() : unwrap<ConstantFP>(constant)->getValueAPF().bitcastToAPInt();
  return word < bits.getNumWords() ? bits.getRawData()[word] : 0;
}

LLVMValueRef shadefold_float(LLVMTypeRef handle, uint64_t bits) {
  Type *type = unwrap(handle);
  APFloat value(type->getFltSemantics(), APInt(type->getScalarSizeInBits(), bits));
  return wrap(ConstantFP::get(type->getContext(), value));
}

LLVMValueRef shadefold_element(LLVMValueRef constant, uint32_t index) {
  return wrap(unwrap<Constant>(constant)->getAggregateElement(index));
}

// New instructions, in no block. Unlike the IR builder's, they are never folded.

LLVMValueRef shadefold_binary(const char *name, size_t length, LLVMValueRef left, LLVMValueRef right) {
  auto opcode = opcodeNamed(name, length, Instruction::BinaryOpsBegin, Instruction::BinaryOpsEnd);
  return wrap(BinaryOperator::Create(Instruction::BinaryOps(opcode), unwrap(left), unwrap(right)));
}

LLVMValueRef shadefold_cast(const char *name, size_t length, LLVMValueRef value, LLVMTypeRef type) {
  auto opcode = opcodeNamed(name, length, Instruction::CastOpsBegin, Instruction::CastOpsEnd);
  return wrap(CastInst::Create(Instruction::CastOps(opcode), unwrap(value), unwrap(type)));
}

LLVMValueRef shadefold_compare(uint32_t code, LLVMValueRef left, LLVMValueRef right) {
  auto predicate = CmpInst::Predicate(code);
  auto opcode = CmpInst::isIntPredicate(predicate) ? Instruction::ICmp : Instruction::FCmp;
  return wrap(CmpInst::Create(opcode, predicate, unwrap(left), unwrap(right)));
}

LLVMValueRef shadefold_fneg(LLVMValueRef value) { return wrap(UnaryOperator::CreateFNeg(unwrap(value))); }

LLVMValueRef shadefold_select(LLVMValueRef condition, LLVMValueRef yes, LLVMValueRef no) {
  return wrap(SelectInst::Create(unwrap(condition), unwrap(yes), unwrap(no)));
}

LLVMValueRef shadefold_call(LLVMValueRef handle, LLVMValueRef *arguments, size_t count) {
  auto *callee = unwrap<Function>(handle);
  auto *call = CallInst::Create(callee, values(arguments, count));
  call->setCallingConv(callee->getCallingConv());
  return wrap(call);
}

LLVMValueRef shadefold_gep(LLVMTypeRef source, LLVMValueRef base, LLVMValueRef *indices, size_t count) {
  return wrap(GetElementPtrInst::Create(unwrap(source), unwrap(base), values(indices, count)));
}

LLVMValueRef shadefold_extract_value(LLVMValueRef aggregate, const uint32_t *path, size_t depth) {
  return wrap(ExtractValueInst::Create(unwrap(aggregate), ArrayRef<unsigned>(path, depth)));
}

LLVMValueRef shadefold_insert_value(LLVMValueRef aggregate, LLVMValueRef value, const uint32_t *path, size_t depth) {
  return wrap(InsertValueInst::Create(unwrap(aggregate), unwrap(value), ArrayRef<unsigned>(path, depth)));
}

LLVMValueRef shadefold_extract_element(LLVMValueRef vector, LLVMValueRef index) {
  return wrap(ExtractElementInst::Create(unwrap(vector), unwrap(index)));
}

LLVMValueRef shadefold_insert_element(LLVMValueRef vector, LLVMValueRef value, LLVMValueRef index) {
  return wrap(InsertElementInst::Create(unwrap(vector), unwrap(value), unwrap(index)));
}

LLVMValueRef shadefold_shuffle(LLVMValueRef left, LLVMValueRef right, const int32_t *mask, size_t lanes) {
  return wrap(new ShuffleVectorInst(unwrap(left), unwrap(right), ArrayRef<int>(mask, lanes)));
}

LLVMValueRef shadefold_phi(LLVMTypeRef type) { return wrap(PHINode::Create(unwrap(type), 2)); }

LLVMValueRef shadefold_branch(LLVMBasicBlockRef to) { return wrap(BranchInst::Create(unwrap(to))); }

// Edits.

// Puts a new or placed instruction before `next`.
void shadefold_place(LLVMValueRef handle, LLVMValueRef next) {
  auto *instruction = unwrap<Instruction>(handle);
  BasicBlock *block = unwrap<Instruction>(next)->getParent();
  auto position = unwrap<Instruction>(next)->getIterator();
  // Debug calls may stand between the phis and `next`.
  if (isa<PHINode>(instruction))
    while (position != block->begin() && !isa<PHINode>(*std::prev(position))) --position;
  if (instruction->getParent()) return instruction->moveBefore(*block, position);
#if LLVM_VERSION_MAJOR >= 22
  // Ahead of the debug records of `next`, which may come to name this value.
  position.setHeadBit(true);
  instruction->insertInto(block, position);
#else
  block->getInstList().insert(position, instruction);
#endif
}

// Adds a debug value before `next` for each debug declaration of a variable that `value` fills.
void shadefold_describe(LLVMValueRef handle, LLVMValueRef value, LLVMValueRef next) {
  auto *variable = dyn_cast<AllocaInst>(unwrap(handle));
  if (!variable || variable->getAllocatedType() != unwrap(value)->getType()) return;
#if LLVM_VERSION_MAJOR >= 22
  auto declarations = findDVRDeclares(variable);
  auto position = unwrap<Instruction>(next)->getIterator();
#else
  auto declarations = FindDbgDeclareUses(variable);
  auto *position = unwrap<Instruction>(next);
#endif
  for (auto *declaration : declarations) {
    DIBuilder(*variable->getModule())
        .insertDbgValueIntrinsic(unwrap(value), declaration->getVariable(), declaration->getExpression(),
                                 declaration->getDebugLoc().get(), position);
  }
}

// Appends the instructions of `from` to `to`, with the debug records between them.
void shadefold_append_block(LLVMBasicBlockRef to, LLVMBasicBlockRef from) {
#if LLVM_VERSION_MAJOR >= 22
  unwrap(to)->splice(unwrap(to)->end(), unwrap(from));
#else
  unwrap(to)->getInstList().splice(unwrap(to)->end(), unwrap(from)->getInstList());
#endif
}

void shadefold_remove_incoming(LLVMValueRef phi, uint32_t index) {
  unwrap<PHINode>(phi)->removeIncomingValue(index, /*DeletePHIIfEmpty=*/false);
}

void shadefold_set_incoming_block(LLVMValueRef phi, uint32_t index, LLVMBasicBlockRef block) {
  unwrap<PHINode>(phi)->setIncomingBlock(index, unwrap(block));
}

LLVMValueRef shadefold_case_value(LLVMValueRef handle, uint32_t index) {
  return wrap((unwrap<SwitchInst>(handle)->case_begin() + index)->getCaseValue());
}

void shadefold_remove_case(LLVMValueRef handle, uint32_t index) {
  auto *instruction = unwrap<SwitchInst>(handle);
  instruction->removeCase(instruction->case_begin() + index);
}

void shadefold_drop_operands(LLVMValueRef user) { unwrap<User>(user)->dropAllReferences(); }

void shadefold_remove_dead_constant_users(LLVMValueRef constant) {
  unwrap<Constant>(constant)->removeDeadConstantUsers();
}

// Metadata.

LLVMMetadataRef shadefold_attachment(LLVMValueRef instruction, uint32_t kind) {
  return wrap(unwrap<Instruction>(instruction)->getMetadata(kind));
}

void shadefold_attach(LLVMValueRef instruction, uint32_t kind, LLVMMetadataRef node) {
  unwrap<Instruction>(instruction)->setMetadata(kind, cast_or_null<MDNode>(unwrap(node)));
}

bool shadefold_has_attachments(LLVMValueRef instruction) {
  return unwrap<Instruction>(instruction)->hasMetadataOtherThanDebugLoc();
}

const char *shadefold_kind_name(LLVMContextRef context, uint32_t kind, size_t *length) {
  SmallVector<StringRef, 48> names;
  unwrap(context)->getMDKindNames(names);
  *length = names[kind].size();
  return names[kind].data();
}

uint32_t shadefold_node_size(LLVMMetadataRef metadata) {
  auto *node = dyn_cast<MDNode>(unwrap(metadata));
  return node ? node->getNumOperands() : 0;
}

LLVMMetadataRef shadefold_node_operand(LLVMMetadataRef node, uint32_t index) {
  return wrap(cast<MDNode>(unwrap(node))->getOperand(index).get());
}

bool shadefold_is_distinct(LLVMMetadataRef metadata) {
  auto *node = dyn_cast<MDNode>(unwrap(metadata));
  return node && node->isDistinct();
}

bool shadefold_is_tuple(LLVMMetadataRef metadata) { return isa<MDTuple>(unwrap(metadata)); }

const char *shadefold_metadata_string(LLVMMetadataRef metadata, size_t *length) {
  auto *string = dyn_cast<MDString>(unwrap(metadata));
  if (!string) return nullptr;
  *length = string->getLength();
  return string->getString().data();
}

LLVMValueRef shadefold_metadata_value(LLVMMetadataRef metadata) {
  auto *wrapper = dyn_cast<ValueAsMetadata>(unwrap(metadata));
  return wrapper ? wrap(wrapper->getValue()) : nullptr;
}

uint32_t shadefold_named_size(LLVMNamedMDNodeRef named) { return unwrap(named)->getNumOperands(); }

LLVMMetadataRef shadefold_named_operand(LLVMNamedMDNodeRef named, uint32_t index) {
  return wrap(unwrap(named)->getOperand(index));
}

void shadefold_erase_named(LLVMNamedMDNodeRef named) { unwrap(named)->eraseFromParent(); }

} // extern "C"
