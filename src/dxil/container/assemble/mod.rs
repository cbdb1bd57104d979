//! Makes a container for a finished module. Every part is worked out from the metadata and the code, as the validator
//! does when it compares them.

mod library;
mod nodes;
mod signature;
mod stages;
mod state;

use super::program::Program;
use super::{
    Code, Container, DEBUG_PROGRAM, FEATURES, HASH, PIPELINE_STATE, PREVIEW, PROGRAM, ROOT_SIGNATURE, RUNTIME_DATA,
    SIGNATURES, hash,
};
use crate::dxil::model::{MetadataId, Module};
use crate::dxil::shader::{Needs, PATCH, Shader, flags, stage};
use crate::dxil::{Error, bitcode};

/// What a container holds in parts of their own, where the validator refuses it in a module.
const MOVED_LISTS: [&str; 2] = [ROOT_SIGNATURE_LIST, library::SUBOBJECTS_LIST];
const ROOT_SIGNATURE_LIST: &str = "dx.rootSignature";

/// The signed file. The module must have been verified. With debug information it becomes part ILDB as well.
pub(in crate::dxil) fn assemble(mut module: Module, strip_debug: bool) -> Result<Vec<u8>, Error> {
    let shader =
        Shader::of(&module).ok_or(Error::Unfinished("!dx.shaderModel names no shader model, or DXC has paused it"))?;
    let mut parts = description(shader)?;
    let (has_hash, header) = (shader.validator >= (1, 5), Program::header_of(shader));

    module.named_metadata.retain(|(name, _)| !MOVED_LISTS.iter().any(|it| it.as_bytes() == name));
    if module.has_debug_information() {
        let debug = || (*DEBUG_PROGRAM, Program { bitcode: &bitcode::write(&module), ..header }.write());
        parts.extend((!strip_debug).then(debug));
        module.strip_debug_information();
    }
    let bitcode = bitcode::write(&module);
    parts.extend(has_hash.then(|| (*HASH, hash::part_for(&bitcode))));
    parts.push((*PROGRAM, Program { bitcode: &bitcode, ..header }.write()));
    Ok(Container { bypass: header.is_preview().then_some(PREVIEW), parts, trailer: Vec::new() }.write())
}

/// The parts that come before the code.
fn description(shader: Shader) -> Result<Vec<(Code, Vec<u8>)>, Error> {
    let module = shader.module;
    let entry = shader.entries().next().ok_or(Error::Unfinished("it has no !dx.entryPoints"))?;
    let needs = Needs::of(module, library::has_tier_1_1_subobjects(module)).expect("it is a shader");
    let mut parts = vec![(*FEATURES, flags::features(shader.declared_flags()).to_le_bytes().into())];
    if shader.stage == stage::LIBRARY {
        parts.push((*RUNTIME_DATA, library::part(shader, &needs)));
        return Ok(parts);
    }
    let is_present = |&(index, _): &(usize, _)| index != PATCH || !entry.signature(PATCH).is_empty();
    let signatures = SIGNATURES.into_iter().enumerate().filter(is_present);
    parts.extend(signatures.map(|(index, code)| (*code, signature::part(entry, index))));
    parts.push((*PIPELINE_STATE, state::part(entry, &needs)?));
    let root_signature = module.named(ROOT_SIGNATURE_LIST).first().map(|&node| bytes_in(module, Some(node)));
    parts.extend(root_signature.map(|bytes| (*ROOT_SIGNATURE, bytes)));
    Ok(parts)
}

/// The array of bytes that a node holds.
fn bytes_in(module: &Module, node: Option<MetadataId>) -> Vec<u8> {
    module.numbers_in(node).map(|byte| byte as u8).collect()
}

/// Four fields of a byte each, which are cut to fit.
fn packed(bytes: [u32; 4]) -> u32 {
    u32::from_le_bytes(bytes.map(|byte| byte as u8))
}

/// Two fields of 16 bits each, which are cut to fit.
fn halves(low: u32, high: u32) -> u32 {
    low & 0xffff | high << 16
}
