//! Function bodies, around their instructions.

use super::instruction::Operands;
use super::{Decoded, Entry, Reader, Record, look_up, malformed, narrow, text};
use crate::dxil::bitcode::codes::{block, code, metadata, name};
use crate::dxil::model::debug::{LOCATION, Node, encode_reference};
use crate::dxil::model::{
    Attachments, Block, Instruction, Local, Metadata, MetadataId, Name, Operation, Type, Value, sort_attachments,
};

/// The results of a function's instructions are numbered after its parameters and constants.
pub(super) struct Numbering {
    pub(super) parameters: usize,
}

#[derive(Default)]
struct Body {
    locals: Vec<Local>,
    instructions: Vec<Instruction>,
    /// As the function states it.
    block_count: u64,
    /// For each block that has ended, the index of the instruction after it.
    block_ends: Vec<usize>,
    block_names: Vec<(u64, Name)>,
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

        while let Some(entry) = self.stream.next()? {
            match entry {
                Entry::Record(record) => self.function_record(&record, &numbering, &mut body)?,
                Entry::Block(block::CONSTANTS) if body.instructions.is_empty() => self.constants()?,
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
        let blocks = body.blocks()?;
        let function = &mut self.module.functions[index];
        (function.locals, function.blocks, function.attachments) = (body.locals, blocks, body.attachments);
        Ok(())
    }

    fn function_record(&mut self, record: &Record, numbering: &Numbering, body: &mut Body) -> Decoded<()> {
        match (record.code, &record.fields[..]) {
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
                if matches!(operation, Operation::Ret | Operation::Br | Operation::Switch | Operation::Unreachable) {
                    body.block_ends.push(body.instructions.len() + 1);
                }
                body.instructions.push(Instruction {
                    operation,
                    operands,
                    result,
                    location: None,
                    attachments: Vec::new(),
                });
            }
        }
        Ok(())
    }

    fn location(&mut self, values: [u64; 4]) -> MetadataId {
        *self.tables.locations.entry(values).or_insert_with(|| {
            self.module.add_metadata(Metadata::Debug(Node { class: LOCATION, distinct: false, values: values.into() }))
        })
    }

    fn local_name(&self, record: &Record, numbering: &Numbering, body: &mut Body) -> Decoded<()> {
        match (record.code, &record.fields[..]) {
            (name::BLOCK, [index, name @ ..]) => body.block_names.push((*index, text(name))),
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
            (metadata::ATTACHMENT, (&[index], pairs)) => {
                look_up(&body.instructions, index, "instruction")?;
                (&mut body.instructions[index as usize].attachments, pairs)
            }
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
    fn locate(&mut self) -> Decoded<()> {
        self.instructions.last_mut().ok_or("a location belongs to no instruction")?.location = self.last_location;
        Ok(())
    }

    /// Checks what instructions named before it was defined, and splits them into blocks.
    fn blocks(&mut self) -> Decoded<Vec<Block>> {
        let count = self.block_ends.len();
        if count as u64 != self.block_count || self.block_ends.last() != Some(&self.instructions.len()) {
            return Err(format!("a function of {} blocks has {count} that end", self.block_count));
        }
        for operand in self.instructions.iter().flat_map(|instruction| &instruction.operands) {
            match *operand {
                Value::Block(index) => _ = look_up(&self.block_ends, index.into(), "block")?,
                Value::Local(index) | Value::LocalMetadata(index) => {
                    _ = look_up(&self.locals, index.into(), "local value")?
                }
                _ => {}
            }
        }
        let (mut rest, mut start) = (std::mem::take(&mut self.instructions).into_iter(), 0);
        let block = |&end: &usize| Block {
            name: Name::new(),
            instructions: rest.by_ref().take(end - std::mem::replace(&mut start, end)).collect(),
        };
        let mut blocks: Vec<_> = self.block_ends.iter().map(block).collect();
        for (index, name) in self.block_names.drain(..) {
            look_up(&blocks, index, "block")?;
            blocks[index as usize].name = name;
        }
        Ok(blocks)
    }
}
