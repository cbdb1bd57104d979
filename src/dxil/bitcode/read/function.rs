//! Function bodies, around their instructions.

use super::instruction::Operands;
use super::{Decoded, Entry, Reader, Record, look_up, malformed, narrow, text};
use crate::dxil::bitcode::codes::{block, code, metadata, name};
use crate::dxil::model::debug::{LOCATION, Node, encode_reference};
use crate::dxil::model::{
    Attachments, Block, Instruction, Local, Metadata, MetadataId, Name, Type, Value, sort_attachments,
};

/// In the code of a function that has debug information, about this many come with each new location.
const BYTES_PER_LOCATION: usize = 16;

/// The results of a function's instructions are numbered after its parameters and constants.
pub(super) struct Numbering {
    pub(super) parameters: usize,
}

#[derive(Default)]
struct Body {
    locals: Vec<Local>,
    blocks: Vec<Block>,
    /// For each block, the index in the function of its first instruction.
    block_starts: Vec<usize>,
    instruction_count: usize,
    /// As the function states it.
    block_count: u64,
    attachments: Attachments,
    last_location: Option<MetadataId>,
}

impl Reader<'_> {
    /// Inside a function, a number past the table names a result, which may be yet to come.
    pub(super) fn value(&self, number: u64, function: Option<&Numbering>) -> Decoded<Value> {
        match (function, number.checked_sub(self.tables.values.len() as u64)) {
            (Some(function), Some(result)) => {
                narrow(result.saturating_add(function.parameters as u64)).map(Value::Local)
            }
            _ => look_up(&self.tables.values, number, "value").copied(),
        }
    }

    pub(super) fn function(&mut self) -> Decoded<()> {
        let index = self.tables.bodies.pop_front().ok_or("a function body belongs to no function")?;
        let parameters = self.module.parameters(self.module.pointee(self.module.functions[index].ty).0);
        let numbering = Numbering { parameters: parameters.len() };
        let mut body =
            Body { locals: parameters.iter().map(|&ty| Local { name: Name::new(), ty }).collect(), ..Body::default() };
        let outer = (self.tables.values.len(), self.tables.metadata.len());
        self.tables.values.extend((0..numbering.parameters as u32).map(Value::Local));

        let mut room = Vec::new();
        while let Some(entry) = self.stream.next(&mut room)? {
            match entry {
                Entry::Record(record) => self.function_record(&record, &numbering, &mut body)?,
                Entry::Block(block::CONSTANTS) if body.blocks.is_empty() => self.constants()?,
                Entry::Block(block::METADATA) => self.metadata(Some(&numbering))?,
                Entry::Block(block::NAMES) => {
                    self.records(|reader, it| reader.local_name(it, &numbering, &mut body))?
                }
                Entry::Block(block::ATTACHMENTS) => self.records(|reader, it| reader.attachments(it, &mut body))?,
                Entry::Block(id) => self.other_block(id)?,
            }
        }
        self.tables.values.truncate(outer.0);
        self.tables.metadata.truncate(outer.1);
        body.check()?;
        let function = &mut self.module.functions[index];
        (function.locals, function.blocks, function.attachments) = (body.locals, body.blocks, body.attachments);
        Ok(())
    }

    fn function_record(&mut self, record: &Record, numbering: &Numbering, body: &mut Body) -> Decoded<()> {
        match (record.code, record.fields) {
            (code::BLOCK_COUNT, &[count]) => body.block_count = count,
            (code::LOCATION, &[line, column, scope, inlined_at]) => {
                let scopes = [self.nullable(scope)?, self.nullable(inlined_at)?].map(encode_reference);
                body.last_location = Some(self.location([line, column, scopes[0], scopes[1]]));
                body.locate()?;
            }
            (code::SAME_LOCATION, _) => body.locate()?,
            _ => {
                let (operation, operands, ty) = Operands::new(self, record, numbering, &body.locals).instruction()?;
                let result = ty.filter(|&ty| self.module[ty] != Type::Void).map(|ty| {
                    body.locals.push(Local { name: Name::new(), ty });
                    body.locals.len() as u32 - 1
                });
                body.push(Instruction { operation, operands, result, location: None, attachments: Vec::new() });
            }
        }
        Ok(())
    }

    fn location(&mut self, values: [u64; 4]) -> MetadataId {
        if self.tables.locations.len() == self.tables.locations.capacity() {
            // Growing step by step would copy the largest tables of a debug module a dozen times.
            let expected = self.stream.bytes_left_in_block() / BYTES_PER_LOCATION;
            self.tables.locations.reserve(expected);
            self.module.metadata.reserve(expected);
        }
        *self.tables.locations.entry(values).or_insert_with(|| {
            self.module.add_metadata(Metadata::Debug(Node { class: LOCATION, distinct: false, values: values.into() }))
        })
    }

    fn local_name(&self, record: &Record, numbering: &Numbering, body: &mut Body) -> Decoded<()> {
        match (record.code, record.fields) {
            (name::BLOCK, [index, name @ ..]) => {
                look_up(&body.blocks, *index, "block")?;
                body.blocks[*index as usize].name = text(name);
            }
            (name::VALUE, [number, name @ ..]) => match self.value(*number, Some(numbering))? {
                Value::Local(index) if let Some(local) = body.locals.get_mut(index as usize) => local.name = text(name),
                _ => return Err(format!("a function names value {number}, which is not its own")),
            },
            _ => return Err(malformed("a name", record)),
        }
        Ok(())
    }

    fn attachments(&self, record: &Record, body: &mut Body) -> Decoded<()> {
        let (list, pairs) = match (record.code, record.fields.split_at(record.fields.len() % 2)) {
            (metadata::ATTACHMENT, ([], pairs)) => (&mut body.attachments, pairs),
            (metadata::ATTACHMENT, (&[index], pairs)) => (&mut body.instruction(index)?.attachments, pairs),
            _ => return Err(malformed("an attachment", record)),
        };
        for pair in pairs.chunks(2) {
            let kind =
                self.tables.kinds.get(&pair[0]).ok_or_else(|| format!("there is no kind of metadata {}", pair[0]))?;
            list.push((kind.clone(), self.node(pair[1])?));
        }
        sort_attachments(list);
        Ok(())
    }
}

impl Body {
    fn has_open_block(&self) -> bool {
        self.blocks
            .last()
            .and_then(|block| block.instructions.last())
            .is_some_and(|last| !last.operation.is_terminator())
    }

    fn push(&mut self, instruction: Instruction) {
        if !self.has_open_block() {
            self.blocks.push(Block::default());
            self.block_starts.push(self.instruction_count);
        }
        self.blocks.last_mut().expect("a block is open").instructions.push(instruction);
        self.instruction_count += 1;
    }

    /// By its index in the function.
    fn instruction(&mut self, index: u64) -> Decoded<&mut Instruction> {
        if index >= self.instruction_count as u64 {
            return Err(format!("there is no instruction {index}"));
        }
        let block = self.block_starts.partition_point(|&start| start <= index as usize) - 1;
        Ok(&mut self.blocks[block].instructions[index as usize - self.block_starts[block]])
    }

    fn locate(&mut self) -> Decoded<()> {
        let last = self.blocks.last_mut().and_then(|block| block.instructions.last_mut());
        last.ok_or("a location belongs to no instruction")?.location = self.last_location;
        Ok(())
    }

    /// Checks that the last block has ended, and what instructions named before it was defined.
    fn check(&self) -> Decoded<()> {
        let count = self.blocks.len() - usize::from(self.has_open_block());
        if count as u64 != self.block_count || count != self.blocks.len() || count == 0 {
            return Err(format!("a function of {} blocks has {count} that end", self.block_count));
        }
        let instructions = self.blocks.iter().flat_map(|block| &block.instructions);
        instructions.flat_map(|instruction| &instruction.operands).try_for_each(|operand| match *operand {
            Value::Block(index) => look_up(&self.blocks, index.into(), "block").map(drop),
            Value::Local(index) | Value::LocalMetadata(index) => {
                look_up(&self.locals, index.into(), "local value").map(drop)
            }
            _ => Ok(()),
        })
    }
}
