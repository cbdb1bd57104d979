// LLVM 14's readers, called so that they neither strip debug information nor end the process on an error.

#include <llvm/Config/llvm-config.h>

#if LLVM_VERSION_MAJOR == 14

#include <llvm-c/Core.h>
#include <llvm/AsmParser/LLParser.h>
#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/SourceMgr.h>

using namespace llvm;

namespace {

char *describe(const Twine &place, Error error) {
  return LLVMCreateMessage((place + toString(std::move(error))).str().c_str());
}

} // namespace

// Each function gives null or a message, which the caller frees.
extern "C" {

char *shadefold_check_layout(const char *layout, size_t length) {
  auto parsed = DataLayout::parse(StringRef(layout, length));
  return parsed ? nullptr : describe("", parsed.takeError());
}

// A zero byte follows the text.
char *shadefold_parse_text(LLVMModuleRef handle, const char *text, size_t length, size_t *offset) {
  Module *module = unwrap(handle);
  StringRef source(text, length);
  SourceMgr sources;
  sources.setDiagHandler([](const SMDiagnostic &, void *) {});
  sources.AddNewSourceBuffer(MemoryBuffer::getMemBuffer(source), SMLoc());
  SMDiagnostic error;
  if (!LLParser(source, sources, error, module, nullptr, module->getContext()).Run(/*UpgradeDebugInfo=*/false))
    return nullptr;
  *offset = error.getLoc().isValid() ? error.getLoc().getPointer() - text : length;
  return LLVMCreateMessage(error.getMessage().str().c_str());
}

char *shadefold_parse_bitcode(LLVMContextRef context, const char *bytes, size_t length, LLVMModuleRef *result) {
  auto buffer = MemoryBuffer::getMemBufferCopy(StringRef(bytes, length));
  auto module = getOwningLazyBitcodeModule(std::move(buffer), *unwrap(context));
  if (!module) return describe("before the function bodies: ", module.takeError());
  if (Error error = (*module)->materializeMetadata()) return describe("in the module's metadata: ", std::move(error));
  // Reading the whole module at once would verify it, and abort if that fails.
  for (Function &function : **module)
    if (Error error = function.materialize()) return describe("in @" + function.getName() + ": ", std::move(error));
  *result = wrap(module->release());
  return nullptr;
}

// For a module from `shadefold_parse_bitcode` that has been verified.
char *shadefold_finish_bitcode(LLVMModuleRef module) {
  Error error = unwrap(module)->materializeAll();
  return error ? describe("after the function bodies: ", std::move(error)) : nullptr;
}

} // extern "C"

#endif
