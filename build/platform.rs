//! What the build needs to know about the target's toolchain. Only Linux is tested.

use std::env;

pub struct Toolchain {
    /// What static LLVM needs from the system.
    pub system_libraries: &'static [&'static str],
    /// LLVM is built without exceptions and perhaps without RTTI, and the shim has to match.
    pub shim_flags: &'static [&'static str],
}

const GNU_FLAGS: &[&str] = &["-fno-rtti", "-fno-exceptions"];
const LINUX: Toolchain = Toolchain { system_libraries: &["stdc++", "z", "tinfo"], shim_flags: GNU_FLAGS };
/// Untested.
const MACOS: Toolchain = Toolchain { system_libraries: &["c++", "z", "curses"], shim_flags: GNU_FLAGS };
/// Untested.
const MSVC: Toolchain = Toolchain {
    system_libraries: &["psapi", "shell32", "ole32", "uuid", "advapi32"],
    shim_flags: &["/GR-", "/EHs-c-"],
};

pub fn toolchain() -> Toolchain {
    let target = |property| env::var(format!("CARGO_CFG_TARGET_{property}")).unwrap_or_default();
    match (target("ENV").as_str(), target("OS").as_str()) {
        ("msvc", _) => MSVC,
        (_, "macos") => MACOS,
        _ => LINUX,
    }
}

/// The linker's name for a library that `llvm-config --libs` prints as `-lLLVMCore` or, for MSVC, `C:\lib\LLVMCore.lib`.
pub fn library_name(word: &str) -> Option<&str> {
    word.strip_prefix("-l").or_else(|| word.strip_suffix(".lib")?.rsplit(['\\', '/']).next())
}
