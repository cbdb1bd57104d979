//! DXIL as a format: LLVM 3.7 text and bitcode, and the container.
