//! A front end in miniature: it builds a compute shader through inkwell, as DXC builds one through LLVM, has
//! shadefold fold the overflow checks, and prints DXIL. Statistics go to standard error.

mod shader;

use std::io::{self, Write};

use shadefold::inkwell::IntPredicate;
use shadefold::inkwell::context::Context;
use shadefold::inkwell::intrinsics::Intrinsic;
use shadefold::inkwell::values::IntValue;
use shadefold::{Options, Pipeline};

use shader::{Result, Shader};

/// What a parser would hand over. `Word` is this thread's word of the buffer.
enum Expression<'a> {
    Word,
    And(&'a Self, u32),
    ShiftRight(&'a Self, u32),
    /// As a shader author spells it: `a + b < a ? ~0 : a + b`.
    SaturatingAdd(&'a Self, &'a Self),
    /// As a built-in function: it becomes `llvm.umul.with.overflow`, which DXIL forbids.
    SaturatingMultiply(&'a Self, &'a Self),
}

fn main() -> Result<()> {
    use Expression::*;
    let (low, high) = (And(&Word, 0xffff), ShiftRight(&Word, 16));
    let area = SaturatingMultiply(&low, &high);
    let program = SaturatingAdd(&SaturatingAdd(&low, &high), &area);

    let context = Context::create();
    let shader = Shader::begin(&context)?;
    let module = shader.finish(emit(&shader, &program)?)?;

    let passes: Pipeline = "instcombine,lower-overflow,O".parse()?;
    let (module, report) = passes.run_on_copy(module, &Options::default())?;
    eprintln!("{} instructions became {}", report.instructions_before, report.instructions_after);
    for (rule, count) in &report.rewrites {
        eprintln!("{count:4}  {rule}");
    }

    // The triple selects LLVM 3.7's dialect.
    let mut options = Options::default();
    options.text = true;
    Ok(io::stdout().write_all(&shadefold::write_module(&module, &options)?)?)
}

fn emit<'ctx>(shader: &Shader<'ctx>, expression: &Expression) -> Result<IntValue<'ctx>> {
    let build = &shader.builder;
    let (value, overflowed) = match *expression {
        Expression::Word => return Ok(shader.word),
        Expression::And(a, mask) => return Ok(build.build_and(emit(shader, a)?, shader.uint(mask), "masked")?),
        Expression::ShiftRight(a, by) => {
            return Ok(build.build_right_shift(emit(shader, a)?, shader.uint(by), false, "shifted")?);
        }
        Expression::SaturatingAdd(a, b) => {
            let a = emit(shader, a)?;
            let sum = build.build_int_add(a, emit(shader, b)?, "sum")?;
            (sum, build.build_int_compare(IntPredicate::ULT, sum, a, "wrapped")?)
        }
        Expression::SaturatingMultiply(a, b) => {
            let multiply = Intrinsic::find("llvm.umul.with.overflow")
                .and_then(|intrinsic| intrinsic.get_declaration(&shader.module, &[shader.word.get_type().into()]))
                .ok_or("LLVM lacks the intrinsic")?;
            let pair = build.build_call(multiply, &[emit(shader, a)?.into(), emit(shader, b)?.into()], "pair")?;
            let pair = pair.try_as_basic_value().unwrap_basic().into_struct_value();
            let field = |index, name| build.build_extract_value(pair, index, name).map(|field| field.into_int_value());
            (field(0, "product")?, field(1, "overflowed")?)
        }
    };
    Ok(build.build_select(overflowed, shader.uint(u32::MAX), value, "saturated")?.into_int_value())
}
