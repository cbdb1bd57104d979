//! Metadata: what may stand where, how deep it goes, and the chains of debug nodes that a reader follows to their end.

use super::{Checked, Invalid, Verifier, require};
use crate::dxil::limits::MAX_CHAIN;
use crate::dxil::model::debug::{Kind, Node, reference};
use crate::dxil::model::{Attachments, Instruction, Metadata, MetadataId, Module, Value};
use crate::dxil::text::Quotes;

const TOO_DEEP: &str = "nodes hold one another deeper than the limit of 1000";
const _: () = assert!(MAX_CHAIN == 1000, "the message states it");

impl Verifier<'_> {
    pub(super) fn metadata(&self) -> Result<(), Invalid> {
        let module = self.module;
        for (name, nodes) in &module.named_metadata {
            require(
                !name.is_empty() && nodes.iter().all(|&id| module[id].is_node()),
                "a list must have a name, and hold only nodes",
            )
            .map_err(|cause| Invalid::new(format!("!{}", name.escape_ascii()), cause))?;
        }
        let mut heights = Heights { module, known: vec![None; module.metadata.len()], stack: Vec::new() };
        for id in (0..module.metadata.len() as u32).map(MetadataId) {
            let checked = self.content(&module[id]).and_then(|()| heights.measure(id));
            checked.map_err(|cause| Invalid::new(format!("`{}`", Quotes::new(module).metadata(id)), cause))?;
        }
        Ok(())
    }

    fn content(&self, metadata: &Metadata) -> Checked {
        match metadata {
            Metadata::Value(value) => self.type_of(*value, &[]).map(drop),
            Metadata::Debug(node) => node.fields().try_for_each(|(field, value)| {
                let target = || reference(value).map(|id| &self.module[id]);
                match field.kind {
                    Kind::Text => require(matches!(target(), None | Some(Metadata::String(_))), "a text is no string"),
                    Kind::LocationScope => require(target().is_some_and(Metadata::is_node), "it has no scope"),
                    _ => Ok(()),
                }
            }),
            _ => Ok(()),
        }
    }

    pub(super) fn attachments(&self, attachments: &Attachments) -> Checked {
        let are_sound = attachments.iter().all(|(kind, id)| !kind.is_empty() && self.module[*id].is_node());
        require(are_sound, "an attachment must have a name, and be a node")
    }
}

/// How long a chain of nodes starts at each. One that is being measured counts as flat, which cuts cycles.
struct Heights<'a> {
    module: &'a Module,
    known: Vec<Option<u16>>,
    /// Nodes to enter, and under the operands of each that was entered, that node again with `true`.
    stack: Vec<(MetadataId, bool)>,
}

impl Heights<'_> {
    fn measure(&mut self, root: MetadataId) -> Checked {
        let module = self.module;
        // Most nodes are locations, and come after their operands.
        let above = |height: u16, it: MetadataId| {
            Some(height.max(if module[it].is_node() { self.known[it.index()]? + 1 } else { 0 }))
        };
        if self.known[root.index()].is_none()
            && let Some(height) = module[root].references().try_fold(0, above)
        {
            self.known[root.index()] = Some(height);
            return require(usize::from(height) <= MAX_CHAIN, TOO_DEEP);
        }
        self.stack.push((root, false));
        while let Some((id, is_entered)) = self.stack.pop() {
            let nodes = || module[id].references().filter(|&operand| module[operand].is_node());
            if is_entered {
                let height = nodes().filter_map(|operand| self.known[operand.index()]).max().map_or(0, |it| it + 1);
                require(usize::from(height) <= MAX_CHAIN, TOO_DEEP)?;
                self.known[id.index()] = Some(height);
            } else if self.known[id.index()].is_none() {
                self.known[id.index()] = Some(0);
                self.stack.push((id, true));
                self.stack.extend(nodes().filter(|it| self.known[it.index()].is_none()).map(|it| (it, false)));
            }
        }
        Ok(())
    }
}

#[derive(Clone, Copy)]
enum Chain {
    /// From a location to the one that it was inlined at.
    Inlining,
    /// From a block to the scope around it, up to a subprogram.
    Scopes,
    /// From a typedef or a qualifier to its type.
    Types,
}

pub(super) struct Chains<'a> {
    module: &'a Module,
    /// For each node and chain, the number of the walk that first came by; zero for none.
    walked: Vec<[u32; 3]>,
    walks: u32,
}

impl<'a> Chains<'a> {
    pub(super) fn new(module: &'a Module) -> Self {
        Self { module, walked: vec![[0; 3]; module.metadata.len()], walks: 0 }
    }

    fn debug_node(&self, id: MetadataId) -> Option<&'a Node> {
        if let Metadata::Debug(node) = &self.module[id] { Some(node) } else { None }
    }

    pub(super) fn check(&mut self, instruction: &Instruction) -> Checked {
        require(
            instruction.attachments.iter().all(|(kind, _)| kind != b"dbg"),
            "its location stands among its attachments",
        )?;
        self.follow(Chain::Inlining, instruction.location)?;
        for operand in &instruction.operands {
            if let Value::Metadata(id) = *operand
                && let Some(variable) = self.debug_node(id).filter(|node| node.class.name == "DILocalVariable")
            {
                self.follow(Chain::Scopes, variable.reference("scope"))?;
                self.follow(Chain::Types, variable.reference("type"))?;
            }
        }
        Ok(())
    }

    fn follow(&mut self, chain: Chain, mut next: Option<MetadataId>) -> Checked {
        self.walks += 1;
        let walk = self.walks;
        while let Some(id) = next {
            match &mut self.walked[id.index()][chain as usize] {
                first @ 0 => *first = walk,
                first => {
                    return require(
                        *first != walk,
                        "its debug information has a location, a scope or a type that lies inside itself",
                    );
                }
            }
            next = self.step(chain, id)?;
        }
        Ok(())
    }

    fn step(&mut self, chain: Chain, id: MetadataId) -> Checked<Option<MetadataId>> {
        let node = self.debug_node(id);
        if let (Chain::Inlining, Some([scope, inlined_at])) = (chain, node.and_then(Node::as_location)) {
            return self.follow(Chain::Scopes, scope).map(|()| inlined_at);
        }
        let field = |name| node?.reference(name);
        match (chain, node.map_or("", |node| node.class.name)) {
            (Chain::Inlining, _) => Err("its location, or one that it was inlined at, is another kind of node"),
            (Chain::Scopes, "DISubprogram") => Ok(None),
            (Chain::Scopes, "DILexicalBlock" | "DILexicalBlockFile") if field("scope").is_some() => Ok(field("scope")),
            (Chain::Scopes, _) => Err("its debug information has a scope that lies in no subprogram"),
            (Chain::Types, "DIDerivedType") => Ok(field("baseType")),
            (Chain::Types, _) => Ok(None),
        }
    }
}
