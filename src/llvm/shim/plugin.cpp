// Registers the passes with opt and clang. Built only with the feature `plugin`; the other half is src/plugin.rs.

#include <cstdlib>
#include <llvm/Config/llvm-config.h>
#include <llvm/IR/Module.h>
#include <llvm/Passes/PassBuilder.h>
#if LLVM_VERSION_MAJOR >= 22
#include <llvm/Plugins/PassPlugin.h>
#else
#include <llvm/Passes/PassPlugin.h>
#endif

using namespace llvm;

struct Hooks {
  bool (*is_ours)(const char *spelling);
  bool (*run)(const char *spelling, LLVMModuleRef module, LLVMValueRef function);
};

namespace {

const Hooks *hooks;

struct Shadefold : PassInfoMixin<Shadefold> {
  std::string spelling;

  explicit Shadefold(std::string spelling) : spelling(std::move(spelling)) {}
  PreservedAnalyses run(Module &module, ModuleAnalysisManager &) { return apply(&module, nullptr); }
  PreservedAnalyses run(Function &function, FunctionAnalysisManager &) { return apply(function.getParent(), &function); }
  void printPipeline(raw_ostream &out, function_ref<StringRef(StringRef)>) { out << spelling; }

  PreservedAnalyses apply(Module *module, Value *function) {
    bool changed = hooks->run(spelling.c_str(), wrap(module), wrap(function));
    return changed ? PreservedAnalyses::none() : PreservedAnalyses::all();
  }
};

template <typename Manager> bool parse(StringRef name, Manager &manager, ArrayRef<PassBuilder::PipelineElement> inner) {
  if (!inner.empty() || !hooks->is_ours(name.str().c_str()))
    return false;
  manager.addPass(Shadefold(name.str()));
  return true;
}

void register_passes(PassBuilder &builder) {
  builder.registerPipelineParsingCallback(parse<ModulePassManager>);
  builder.registerPipelineParsingCallback(parse<FunctionPassManager>);
  // clang has no flag that reaches a pass plugin.
  builder.registerPeepholeEPCallback([](FunctionPassManager &manager, OptimizationLevel) {
    const char *options = std::getenv("SHADEFOLD_OPTIONS");
    manager.addPass(Shadefold(std::string("shadefold-instcombine<") + (options ? options : "") + ">"));
  });
}

} // namespace

extern "C" PassPluginLibraryInfo shadefold_plugin_info(const Hooks *given, const char *version) {
  hooks = given;
  return {LLVM_PLUGIN_API_VERSION, "shadefold", version, register_passes};
}

extern "C" void shadefold_plugin_fail(LLVMModuleRef module, const char *message) {
  unwrap(module)->getContext().emitError(message);
}
