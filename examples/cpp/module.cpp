// Builds a function with an overflow check, has shadefold fold it in place, and prints the module.

#include "result.hpp"

#include <llvm-c/Core.h>

// Asks whether the sum of a word's two halves wraps, which it never does.
static void build_check(LLVMContextRef context, LLVMModuleRef module) {
  LLVMTypeRef i32 = LLVMInt32TypeInContext(context);
  LLVMTypeRef signature = LLVMFunctionType(LLVMInt1TypeInContext(context), &i32, 1, false);
  LLVMValueRef function = LLVMAddFunction(module, "halves_overflow", signature);
  LLVMValueRef word = LLVMGetParam(function, 0);

  LLVMBuilderRef builder = LLVMCreateBuilderInContext(context);
  LLVMPositionBuilderAtEnd(builder, LLVMAppendBasicBlockInContext(context, function, "entry"));
  LLVMValueRef low = LLVMBuildAnd(builder, word, LLVMConstInt(i32, 0xffff, false), "low");
  LLVMValueRef high = LLVMBuildLShr(builder, word, LLVMConstInt(i32, 16, false), "high");
  LLVMValueRef sum = LLVMBuildAdd(builder, low, high, "sum");
  LLVMBuildRet(builder, LLVMBuildICmp(builder, LLVMIntULT, sum, low, "wrapped"));
  LLVMDisposeBuilder(builder);
}

int main() {
  LLVMContextRef context = LLVMContextCreate();
  LLVMModuleRef module = LLVMModuleCreateWithNameInContext("example", context);
  build_check(context, module);

  bool ok = succeeded(own(shadefold_run_on_module("instcombine", "target=dxil", module)));

  char *text = LLVMPrintModuleToString(module);
  std::cout << text;
  LLVMDisposeMessage(text);
  LLVMDisposeModule(module);
  LLVMContextDispose(context);
  return ok ? 0 : 1;
}
