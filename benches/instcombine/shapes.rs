//! Functions of any size, as LLVM text with a DXIL triple.

use std::fmt::Write;

pub type Shape = fn(usize) -> String;

/// Each takes about how many instructions to make.
pub const SHAPES: [(&str, Shape); 5] =
    [("shader", shader), ("chain", chain), ("wide-phi", wide_phi), ("blocks", blocks), ("functions", functions)];

fn module(body: &str) -> String {
    format!(
        "target triple = \"dxil-ms-dx\"\n\ndefine void @main() {{\nentry:\n  \
         %v0 = call i32 @dx.op.threadId.i32(i32 93, i32 0)\n{body}  ret void\n}}\n\n\
         declare i32 @dx.op.threadId.i32(i32, i32) nounwind readnone\n\
         declare i32 @dx.op.loadInput.i32(i32, i32, i32, i8, i32) nounwind readnone\n\
         declare void @dx.op.storeOutput.i32(i32, i32, i32, i8, i32) nounwind\n"
    )
}

fn store(value: &str) -> String {
    format!("  call void @dx.op.storeOutput.i32(i32 5, i32 0, i32 0, i8 0, i32 {value})\n")
}

/// Statements of index and hash arithmetic. `A` and `B` are earlier values, `K` is a constant, `N` a shift amount,
/// and `#` the statement's number.
const STATEMENTS: &[&str] = &[
    "%v# = call i32 @dx.op.loadInput.i32(i32 4, i32 0, i32 A, i8 0, i32 undef)",
    "%s# = add i32 A, B; %c# = icmp ult i32 %s#, A; %v# = select i1 %c#, i32 -1, i32 %s#",
    "%m# = and i32 A, 65535; %h# = lshr i32 B, N; %s# = add i32 %m#, %h#; %c# = icmp ult i32 %s#, %m#; %v# = select i1 %c#, i32 -1, i32 %s#",
    "%d# = sub i32 A, B; %c# = icmp ugt i32 %d#, A; %v# = select i1 %c#, i32 0, i32 %d#",
    "%x# = zext i32 A to i64; %y# = zext i32 B to i64; %w# = add i64 %x#, %y#; %c# = icmp ugt i64 %w#, 4294967295; %v# = select i1 %c#, i32 K, i32 A",
    "%m# = and i32 A, 65535; %h# = shl i32 B, 16; %p# = or i32 %m#, %h#; %v# = lshr i32 %p#, 16",
    "%h# = lshr i32 A, N; %x# = xor i32 A, %h#; %v# = mul i32 %x#, 2146121005",
    "%z# = icmp eq i32 B, 0; %d# = select i1 %z#, i32 1, i32 B; %v# = udiv i32 A, %d#",
    "%l# = icmp ult i32 A, K; %n# = icmp ne i32 B, 0; %i# = zext i1 %l# to i32; %j# = zext i1 %n# to i32; %b# = and i32 %i#, %j#; %c# = icmp ne i32 %b#, 0; %v# = select i1 %c#, i32 A, i32 B",
    "%c# = icmp ugt i32 A, B; br label %if#; if#:; br i1 %c#, label %then#, label %join#; then#:; %t# = add i32 A, K; br label %join#; join#:; %v# = phi i32 [ %t#, %then# ], [ B, %if# ]",
];

fn shader(size: usize) -> String {
    let mut random = fastrand::Rng::with_seed(5);
    let mut body = "  %sum0 = add i32 %v0, 1\n".to_owned();
    let count = size / 6;
    for number in 1..=count {
        let [a, b] = [(); 2].map(|()| format!("%v{}", random.usize(number.saturating_sub(10)..number)));
        let (constant, amount) = (random.u32(..) >> random.u32(..31), random.u32(1..17));
        let words = [("A", a), ("B", b), ("K", constant.to_string()), ("N", amount.to_string())];
        let statement = STATEMENTS[random.usize(..STATEMENTS.len())].replace("; ", "\n  ");
        let statement = words
            .iter()
            .fold(statement, |text, (word, meaning)| text.replace(&format!(" {word}"), &format!(" {meaning}")));
        let statement = statement.replace('#', &number.to_string());
        let previous = number - 1;
        writeln!(
            body,
            "  {statement}\n  %k{number} = mul i32 %sum{previous}, 31\n  %sum{number} = add i32 %k{number}, %v{number}"
        )
        .unwrap();
    }
    module(&(body + &store(&format!("%sum{count}"))))
}

/// Each instruction needs the one before, and every other one folds into it.
fn chain(size: usize) -> String {
    let operations = ["add", "add", "xor", "xor", "mul", "mul"];
    let link =
        |number: usize| format!("  %v{} = {} i32 %v{number}, {}\n", number + 1, operations[number % 6], 2 * number + 3);
    module(&((0..size).map(link).collect::<String>() + &store(&format!("%v{size}"))))
}

/// One switch whose cases meet in one phi.
fn wide_phi(size: usize) -> String {
    let cases = 0..size / 3;
    let targets: String = cases.clone().map(|case| format!("    i32 {case}, label %case{case}\n")).collect();
    let block = |case| {
        format!("case{case}:\n  %a{case} = add i32 %v0, {case}\n  %b{case} = shl i32 %a{case}, 1\n  br label %join\n")
    };
    let inputs: String = cases.clone().map(|case| format!(", [ %b{case}, %case{case} ]")).collect();
    let blocks: String = cases.map(block).collect();
    module(&format!(
        "  switch i32 %v0, label %join [\n{targets}  ]\n{blocks}join:\n  %all = phi i32 [ 1, %entry ]{inputs}\n{}",
        store("%all")
    ))
}

/// Guards that each dominate all the rest, with a check that the guard decides.
fn blocks(size: usize) -> String {
    let count = size / 6;
    let guard = |number: usize| {
        let next = number + 1;
        format!(
            "  %g{number} = icmp ult i32 %v{number}, {}\n  br i1 %g{number}, label %in{number}, label %out\nin{number}:\n  \
             %s{number} = add i32 %v{number}, 77\n  %c{number} = icmp ult i32 %s{number}, %v{number}\n  \
             %m{number} = select i1 %c{number}, i32 0, i32 %s{number}\n  %v{next} = mul i32 %m{number}, %v0\n",
            1_000_000 + number
        )
    };
    module(&format!(
        "{}{}  br label %out\nout:\n",
        (0..count).map(guard).collect::<String>(),
        store(&format!("%v{count}"))
    ))
}

/// A library of small functions that share one overflow intrinsic.
fn functions(size: usize) -> String {
    let function = |number: usize| {
        format!(
            "\ndefine i32 @f{number}(i32 %a, i32 %b) {{\n  %c = xor i32 %b, {number}\n  \
             %pair = call {{ i32, i1 }} @llvm.uadd.with.overflow.i32(i32 %a, i32 %c)\n  \
             %sum = extractvalue {{ i32, i1 }} %pair, 0\n  %wraps = extractvalue {{ i32, i1 }} %pair, 1\n  \
             %result = select i1 %wraps, i32 -1, i32 %sum\n  ret i32 %result\n}}\n"
        )
    };
    let library: String = (0..size / 6).map(function).collect();
    module(&store("%v0")) + &library + "\ndeclare { i32, i1 } @llvm.uadd.with.overflow.i32(i32, i32)\n"
}
