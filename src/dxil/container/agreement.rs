//! Checks that the parts of a container describe the same shader.

use std::collections::BTreeSet;
use std::mem::discriminant;

use super::program::Program;
use super::{
    Container, Cursor, DEBUG_PROGRAM, FEATURES, PIPELINE_STATE, PROGRAM, RUNTIME_DATA, SIGNATURES, debug_name, hash,
    part_error, psv, rdat, string_at, words,
};
use crate::dxil::Error;
use crate::dxil::model::{ConstantKind, Function, Instruction, Module, Operation, Value};
use crate::dxil::shader::{Shader, flags};

pub(super) fn check(container: &Container, shipped: &Module, debug: Option<&Module>) -> Result<(), Error> {
    let program = container.program(PROGRAM)?.expect("the module came from it");
    debug.into_iter().try_for_each(|debug| check_debug_module(container, shipped, container, debug))?;
    hash::check(container)?;
    debug_name::read(container)?;
    let Some(shader) = Shader::of(shipped) else { return Ok(()) };
    let each = |code, check: &dyn Fn(&[u8]) -> Result<(), String>| {
        container.part(code).map_or(Ok(()), check).map_err(|cause| part_error(code, cause))
    };
    each(PROGRAM, &|_| header(&program, shader))?;
    each(FEATURES, &|part| features(part, shader))?;
    each(PIPELINE_STATE, &|part| psv::check(part, shader))?;
    each(RUNTIME_DATA, &|part| rdat::check(part, shader, shipped))?;
    SIGNATURES.into_iter().enumerate().try_for_each(|(index, code)| each(code, &|part| signature(part, shader, index)))
}

/// `debug` is from part ILDB of `holder`, which is the shader's own container or that of its PDB.
pub(super) fn check_debug_module(
    shader: &Container,
    shipped: &Module,
    holder: &Container,
    debug: &Module,
) -> Result<(), Error> {
    let (program, copy) =
        shader.program(PROGRAM)?.zip(holder.program(DEBUG_PROGRAM)?).expect("the modules came from them");
    same_program(&program, shipped, &copy, debug).map_err(|cause| part_error(DEBUG_PROGRAM, cause))
}

fn header(program: &Program, shader: Shader) -> Result<(), String> {
    let version = Program::header_of(shader).version;
    if program.version != version {
        return Err(format!(
            "its header gives stage and shader model as {:#x}, but its module as {version:#x}",
            program.version
        ));
    }
    Ok(())
}

fn features(part: &[u8], shader: Shader) -> Result<(), String> {
    let stated = part.try_into().map(u64::from_le_bytes).map_err(|_| format!("it has {} bytes, not 8", part.len()))?;
    match flags::features(shader.declared_flags()) {
        implied if implied == stated => Ok(()),
        implied => {
            Err(format!("it gives the features {stated:#x}, but the shader flags in part DXIL imply {implied:#x}"))
        }
    }
}

/// Some system values are left out of the part, but only those without a register.
fn signature(part: &[u8], shader: Shader, index: usize) -> Result<(), String> {
    const ROW_BYTES: usize = 32;
    let mut header = Cursor(part);
    let (count, start) = (header.word("its header")?, header.word("its header")?);
    let mut listed = BTreeSet::new();
    for row in Cursor(part.get(start..).unwrap_or_default()).take(count, ROW_BYTES, "its rows")?.chunks(ROW_BYTES) {
        let fields: Vec<_> = words(row).collect();
        listed.insert((string_at(part, fields[1])?.to_ascii_uppercase(), fields[2]));
    }
    let elements = shader.entries().next().map(|entry| entry.signature(index)).unwrap_or_default();
    let declared = |only_placed: bool| -> BTreeSet<_> {
        let elements = elements.iter().filter(|element| element.place.is_some() || !only_placed);
        elements.flat_map(|it| it.indices.iter().map(|&index| (it.name.to_ascii_uppercase(), index))).collect()
    };
    match listed.difference(&declared(false)).chain(declared(true).difference(&listed)).next() {
        Some((name, index)) => {
            Err(format!("it disagrees with part DXIL on the semantic {}{index}", name.escape_ascii()))
        }
        None => Ok(()),
    }
}

/// The shipped module is made anew from the debug one, so a difference between them would change the shader.
fn same_program(program: &Program, shipped: &Module, copy: &Program, debug: &Module) -> Result<(), String> {
    if (program.version, program.dxil_version) != (copy.version, copy.dxil_version) {
        return Err("its header gives another stage or version than that of part DXIL".into());
    }
    match first_difference(shipped, debug) {
        Some(function) => {
            Err(format!("its code for @{} is not that of part DXIL", function.symbol.name.escape_ascii()))
        }
        None => Ok(()),
    }
}

/// The first function whose code is not the same in both. Types, aggregates and debug information are not compared.
pub(super) fn first_difference<'a>(one: &'a Module, other: &'a Module) -> Option<&'a Function> {
    let (mut ours, mut theirs) = (bodies(one), bodies(other));
    loop {
        match (ours.next(), theirs.next()) {
            (Some(a), Some(b)) if a.symbol.name == b.symbol.name && code(one, a).eq(code(other, b)) => {}
            (a, b) => return a.or(b),
        }
    }
}

fn bodies(module: &Module) -> impl Iterator<Item = &Function> {
    module.functions.iter().filter(|function| !function.blocks.is_empty())
}

/// A piece of code, in terms that do not depend on a module's numbering.
#[derive(PartialEq)]
enum Token<'a> {
    Operation(&'a Operation),
    OperationWithTypes(std::mem::Discriminant<Operation>),
    Symbol(&'a [u8]),
    Number(&'a [u64]),
    Constant(std::mem::Discriminant<ConstantKind>),
    Local(Value),
}

fn code<'a>(module: &'a Module, function: &'a Function) -> impl Iterator<Item = Token<'a>> {
    let operand = |&value: &Value| match value {
        _ if let Some(name) = module.name_of(value) => Token::Symbol(name),
        Value::Constant(id) if let ConstantKind::Bits(words) = &module[id].kind => Token::Number(words),
        Value::Constant(id) => Token::Constant(discriminant(&module[id].kind)),
        _ => Token::Local(value),
    };
    let is_debug =
        |it: &Instruction| it.operands.iter().any(|it| matches!(it, Value::Metadata(_) | Value::LocalMetadata(_)));
    function.instructions().filter(move |instruction| !is_debug(instruction)).flat_map(move |instruction| {
        let operation = match &instruction.operation {
            it @ (Operation::Gep { .. } | Operation::Call { .. } | Operation::Alloca { .. }) => {
                Token::OperationWithTypes(discriminant(it))
            }
            operation => Token::Operation(operation),
        };
        [operation].into_iter().chain(instruction.operands.iter().map(operand))
    })
}
