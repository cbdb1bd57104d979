/* The C API of shadefold, a shader optimiser for DXIL and SPIR-V.
 * Calls share no state, so any number of threads may make them at once. No panic leaves a call. */

#ifndef SHADEFOLD_H
#define SHADEFOLD_H

/* Made by cbindgen from src/capi.rs. Do not edit. */

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// How a call ended. Later versions may add kinds of failure.
typedef enum ShadefoldStatus {
  // Success.
  SHADEFOLD_STATUS_OK = 0,
  // A null pointer, an unknown pass, rule or option, or a pass for the other IR.
  SHADEFOLD_STATUS_BAD_ARGUMENT = 1,
  // The input is empty, of an unknown format, damaged, invalid or past a limit.
  SHADEFOLD_STATUS_BAD_INPUT = 2,
  // This build of the library cannot handle that kind of input.
  SHADEFOLD_STATUS_UNSUPPORTED = 3,
  // A pass could not finish, or its result did not verify.
  SHADEFOLD_STATUS_PASS_FAILED = 4,
  // The result cannot be written in the format that was asked for.
  SHADEFOLD_STATUS_CANNOT_ENCODE = 5,
  // A fault in shadefold. A module that was being changed must be discarded.
  SHADEFOLD_STATUS_INTERNAL_ERROR = 6,
} ShadefoldStatus;

// What `LLVMModuleRef` points to.
typedef struct LLVMOpaqueModule LLVMOpaqueModule;

// What a call did. It belongs to the caller, who frees it with `shadefold_result_free`. Every pointer that an
// accessor returns belongs to the result, and lives as long as it does.
typedef struct ShadefoldResult ShadefoldResult;

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// The library's version, as a static string.
const char *shadefold_version(void);

// Optimises the content of a shader file: SPIR-V, a DXIL container, or LLVM bitcode or text. Never returns null.
//
// `passes` names the passes, as in "O" or "instcombine,gvn". `options` holds the command's flags without their
// dashes, as in "target-env=vulkan1.2;preserve-bindings"; "text" asks for text. Null stands for "" in both.
//
// # Safety
// `data` points to `size` bytes. The arguments stay the caller's, and are not used after the call.
struct ShadefoldResult *shadefold_run_on_bytes(const char *passes,
                                               const char *options,
                                               const uint8_t *data,
                                               size_t size);

// Optimises a DXIL container together with its PDB. `shadefold_result_pdb_data` gives the one that matches the new
// container. A PDB of another shader is `SHADEFOLD_STATUS_BAD_INPUT`. Never returns null.
//
// # Safety
// `pdb` points to `pdb_size` bytes. The rest is as for `shadefold_run_on_bytes`.
struct ShadefoldResult *shadefold_run_with_pdb(const char *passes,
                                               const char *options,
                                               const uint8_t *data,
                                               size_t size,
                                               const uint8_t *pdb,
                                               size_t pdb_size);

// Optimises an LLVM module in place. The module stays the caller's. Never returns null.
//
// The library must share the caller's LLVM, so this needs a build with the feature `plugin`; others answer
// `SHADEFOLD_STATUS_UNSUPPORTED`. After `SHADEFOLD_STATUS_PASS_FAILED`, the module may be partly changed.
//
// # Safety
// `module` is an `LLVMModuleRef` whose context no other thread uses during the call. Passes free instructions, blocks,
// functions and globals, so look values up again afterwards. `passes` and `options` are as for
// `shadefold_run_on_bytes`.
struct ShadefoldResult *shadefold_run_on_module(const char *passes,
                                                const char *options,
                                                struct LLVMOpaqueModule *module);

// How the call ended. A null result counts as a bad argument.
enum ShadefoldStatus shadefold_result_status(const struct ShadefoldResult *result);

// The place and the cause of a failure, in UTF-8. Empty after a success.
const char *shadefold_result_message(const struct ShadefoldResult *result);

// The optimised file, or null if there is none. Text has no terminating zero.
const uint8_t *shadefold_result_data(const struct ShadefoldResult *result);

// The size of the optimised file in bytes.
size_t shadefold_result_size(const struct ShadefoldResult *result);

// The PDB that matches the optimised container, or null if there is none.
const uint8_t *shadefold_result_pdb_data(const struct ShadefoldResult *result);

// The size of that PDB in bytes.
size_t shadefold_result_pdb_size(const struct ShadefoldResult *result);

// What the container calls that PDB, in UTF-8, or null if there is none. The option "pdb-name=NAME" chooses it.
const char *shadefold_result_pdb_name(const struct ShadefoldResult *result);

// Whether any pass changed anything.
bool shadefold_result_changed(const struct ShadefoldResult *result);

// The number of instructions before the first pass.
size_t shadefold_result_instructions_before(const struct ShadefoldResult *result);

// The number of instructions after the last pass.
size_t shadefold_result_instructions_after(const struct ShadefoldResult *result);

// The warning at `index`, counted from zero, or null past the last one.
const char *shadefold_result_warning(const struct ShadefoldResult *result, size_t index);

// Frees a result and all that it holds. Null is allowed.
void shadefold_result_free(struct ShadefoldResult *result);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* SHADEFOLD_H */
