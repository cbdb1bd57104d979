//! What the verifier refuses, and how it names the place. Each case breaks one rule of a valid function.

use crate::tools::{assert_refused, attempt, run};

const TRIPLE: &str = "target triple = \"dxil-ms-dx\"\n";

fn with_body(body: &str) -> String {
    format!(
        "{TRIPLE}%hidden = type opaque\ndeclare void @g(i32)\n\
         define void @f(i32 %a, float %x, i1 %c, i32* %p, <2 x i32> %v, %hidden* %h) {{\nentry:\n{body}\nret void\n}}"
    )
}

/// `valid` is accepted, and is refused with `cause` once `old` gives way to `new`.
#[track_caller]
fn assert_rule(valid: &str, old: &str, new: &str, cause: &str) {
    run(valid, "");
    assert_refused(valid.replace(old, new), cause);
}

#[test]
fn an_error_names_the_line_the_instruction_the_block_and_the_function() {
    let input = with_body("br label %next\nnext:\n  %sum = add i32 %late, 1\n%late = add i32 %a, 1");
    assert_eq!(
        attempt(input, "", |_| {}).map(drop).unwrap_err(),
        "line 8, column 3: `%sum = add i32 %late, 1` in block %next in @f: \
         it uses a value whose definition does not dominate it"
    );
}

#[test]
fn operands_must_suit_their_operation() {
    let cases = [
        ("%r = add i32 %a, %a", "add", "fadd", "it takes only floats"),
        ("%r = fadd float %x, %x", "fadd", "xor", "it takes only integers"),
        ("%r = fcmp ult float %x, %x", "fcmp", "icmp", "its predicate is not for operands of that type"),
        ("%r = zext i32 %a to i64", "zext", "trunc", "there is no such cast"),
        ("%r = bitcast <2 x i32> %v to double", "double", "float", "there is no such cast"),
        ("%r = bitcast i32* %p to i8*", "i8*", "i8 addrspace(3)*", "there is no such cast"),
        ("%r = sitofp <2 x i32> %v to <2 x float>", "<2 x float>", "float", "there is no such cast"),
        ("%r = select i1 %c, i32 %a, i32 0", "select i1 %c", "select i32 %a", "its condition is neither an i1"),
        ("%r = shufflevector <2 x i32> %v, <2 x i32> %v, <1 x i32> <i32 3>", "i32 3>", "i32 4>", "its mask is no list"),
        ("%r = alloca i8", "alloca i8", "alloca %hidden", "its type has no size"),
        ("%r = load atomic i32, i32* %p acquire, align 4", "acquire", "release", "it cannot have that ordering"),
        ("%r = load atomic i32, i32* %p acquire, align 4", ", align 4", "", "needs whole bytes and an alignment"),
        ("%r = atomicrmw add i32* %p, i32 1 monotonic", "monotonic", "unordered", "it cannot have that ordering"),
        ("fence acquire", "acquire", "monotonic", "it cannot have that ordering"),
        ("call void @g(i32 zeroext 1)", "zeroext", "nonnull", "an attribute does not fit the type of its value"),
        ("ret void\nnever:", "entry:\nret void", "entry:\nret i32 0", "the function returns another type"),
        ("br i1 %c, label %l, label %l\nl:", "br i1 %c", "br i32 %a", "its condition is no i1"),
        ("switch i32 %a, label %l [i32 1, label %l i32 2, label %l]\nl:", "i32 2", "i32 1", "a case stands twice"),
    ];
    for (body, old, new, cause) in cases {
        assert_rule(&with_body(body), old, new, cause);
    }
}

#[test]
fn phis_and_uses_must_follow_the_edges() {
    let diamond = with_body(
        "br i1 %c, label %left, label %join\nleft:\n%l = add i32 %a, 1\nbr i1 %c, label %join, label %join\n\
         join:\n%m = phi i32 [ 0, %entry ], [ %l, %left ], [ %l, %left ]\n%n = add i32 %m, 2",
    );
    let cases = [
        ("[ 0, %entry ], ", "", "it must have one input for each edge into its block"),
        ("[ %l, %left ], ", "", "it must have one input for each edge into its block"),
        ("[ %l, %left ], ", "[ 1, %left ], ", "it has two values for one block"),
        ("[ 0, %entry ]", "[ %l, %entry ]", "does not dominate it"),
        ("add i32 %m, 2", "add i32 %l, 2", "does not dominate it"),
        ("add i32 %m, 2", "add i32 %n, 2", "only a phi may use its own result"),
        ("join:\n", "join:\n%k = add i32 %a, 3\n", "a phi must come before all else in its block"),
        ("\nret void", "\nbr label %entry", "nothing may branch to the entry block"),
    ];
    for (old, new, cause) in cases {
        assert_rule(&diamond, old, new, cause);
    }
}

#[test]
fn code_that_nothing_reaches_may_use_any_value() {
    run(with_body("ret void\nnever:\n%r = add i32 %s, 1\n%s = add i32 %r, 1"), "O");
}

#[test]
fn symbols_constants_and_types_have_their_rules() {
    let cases = [
        ("@a = global i8 0\n@b = global i32 ptrtoint (i8* @a to i32)", "ptrtoint", "bitcast", "there is no such cast"),
        ("@a = appending global [1 x i8] undef", "[1 x i8]", "i8", "only an array can be appended to"),
        ("@a = internal global i8 0", "internal", "internal hidden", "what is internal has no visibility"),
        ("declare extern_weak void @f()", "extern_weak", "weak", "a declaration cannot have its linkage"),
        ("declare void @f() readnone", "readnone", "readnone readonly", "exclude each other"),
        ("declare void @f(i8* nocapture)", "nocapture", "nounwind", "an attribute of a function stands on a value"),
        ("declare void @llvm.x(metadata)", "llvm.x", "x", "only an intrinsic takes metadata"),
        ("define void @x() {\nret void\n}", "@x", "@llvm.x", "an intrinsic cannot have a body"),
        ("declare { i32, i1 } @llvm.uadd.with.overflow.i32(i32, i32)", "i32, i32", "i32", "has another signature"),
        ("%t = type { %t* }\n@a = external global %t", "%t*", "%t", "a struct that lies inside itself"),
    ];
    for (valid, old, new, cause) in cases {
        let valid = format!("{TRIPLE}{valid}");
        run(&valid, "");
        // LLVM 14 lets some of these pass, unless the text shows that it is 3.7's.
        assert_refused(valid.replace(old, new) + "\ndeclare void @llvm.lifetime.end(i64, i8*)", cause);
    }
}
