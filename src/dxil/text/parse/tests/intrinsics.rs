//! What the names of intrinsics imply.

use super::reprint;

#[test]
fn an_intrinsic_has_its_own_attributes() {
    let cases = [
        ("declare i8 @llvm.ctpop.i8(i8) readonly", "(i8) #0\n\nattributes #0 = { nounwind readnone }"),
        ("declare void @llvm.lifetime.end(i64, i8*)", "(i64, i8* nocapture) #0\n\nattributes #0 = { nounwind }"),
        ("declare i8 @llvm.other.i8(i8) cold", "(i8) #0\n\nattributes #0 = { cold }"),
        ("declare i8 @ctpop.i8(i8)", "(i8)"),
    ];
    for (text, ending) in cases {
        let printed = reprint(text).unwrap();
        assert!(printed.trim_end().ends_with(ending), "{printed}");
    }
}
