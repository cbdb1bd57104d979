//! Tells what each operand word of an instruction means, by the grammar.

use super::binary::{Binary, RawInstruction};
use crate::spirv::Error;
use crate::spirv::grammar::{Class, Enumeration, Kind, Op, Parameter};
use crate::spirv::module::ExtSet;

#[derive(Clone, Copy)]
pub(super) enum Field<'a> {
    Id(u32),
    Integer(u32),
    Float(u32),
    Text(&'a [u32]),
    /// A literal of the type with this id number.
    Number(&'a [u32], u32),
    Enum(u32, &'static Enumeration),
    /// An extended instruction or an opcode.
    Named(u32, &'static str),
    /// Words that are certainly not ids, but have no known meaning.
    Unnamed(&'a [u32]),
    /// Words of which any may be an id.
    Opaque(&'a [u32]),
}

/// Replaces the content of `fields` with the operands of `raw`. If they end in `Field::Opaque`, says what is unknown.
pub(super) fn split<'a>(
    binary: &Binary<'a>,
    raw: RawInstruction<'a>,
    fields: &mut Vec<Field<'a>>,
) -> Result<Option<String>, Error> {
    fields.clear();
    let mut splitter = Splitter { binary, raw, rest: raw.operands, fields };
    let outcome = match raw.op.grammar() {
        Some(grammar) => splitter.parameters(grammar.parameters),
        None => Err(Stop::Unknown(format!("unknown {}", raw.op))),
    };
    let rest = splitter.rest;
    match outcome {
        Ok(()) if rest.is_empty() => Ok(None),
        // Extensions that are still young gain operands from one revision to the next.
        Ok(()) if raw.op.class() == Class::Reserved => {
            fields.push(Field::Opaque(rest));
            Ok(Some(format!("an unknown operand of {}", raw.op)))
        }
        Ok(()) => Err(raw.error(format_args!("{} more words follow its last operand", rest.len()))),
        Err(Stop::Malformed(cause)) => Err(raw.error(cause)),
        Err(Stop::Unknown(what)) => {
            fields.push(Field::Opaque(rest));
            Ok(Some(what))
        }
    }
}

enum Stop {
    Malformed(&'static str),
    Unknown(String),
}

struct Splitter<'a, 'b> {
    binary: &'b Binary<'a>,
    raw: RawInstruction<'a>,
    rest: &'a [u32],
    fields: &'b mut Vec<Field<'a>>,
}

impl<'a> Splitter<'a, '_> {
    fn parameters(&mut self, parameters: &[Parameter]) -> Result<(), Stop> {
        for &parameter in parameters {
            match parameter {
                Parameter::One(kind) => self.operand(kind)?,
                Parameter::Optional(kind) if !self.rest.is_empty() => self.operand(kind)?,
                Parameter::Optional(_) => {}
                Parameter::Many(kind) => {
                    while !self.rest.is_empty() {
                        self.operand(kind)?;
                    }
                }
            }
        }
        Ok(())
    }

    fn take(&mut self, count: usize) -> Result<&'a [u32], Stop> {
        self.rest.split_off(..count).ok_or(Stop::Malformed("an operand is missing"))
    }

    fn word(&mut self) -> Result<u32, Stop> {
        Ok(self.take(1)?[0])
    }

    fn operand(&mut self, kind: Kind) -> Result<(), Stop> {
        let field = match kind {
            Kind::Id => Field::Id(self.word()?),
            Kind::Integer => Field::Integer(self.word()?),
            Kind::Float => Field::Float(self.word()?),
            Kind::Text => {
                let last = self.rest.iter().position(|word| word.to_le_bytes().contains(&0));
                Field::Text(self.take(last.ok_or(Stop::Malformed("a string has no end"))? + 1)?)
            }
            Kind::Number => self.number(self.raw.ty)?,
            Kind::Case => {
                let selector = self.binary.definition(self.raw.operands[0]);
                if selector.is_some_and(|selector| selector.op.grammar().is_none()) {
                    return Err(Stop::Unknown("a switch on the result of an unknown instruction".into()));
                }
                let literal = self.number(selector.and_then(|selector| selector.ty))?;
                self.fields.push(literal);
                Field::Id(self.word()?)
            }
            Kind::IdAndInteger => return self.parameters(&[Parameter::One(Kind::Id), Parameter::One(Kind::Integer)]),
            Kind::IdAndId => return self.parameters(&[Parameter::One(Kind::Id); 2]),
            Kind::Extended => return self.extended(),
            Kind::Opcode => return self.opcode(),
            Kind::Enum(index) => return self.enumerant(Enumeration::numbered(index)),
        };
        self.fields.push(field);
        Ok(())
    }

    fn number(&mut self, ty: Option<u32>) -> Result<Field<'a>, Stop> {
        match ty.and_then(|ty| self.binary.definition(ty)) {
            Some(RawInstruction {
                op: Op::TypeInt | Op::TypeFloat,
                result: Some(ty),
                operands: &[width @ (1..), ..],
                ..
            }) => Ok(Field::Number(self.take(width.div_ceil(32) as usize)?, ty)),
            Some(ty) if ty.op.grammar().is_none() => Err(Stop::Unknown("a literal of an unknown type".into())),
            _ => Err(Stop::Malformed("its literal has no integer or float type")),
        }
    }

    fn extended(&mut self) -> Result<(), Stop> {
        let import = self.binary.import(self.raw.operands[0]);
        let (family, grammar) = import.ok_or(Stop::Malformed("its set is not an OpExtInstImport"))?;
        let number = self.word()?;
        let entry = grammar.and_then(|set| set.instruction(number));
        self.fields.push(entry.map_or(Field::Integer(number), |entry| Field::Named(number, entry.name)));
        match (family, entry) {
            // These have only ids, and later versions may add more.
            (ExtSet::ShaderDebug | ExtSet::NonSemantic, _) => self.parameters(&[Parameter::Many(Kind::Id)]),
            (_, Some(entry)) => {
                self.parameters(entry.parameters)?;
                if self.rest.is_empty() { Ok(()) } else { Err(Stop::Malformed("it has too many operands")) }
            }
            (_, None) => Err(Stop::Unknown(format!("unknown extended instruction {number}"))),
        }
    }

    fn opcode(&mut self) -> Result<(), Stop> {
        let number = self.word()?;
        let Some(grammar) = u16::try_from(number).ok().and_then(|number| Op(number).grammar()) else {
            self.fields.push(Field::Integer(number));
            return Err(Stop::Unknown(format!("a specialisation constant with unknown opcode {number}")));
        };
        let is_plain = |parameter: &Parameter| {
            let (Parameter::One(kind) | Parameter::Optional(kind) | Parameter::Many(kind)) = parameter;
            matches!(kind, Kind::Id | Kind::Integer | Kind::Enum(_))
        };
        if !grammar.parameters.iter().all(is_plain) {
            return Err(Stop::Malformed("its opcode cannot make a specialisation constant"));
        }
        self.fields.push(Field::Named(number, grammar.name));
        self.parameters(grammar.parameters)
    }

    fn enumerant(&mut self, enumeration: &'static Enumeration) -> Result<(), Stop> {
        let start = self.rest;
        let word = self.word()?;
        if !enumeration.parts(word).all(|part| enumeration.value(part).is_some()) {
            // Decorations and modes that take ids have opcodes of their own.
            let has_no_ids =
                matches!(self.raw.op, Op::Decorate | Op::MemberDecorate | Op::ExecutionMode | Op::Capability);
            let count = if has_no_ids { start.len() } else { 1 };
            self.fields.push(Field::Unnamed(&start[..count]));
            self.rest = &start[count..];
            let is_harmless = has_no_ids || !enumeration.has_parameters();
            return if is_harmless {
                Ok(())
            } else {
                Err(Stop::Unknown(format!("unknown {} {word}", enumeration.name)))
            };
        }
        self.fields.push(Field::Enum(word, enumeration));
        let mut entries = enumeration.parts(word).filter_map(|part| enumeration.value(part));
        entries.try_for_each(|entry| self.parameters(entry.parameters))
    }
}
