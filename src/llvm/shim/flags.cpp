// Instruction flags, which LLVM 14's C API can neither read nor set.

#include <llvm/IR/Instruction.h>

extern "C" void shadefold_drop_poison_flags(LLVMValueRef instruction) {
  llvm::unwrap<llvm::Instruction>(instruction)->dropPoisonGeneratingFlags();
}
