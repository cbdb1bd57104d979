//! Checks the chains of metadata that LLVM's verifier follows without a look, and on which it would hang or crash.

use rustc_hash::FxHashSet;

use super::Error;
use crate::llvm::ir::{Instruction, Metadata, Module, Value};

pub(super) fn check(module: Module) -> Result<(), Error> {
    let (mut chains, tbaa) = (Chains::default(), module.metadata_kind("tbaa"));
    for function in module.functions() {
        for instruction in function.instructions() {
            let checked = chains.debug(instruction).and_then(|()| chains.alias_tag(instruction.attachment(tbaa)));
            let place = || format!("`{:?}` in @{}", *instruction, function.name().escape_ascii());
            checked.map_err(|cause| Error::Metadata { place: place(), cause })?;
        }
    }
    Ok(())
}

type Checked<T = ()> = Result<T, &'static str>;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Chain {
    /// From a location to the one that it was inlined at.
    Inlining,
    /// From a block to the scope around it, up to a subprogram.
    Scopes,
    /// From a typedef or a qualifier to its type.
    Types,
    AliasTypes,
}

#[derive(Default)]
struct Chains {
    /// The nodes from which a chain is known to be sound.
    sound: FxHashSet<(Chain, Metadata)>,
}

fn class(node: Metadata) -> &'static [u8] {
    node.debug_details().0
}

impl Chains {
    fn debug(&mut self, instruction: Instruction) -> Checked {
        self.follow(Chain::Inlining, instruction.location())?;
        let arguments = instruction.is_debug().then(|| instruction.arguments().filter_map(Value::as_metadata));
        for variable in arguments.into_iter().flatten().filter(|&node| class(node) == b"DILocalVariable") {
            self.follow(Chain::Scopes, variable.operand(0))?;
            self.follow(Chain::Types, variable.operand(3))?;
        }
        Ok(())
    }

    fn follow(&mut self, chain: Chain, mut next: Option<Metadata>) -> Checked {
        let mut path = FxHashSet::default();
        while let Some(node) = next.filter(|&node| !self.sound.contains(&(chain, node))) {
            if !path.insert((chain, node)) {
                return Err("its debug information has a location, a scope or a type that lies inside itself");
            }
            next = self.step(chain, node)?;
        }
        self.sound.extend(path);
        Ok(())
    }

    fn step(&mut self, chain: Chain, node: Metadata) -> Checked<Option<Metadata>> {
        match (chain, class(node)) {
            (Chain::Inlining, b"DILocation") => self.follow(Chain::Scopes, node.operand(0)).map(|()| node.operand(1)),
            (Chain::Inlining, _) => Err("its location, or one that it was inlined at, is another kind of node"),
            (Chain::Scopes, b"DISubprogram") => Ok(None),
            (Chain::Scopes, b"DILexicalBlock" | b"DILexicalBlockFile") if node.operand(1).is_some() => {
                Ok(node.operand(1))
            }
            (Chain::Scopes, _) => Err("its debug information has a scope that lies in no subprogram"),
            (_, b"DIDerivedType") => Ok(node.operand(3)),
            _ => Ok(None),
        }
    }

    fn alias_tag(&mut self, tag: Option<Metadata>) -> Checked {
        let mut pending = Vec::from_iter(tag);
        while let Some(node) = pending.pop() {
            if self.sound.insert((Chain::AliasTypes, node)) {
                // A root may have null for a parent.
                let is_root = node.operands().len() == 2 && node.operand(0).is_some_and(|it| it.as_string().is_some());
                for operand in node.operands().filter(|operand| operand.is_some() || !is_root) {
                    pending.push(operand.ok_or("its `tbaa` metadata holds a null")?);
                }
            }
        }
        Ok(())
    }
}
