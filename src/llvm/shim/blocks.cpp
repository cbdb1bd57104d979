// Moving the contents of a block. Declared in passes/blocks.rs.

#include <llvm/Config/llvm-config.h>
#include <llvm/IR/BasicBlock.h>

using namespace llvm;

// Appends the instructions of `from` to `to`, with the debug records between them.
extern "C" void shadefold_append_block(LLVMBasicBlockRef to, LLVMBasicBlockRef from) {
#if LLVM_VERSION_MAJOR >= 22
  unwrap(to)->splice(unwrap(to)->end(), unwrap(from));
#else
  unwrap(to)->getInstList().splice(unwrap(to)->end(), unwrap(from)->getInstList());
#endif
}
