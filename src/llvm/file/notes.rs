//! What LLVM 3.7 says and LLVM 14 has no place for. It travels inside the module, as metadata that is never written.

use crate::llvm::ir::{Instruction, Metadata, Module, Opcode};

/// The start of each name here.
pub(super) const PREFIX: &str = "shadefold.";

/// A named list of `!{node, !"field", value}`: the fields that 3.7's debug nodes have lost since.
pub(super) const FIELDS: &str = "shadefold.notes";

/// The field in a note which says that 3.7 had the node uniqued, where LLVM 14 wants it distinct.
pub(super) const UNIQUED: &str = "uniqued";

/// An attachment with the offset operand of `llvm.dbg.value`, where that is not zero.
pub(super) const OFFSET: &str = "shadefold.offset";

/// An attachment on a load, store or alloca that states no alignment. LLVM 14 fills in its own, which is too large
/// for vectors: DXIL aligns them like their lanes.
pub(super) const DEFAULT_ALIGNMENT: &str = "shadefold.default_align";

pub(super) struct Note {
    pub(super) node: Metadata,
    pub(super) field: Vec<u8>,
    /// `None` also once the function or the global that it named has been erased.
    pub(super) value: Option<Metadata>,
    /// What LLVM 14 attaches to that value instead, if not the node itself.
    attachment: Option<Metadata>,
}

pub(super) fn read(module: Module) -> impl Iterator<Item = Note> {
    module.named_metadata(FIELDS).into_iter().filter_map(|note| {
        let field = note.operand(1)?.as_string()?.to_vec();
        Some(Note { node: note.operand(0)?, field, value: note.operand(2), attachment: note.operand(3) })
    })
}

/// `stated` tells for each load, store and alloca, in order, whether it had an alignment.
pub(super) fn mark_default_alignments(module: Module, stated: &[bool]) {
    if stated.iter().all(|&stated| stated) {
        return;
    }
    let (kind, mark) = (module.metadata_kind(DEFAULT_ALIGNMENT), module.tuple(&[]));
    let is_access = |it: &Instruction| matches!(it.opcode(), Opcode::Load | Opcode::Store | Opcode::Alloca);
    let accesses = module.functions().flat_map(|function| function.instructions()).filter(is_access);
    accesses.zip(stated).filter(|&(_, &stated)| !stated).for_each(|(access, _)| access.attach(kind, Some(mark)));
}

/// For a module that stays in LLVM 14: links functions and globals to their debug nodes, and drops the notes.
pub(super) fn settle(module: Module) {
    for Note { node, field, value, attachment } in read(module) {
        let Some(value) = value.and_then(Metadata::as_value) else { continue };
        let is_defined = value.as_function().is_some_and(|function| !function.is_declaration());
        if field == b"function" && is_defined && value.symbol_attachments().is_empty() {
            value.add_debug_attachment(node);
        } else if let (Some(global), Some(attachment)) = (value.as_global(), attachment) {
            global.add_debug_attachment(attachment);
        }
    }
    module.erase_named_metadata(FIELDS);
    // Without its offset, such a value would claim the wrong part of its variable.
    let offset = module.metadata_kind(OFFSET);
    let instructions = module.functions().flat_map(|function| function.instructions());
    instructions.filter(|it| it.is_debug() && it.attachment(offset).is_some()).for_each(Instruction::erase);
}
