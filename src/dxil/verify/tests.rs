//! Seeded damage to the model itself, which reaches what no reader would build but a faulty pass might.

use super::verify;
use crate::dxil::model::{Module, TypeId, Value};
use crate::dxil::{Document, Wishes, bitcode, text};

const INPUTS: [&str; 2] =
    [include_str!("../../../tests/dxil/inputs/everything.ll"), include_str!("../../../tests/dxil/inputs/debug.ll")];

fn read(bytes: &[u8]) -> Module {
    Document::read(bytes, Wishes::default(), true).unwrap_or_else(|refusal| panic!("{refusal:?}")).module
}

fn damage(module: &mut Module, random: &mut fastrand::Rng) {
    let all: Vec<_> = module.functions.iter().flat_map(|function| function.instructions().cloned()).collect();
    let other = random.choice(all).unwrap();
    let (operand, ty) = (random.choice(other.operands.clone()), TypeId(random.u32(..module.types.len() as u32)));
    let bodies: Vec<_> = module.functions.iter_mut().filter(|function| !function.blocks.is_empty()).collect();
    let function = random.choice(bodies).unwrap();
    let block = &mut random.choice(&mut function.blocks).unwrap().instructions;
    let (at, to) = (random.usize(..block.len()), random.usize(..block.len()));
    match random.u8(..8) {
        0 => block[at].operation = other.operation,
        1 => block[at].operands = other.operands,
        2 => block.swap(at, to),
        3 => drop(block.remove(at)),
        4 => random.choice(&mut function.locals).into_iter().for_each(|local| local.ty = ty),
        _ => random.choice(&mut block[at].operands).into_iter().for_each(|it| *it = operand.unwrap_or(Value::Block(0))),
    }
}

/// What the verifier lets pass must survive both writers, and come back the same.
#[test]
fn a_damaged_module_is_refused_or_can_be_written() {
    for whole in INPUTS.map(|input| read(input.as_bytes())) {
        let mut causes = std::collections::BTreeSet::new();
        for seed in 0..1500 {
            let mut module = whole.clone();
            damage(&mut module, &mut fastrand::Rng::with_seed(seed));
            causes.insert(verify(&module).map_err(|invalid| invalid.cause).map(|()| {
                let [printed, encoded] =
                    [text::print(&module, usize::MAX).unwrap().into_bytes(), bitcode::write(&module)];
                assert_eq!(bitcode::write(&read(&encoded)), encoded, "seed {seed}");
                assert_eq!(text::print(&read(&printed), usize::MAX).unwrap().as_bytes(), printed, "seed {seed}");
            }));
        }
        assert!(causes.contains(&Ok(())) && causes.len() > 12, "{causes:?}");
    }
}
