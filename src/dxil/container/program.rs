//! The parts that hold a module: DXIL, ILDB with its debug information, and STAT for reflection.

use super::{Code, Container, part_error, word_at};
use crate::dxil::model::Module;
use crate::dxil::shader::Shader;
use crate::dxil::{Error, bitcode, verify};

const HEADER_BYTES: usize = 24;
/// The bitcode's offset counts from the inner header, which starts with this word.
const INNER_MAGIC: &[u8; 4] = b"DXIL";
const INNER_AT: usize = 8;

#[derive(Clone, Copy)]
pub(super) struct Program<'a> {
    /// The kind of shader and the shader model.
    pub(super) version: u32,
    pub(super) dxil_version: u32,
    pub(super) bitcode: &'a [u8],
}

impl<'a> Program<'a> {
    pub(super) fn read(code: &Code, part: &'a [u8]) -> Result<Self, Error> {
        let field =
            |index: usize| word_at(part, 4 * index).ok_or_else(|| part_error(code, "it ends inside its header"));
        let (words, offset, length) = (field(1)? as usize, field(4)? as usize, field(5)? as usize);
        if field(2)?.to_le_bytes() != *INNER_MAGIC {
            return Err(part_error(code, "its header lacks the mark DXIL"));
        }
        if words.checked_mul(4) != Some(part.len()) {
            return Err(part_error(code, format!("its header gives {words} words, but it has {} bytes", part.len())));
        }
        let bitcode = part[INNER_AT..].get(offset..).and_then(|rest| rest.get(..length));
        let bitcode = bitcode.ok_or_else(|| {
            part_error(code, format!("its {length} bytes of bitcode at offset {offset} run past its end"))
        })?;
        Ok(Self { version: field(0)?, dxil_version: field(3)?, bitcode })
    }

    /// Without bitcode.
    pub(super) fn header_of(shader: Shader) -> Self {
        let [major, minor] = shader.module.words_of(shader.module.named("dx.version").first().copied());
        let version = shader.stage << 16 | (shader.model.0 << 4 | shader.model.1) as u32;
        Self { version, dxil_version: major << 8 | minor, bitcode: &[] }
    }

    /// Whether no runtime has been released for the shader model. Minor version 15 marks a library for offline linking.
    pub(super) fn is_preview(&self) -> bool {
        const NEWEST_RELEASED: u32 = 0x69;
        self.version & 0xff > NEWEST_RELEASED && self.version & 0xf != 0xf
    }

    pub(super) fn write(&self) -> Vec<u8> {
        let size = (HEADER_BYTES + self.bitcode.len()).next_multiple_of(4);
        let header = [
            self.version,
            size as u32 / 4,
            u32::from_le_bytes(*INNER_MAGIC),
            self.dxil_version,
            (HEADER_BYTES - INNER_AT) as u32,
            self.bitcode.len() as u32,
        ];
        let mut part = [header.map(u32::to_le_bytes).as_flattened(), self.bitcode].concat();
        part.resize(size, 0);
        part
    }
}

impl Container {
    pub(super) fn program(&self, code: &Code) -> Result<Option<Program<'_>>, Error> {
        self.part(code).map(|part| Program::read(code, part)).transpose()
    }

    /// Decoded and verified.
    pub(super) fn module(&self, code: &Code) -> Result<Option<Module>, Error> {
        let Some(program) = self.program(code)? else { return Ok(None) };
        let module = bitcode::read(program.bitcode).map_err(|error| part_error(code, error))?;
        verify(&module).map_err(|error| part_error(code, error))?;
        Ok(Some(module))
    }

    pub(super) fn replace_module(&mut self, code: &Code, module: &Module) -> Result<(), Error> {
        let Some(old) = self.program(code)? else { return Ok(()) };
        let part = Program { bitcode: &bitcode::write(module), ..old }.write();
        self.edit(code, |_| Ok(part))
    }
}
