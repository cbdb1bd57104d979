//! The pass plugin for opt and clang. The shim registers the passes with LLVM, and calls back here to run them.
//!
//! A pass is spelt `shadefold-NAME<OPTION;...>`. Those that LLVM has no namesake for may drop the prefix.

use std::ffi::{CStr, c_char, c_void};
use std::mem::ManuallyDrop;
use std::panic::{self, AssertUnwindSafe};

use inkwell::llvm_sys::prelude::{LLVMModuleRef, LLVMValueRef};
use inkwell::module::Module;
use inkwell::values::FunctionValue;

use crate::capi::{PANICKED, c_string, shadefold_version};
use crate::{Error, Options, Pipeline, Report};

const UNPREFIXED: [&str; 2] = ["dxil-instcombine", "lower-overflow"];

/// LLVM's `PassPluginLibraryInfo`.
#[repr(C)]
pub(crate) struct PluginInfo {
    api_version: u32,
    name: *const c_char,
    version: *const c_char,
    register: unsafe extern "C" fn(*mut c_void),
    #[cfg(feature = "llvm22")]
    before_code_generation: *const c_void,
}

/// `Hooks` in the shim.
#[repr(C)]
struct Hooks {
    is_ours: unsafe extern "C" fn(*const c_char) -> bool,
    run: unsafe extern "C" fn(*const c_char, LLVMModuleRef, LLVMValueRef) -> bool,
}

unsafe extern "C" {
    fn shadefold_plugin_info(hooks: &'static Hooks, version: *const c_char) -> PluginInfo;
    fn shadefold_plugin_fail(module: LLVMModuleRef, message: *const c_char);
}

/// LLVM looks this name up. It is defined here because a Rust library exports only its own functions.
#[unsafe(export_name = "llvmGetPassPluginInfo")]
extern "C" fn plugin_info() -> PluginInfo {
    // SAFETY: the hooks and the version are static.
    unsafe { shadefold_plugin_info(&Hooks { is_ours, run }, shadefold_version()) }
}

/// Splits one of our pass names into the pipeline and its options.
fn split(spelling: &str) -> Option<(&str, &str)> {
    let with_options = spelling.strip_suffix('>').and_then(|spelling| spelling.split_once('<'));
    let (name, options) = with_options.unwrap_or((spelling, ""));
    Some((name.strip_prefix("shadefold-").or(UNPREFIXED.contains(&name).then_some(name))?, options))
}

unsafe extern "C" fn is_ours(spelling: *const c_char) -> bool {
    // SAFETY: the shim passes a C string.
    let spelling = unsafe { CStr::from_ptr(spelling) }.to_string_lossy();
    split(&spelling).is_some_and(|(name, _)| name.parse::<Pipeline>().is_ok())
}

/// Runs on `function`, or on the whole module if that is null, and says whether anything may have changed.
unsafe extern "C" fn run(spelling: *const c_char, module: LLVMModuleRef, function: LLVMValueRef) -> bool {
    // SAFETY: the shim passes a C string, and lends a live module and perhaps one of its functions.
    let (spelling, borrowed, function) = unsafe {
        let function = if function.is_null() { None } else { FunctionValue::new(function) };
        (CStr::from_ptr(spelling).to_string_lossy(), ManuallyDrop::new(Module::new(module)), function)
    };
    let cause = match panic::catch_unwind(AssertUnwindSafe(|| optimise(&spelling, &borrowed, function))) {
        Ok(Ok(report)) => return report.changed(),
        Ok(Err(error)) => error.to_string(),
        Err(_) => PANICKED.to_owned(),
    };
    // SAFETY: the module is still lent, and the message outlives the call.
    unsafe { shadefold_plugin_fail(module, c_string(&format!("{spelling}: {cause}")).as_ptr()) };
    true
}

fn optimise(spelling: &str, module: &Module, function: Option<FunctionValue>) -> Result<Report, Error> {
    let (name, options) = split(spelling).unwrap_or((spelling, ""));
    let (pipeline, options): (Pipeline, Options) = (name.parse()?, options.parse()?);
    // SAFETY: LLVM is told of a change and drops its analyses, and the caller holds no other handle into the module.
    unsafe {
        match function {
            Some(function) => pipeline.run_on_function(function, &options),
            None => pipeline.run_on_module(module, &options),
        }
    }
}
