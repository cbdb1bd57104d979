//! The passes on LLVM IR and DXIL.
