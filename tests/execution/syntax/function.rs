//! Reads a function's header and instructions.

use std::collections::HashMap;
use std::rc::Rc;

use super::constants::{Names, list, starts_type};
use super::module::Lines;
use super::tokens::Tokens;
use super::{Flags, Function, Instruction, Operand, Type};

const PARAMETER_ATTRIBUTES: [&str; 15] = [
    "align",
    "byval",
    "dereferenceable",
    "immarg",
    "noalias",
    "nocapture",
    "nonnull",
    "noundef",
    "readnone",
    "readonly",
    "returned",
    "signext",
    "sret",
    "writeonly",
    "zeroext",
];

/// Numbers names in the order of their first mention.
#[derive(Default)]
struct Numbering(HashMap<String, usize>);

impl Numbering {
    fn of(&mut self, name: &str) -> usize {
        let name = name.trim_start_matches('%');
        let next = self.0.len();
        self.0.get(name).copied().unwrap_or_else(|| *self.0.entry(name.to_owned()).or_insert(next))
    }
}

struct Reader<'n, 't> {
    names: &'n Names<'t>,
    locals: Numbering,
    labels: Numbering,
    /// The number that the next unnamed parameter or block takes.
    unnamed: usize,
}

pub fn parse<'t>(
    names: &Names<'t>,
    mut header: Tokens<'t>,
    lines: &mut Lines<'t>,
) -> Result<(&'t str, Function<'t>), String> {
    let defined = header.peek() == "define";
    let exported = defined && !header.rest().contains(&"internal");
    while !header.peek().starts_with('@') {
        header.take()?;
    }
    let name = header.take()?;
    let mut reader = Reader { names, locals: Numbering::default(), labels: Numbering::default(), unnamed: 0 };
    let mut function = Function { exported, ..Function::default() };
    if defined {
        header.expect("(")?;
        function.parameters = list(&mut header, ")", |tokens| reader.parameter(tokens))?;
        function.blocks = reader.blocks(lines)?;
        function.locals = reader.locals.0.len();
    } else {
        header.skip_group()?;
    }
    function.attributes = header.rest().to_vec();
    Ok((name, function))
}

impl<'t> Reader<'_, 't> {
    /// The name of a definition, which counts on from the last number if it has none.
    fn defining(&mut self, name: Option<&str>) -> String {
        let name = name.map_or_else(|| self.unnamed.to_string(), |name| name.trim_start_matches('%').to_owned());
        if let Ok(number) = name.parse::<usize>() {
            self.unnamed = number + 1;
        }
        name
    }

    fn parameter(&mut self, tokens: &mut Tokens<'t>) -> Result<(String, Type), String> {
        let ty = self.attributed_type(tokens)?;
        let name = tokens.peek().starts_with('%').then(|| tokens.take()).transpose()?;
        let name = self.defining(name);
        self.locals.of(&name);
        Ok((name, ty))
    }

    fn attributed_type(&self, tokens: &mut Tokens<'t>) -> Result<Type, String> {
        let ty = self.names.ty(tokens)?;
        while PARAMETER_ATTRIBUTES.contains(&tokens.peek()) {
            if tokens.take()? == "align" {
                tokens.number()?;
            }
            tokens.skip_group()?;
        }
        Ok(ty)
    }

    fn blocks(&mut self, lines: &mut Lines<'t>) -> Result<Vec<Vec<Instruction<'t>>>, String> {
        let mut blocks = Vec::new();
        let mut open = None;
        loop {
            let (text, mut tokens) = lines.next().ok_or("the function does not end")?;
            let label = match *tokens.rest() {
                ["}"] => return Ok(blocks),
                [label, ":"] => Some(label),
                _ => None,
            };
            let block = *open.get_or_insert_with(|| {
                let name = self.defining(label);
                self.labels.of(&name)
            });
            if label.is_some() {
                continue;
            }
            while tokens.peek() == "switch" && !tokens.rest().contains(&"]") {
                tokens.append(lines.next().ok_or("the switch does not end")?.1);
            }
            let instruction =
                self.instruction(text, &mut tokens).map_err(|problem| format!("{problem}, at: {text}"))?;
            if matches!(instruction.opcode, "br" | "switch" | "ret" | "unreachable") {
                open = None;
            }
            blocks.resize_with(self.labels.0.len(), Vec::new);
            blocks[block].push(instruction);
        }
    }

    fn instruction(&mut self, text: &'t str, tokens: &mut Tokens<'t>) -> Result<Instruction<'t>, String> {
        let mut result = None;
        if tokens.peek().starts_with('%') {
            let name = self.defining(Some(tokens.take()?));
            result = Some(self.locals.of(&name));
            tokens.expect("=")?;
        }
        tokens.eat("tail");
        let opcode = tokens.take()?;
        let mut flags = Flags { precise: tokens.rest().contains(&"!dx.precise"), ..Flags::default() };
        let mut detail = "";
        while !starts_type(tokens.peek()) && !matches!(tokens.peek(), "" | "label") {
            match tokens.take()? {
                "nuw" => flags.nuw = true,
                "nsw" => flags.nsw = true,
                "exact" => flags.exact = true,
                "inbounds" => flags.inbounds = true,
                "volatile" | "atomic" => flags.volatile = true,
                "nnan" => flags.nnan = true,
                "ninf" => flags.ninf = true,
                "nsz" => flags.nsz = true,
                "arcp" | "contract" | "afn" => flags.approximate = true,
                "fast" => flags = flags.with_fast_math(),
                word => detail = word,
            }
        }
        let ty = Type::Record(Rc::new([]));
        let mut made = Instruction { opcode, detail, flags, result, ty, operands: vec![], numbers: vec![], text };
        self.operands(&mut made, tokens)?;
        Ok(made)
    }

    fn operands(&mut self, made: &mut Instruction<'t>, tokens: &mut Tokens<'t>) -> Result<(), String> {
        match made.opcode {
            "unreachable" | "fence" => {}
            "ret" if tokens.eat("void") => {}
            "alloca" => made.ty = self.names.ty(tokens)?,
            "call" => {
                made.ty = self.names.ty(tokens)?;
                made.detail = tokens.take()?;
                tokens.expect("(")?;
                made.operands = list(tokens, ")", |tokens| self.typed_operand(tokens))?;
            }
            "phi" => {
                made.ty = self.names.ty(tokens)?;
                while tokens.eat("[") {
                    made.operands.push(self.operand(&made.ty, tokens)?);
                    tokens.expect(",")?;
                    made.numbers.push(self.labels.of(tokens.take()?));
                    tokens.expect("]")?;
                    tokens.eat(",");
                }
            }
            "br" | "switch" => loop {
                while tokens.eat_operand_comma() || tokens.eat("[") {}
                if tokens.eat("label") {
                    made.numbers.push(self.labels.of(tokens.take()?));
                } else if starts_type(tokens.peek()) {
                    made.operands.push(self.typed_operand(tokens)?);
                } else {
                    break;
                }
            },
            _ => self.plain_operands(made, tokens)?,
        }
        Ok(())
    }

    fn plain_operands(&mut self, made: &mut Instruction<'t>, tokens: &mut Tokens<'t>) -> Result<(), String> {
        made.ty = self.names.ty(tokens)?;
        if !matches!(made.opcode, "load" | "getelementptr") {
            made.operands.push(self.operand(&made.ty, tokens)?);
        }
        let all_typed = matches!(
            made.opcode,
            "load"
                | "store"
                | "getelementptr"
                | "select"
                | "extractelement"
                | "insertelement"
                | "shufflevector"
                | "atomicrmw"
                | "cmpxchg"
        );
        while tokens.eat_operand_comma() {
            let aggregate = matches!(made.opcode, "extractvalue" | "insertvalue");
            if aggregate && !starts_type(tokens.peek()) {
                made.numbers.push(tokens.number()?);
            } else if aggregate || all_typed {
                made.operands.push(self.typed_operand(tokens)?);
            } else {
                made.operands.push(self.operand(&made.ty, tokens)?);
            }
        }
        if tokens.eat("to") {
            made.ty = self.names.ty(tokens)?;
        }
        Ok(())
    }

    fn typed_operand(&mut self, tokens: &mut Tokens<'t>) -> Result<Operand, String> {
        let ty = self.attributed_type(tokens)?;
        self.operand(&ty, tokens)
    }

    fn operand(&mut self, ty: &Type, tokens: &mut Tokens<'t>) -> Result<Operand, String> {
        if tokens.peek().starts_with('%') {
            return Ok(Operand::Local(self.locals.of(tokens.take()?)));
        }
        self.names.constant(ty, tokens).map(Operand::Constant)
    }
}
