//! A shader's PDB. One of its streams is a container, with the debug module, the sources and the shader's hash.

use super::{Container, DEBUG_NAME, DEBUG_PROGRAM, HASH, MAGIC, PROGRAM, UNSIGNED, agreement, bytes_of, hash, msf};
use crate::dxil::Error;
use crate::dxil::model::Module;

const IDENTITY_STREAM: usize = 1;
const CONTAINER_STREAM: usize = 5;
/// The shader's hash follows a version, a time stamp and an age.
const IDENTIFIER: std::ops::Range<usize> = 12..28;
const VERSION: u32 = 20_000_404;

pub(super) struct Pdb {
    streams: Vec<Vec<u8>>,
    container: Container,
}

fn read_streams(bytes: &[u8]) -> Result<Vec<Vec<u8>>, Error> {
    let streams = msf::read(bytes).map_err(Error::Pdb)?;
    let holds_shader = streams.get(CONTAINER_STREAM).is_some_and(|stream| stream.starts_with(MAGIC));
    if !holds_shader || streams[IDENTITY_STREAM].len() < IDENTIFIER.end {
        return Err(Error::Pdb("it describes no shader".into()));
    }
    Ok(streams)
}

/// Of a container or a PDB.
pub(crate) fn shader_hash(file: &[u8]) -> Option<[u8; 16]> {
    if file.starts_with(MAGIC) {
        let container = Container::read_layout(file).ok().filter(|container| container.part(PROGRAM).is_some())?;
        hash::digest(&container).ok()?.try_into().ok()
    } else {
        read_streams(file).ok()?[IDENTITY_STREAM][IDENTIFIER].try_into().ok()
    }
}

impl Pdb {
    /// Reads the PDB of `shader`, whose module is `shipped`, with the debug module that it holds.
    pub(super) fn read(bytes: &[u8], shader: &Container, shipped: &Module) -> Result<(Self, Option<Module>), Error> {
        let streams = read_streams(bytes)?;
        let stated = &streams[IDENTITY_STREAM][IDENTIFIER];
        if let Some(digest) = hash::stated_digest(shader).filter(|&digest| digest != stated) {
            let [stated, digest] = [stated, digest].map(hash::spelt);
            return Err(Error::Pdb(format!(
                "it belongs to the shader with the hash {stated}, and this one has {digest}"
            )));
        }
        let decode = || {
            let container = Container::read(&streams[CONTAINER_STREAM])?;
            let module = container.module(DEBUG_PROGRAM)?;
            module.iter().try_for_each(|module| agreement::check_debug_module(shader, shipped, &container, module))?;
            Ok((container, module))
        };
        let (container, module) = decode().map_err(Error::in_pdb)?;
        Ok((Self { streams, container }, module))
    }

    /// Whether it holds only the sources and the options to compile them with.
    pub(super) fn is_slim(&self) -> bool {
        self.container.part(DEBUG_PROGRAM).is_none()
    }

    /// A PDB that holds just the debug module which `shader` embeds.
    pub(super) fn of_embedded(shader: &Container) -> Option<Self> {
        shader.part(DEBUG_PROGRAM)?;
        let parts = shader.parts.iter().filter(|(code, _)| [DEBUG_NAME, HASH, DEBUG_PROGRAM].contains(&code));
        let container = Container { bypass: None, parts: parts.cloned().collect(), trailer: Vec::new() };
        let mut streams = vec![Vec::new(); CONTAINER_STREAM + 1];
        // An empty table of named streams ends it: no names, no entries, and a capacity of one.
        streams[IDENTITY_STREAM] = bytes_of(&[VERSION, 0, 1, 0, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0]);
        Some(Self { streams, container })
    }

    /// The file for `shader`, whose hash is `digest`. `module` takes the place of the debug module.
    pub(super) fn write(&self, shader: &Container, digest: &[u8], module: Option<&Module>) -> Result<Vec<u8>, Error> {
        let mut container = Container { bypass: Some(UNSIGNED), ..self.container.clone() };
        for code in [DEBUG_NAME, HASH] {
            shader.part(code).into_iter().try_for_each(|part| container.edit(code, |_| Ok(part.to_vec())))?;
        }
        module.into_iter().try_for_each(|module| container.replace_module(DEBUG_PROGRAM, module))?;
        let mut streams = self.streams.clone();
        streams[IDENTITY_STREAM][IDENTIFIER].copy_from_slice(digest);
        streams[CONTAINER_STREAM] = container.write();
        Ok(msf::write(&streams))
    }
}
