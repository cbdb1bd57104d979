//! The cases of inlining, merge-return, copy propagation and common uniforms.

use crate::cases::check_folder;

#[test]
fn inline() {
    check_folder("inline-entry-points-exhaustive");
}

#[test]
fn merge_return() {
    check_folder("merge-return");
}

#[test]
fn copy_propagate_arrays() {
    check_folder("copy-propagate-arrays");
}

#[test]
fn common_uniform() {
    check_folder("eliminate-common-uniform");
}
