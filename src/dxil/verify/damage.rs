//! Damage to the model itself, which reaches what no reader would build but a faulty pass might.

use crate::dxil::model::{Module, TypeId, Value};
use crate::dxil::{Document, Wishes, bitcode, text};

pub(in crate::dxil) fn read(bytes: &[u8]) -> Module {
    Document::read(bytes, Wishes::default(), true).unwrap_or_else(|refusal| panic!("{refusal:?}")).module
}

/// Makes the one edit that `seed` stands for. `None` if it falls on a block that earlier edits have emptied.
pub(in crate::dxil) fn apply(module: &mut Module, seed: u64) -> Option<()> {
    let random = &mut fastrand::Rng::with_seed(seed);
    let all: Vec<_> = module.functions.iter().flat_map(|function| function.instructions().cloned()).collect();
    let other = random.choice(all)?;
    let (operand, ty) = (random.choice(other.operands.clone()), TypeId(random.u32(..module.types.len() as u32)));
    let bodies: Vec<_> = module.functions.iter_mut().filter(|function| !function.blocks.is_empty()).collect();
    let function = random.choice(bodies)?;
    let block = &mut random.choice(&mut function.blocks)?.instructions;
    let (at, to) = (random.choice(0..block.len())?, random.usize(..block.len()));
    match random.u8(..8) {
        0 => block[at].operation = other.operation,
        1 => block[at].operands = other.operands,
        2 => block.swap(at, to),
        3 => drop(block.remove(at)),
        4 => random.choice(&mut function.locals).into_iter().for_each(|local| local.ty = ty),
        _ => random.choice(&mut block[at].operands).into_iter().for_each(|it| *it = operand.unwrap_or(Value::Block(0))),
    }
    Some(())
}

/// What the verifier lets pass must survive both writers, and come back the same. Gives the bitcode.
pub(in crate::dxil) fn written(module: &Module) -> Result<Vec<u8>, &'static str> {
    let print = |module: &Module| text::print(module, usize::MAX).expect("there is no limit");
    let (printed, encoded) = (print(module), bitcode::write(module));
    if bitcode::write(&read(&encoded)) != encoded {
        return Err("the bitcode does not read back");
    }
    if print(&read(printed.as_bytes())) != printed {
        return Err("the text does not read back");
    }
    Ok(encoded)
}
