// LLVM's verifier, without its objections to the debug information that DXC writes.

#include <llvm-c/Core.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Verifier.h>
#include <llvm/Support/raw_ostream.h>

using namespace llvm;

// Null for a valid module. The caller frees the message.
extern "C" char *shadefold_verify(LLVMModuleRef module) {
  bool brokenDebugInfo;
  // Printing a complaint numbers the whole module, so look quietly first.
  if (!verifyModule(*unwrap(module), nullptr, &brokenDebugInfo)) return nullptr;
  std::string message;
  raw_string_ostream stream(message);
  verifyModule(*unwrap(module), &stream, &brokenDebugInfo);
  return LLVMCreateMessage(stream.str().c_str());
}
