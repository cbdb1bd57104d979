//! Functions that a pass once got wrong.

use crate::compare::{optimise, refines, text};

/// Asserts that `passes` keep the meaning of `@f`, and returns what they make of it.
#[track_caller]
fn keeps_meaning(module: &str, passes: &str) -> String {
    let optimised = text(&optimise(module.as_bytes(), passes, "").unwrap());
    refines(module, &optimised).unwrap_or_else(|difference| panic!("{difference}\n{optimised}"));
    optimised
}

#[test]
fn a_load_in_a_cycle_sees_the_store_before_its_other_entrance() {
    for targets in ["label %write, label %read", "label %read, label %write"] {
        let module = format!(
            "define i32 @f(i1 %c, i1 %d, i32* %p) {{
               store i32 1, i32* %p
               br i1 %c, {targets}
             write:
               store i32 2, i32* %p
               br label %side
             read:
               %r = load i32, i32* %p
               br i1 %d, label %side, label %end
             side:
               br label %read
             end:
               ret i32 %r
             }}"
        );
        assert!(keeps_meaning(&module, "gvn").contains("ret i32 %r"));
    }
}
