//! Debug nodes, by the table of their classes.

use super::{Parser, Read};
use crate::dxil::model::Metadata;
use crate::dxil::model::debug::{
    ACCESSIBILITIES, CLASSES, Class, DWARF_OPERATIONS, FLAGS, Field, Kind, Node, encode_reference,
};

/// Of the fields that are always printed, those that text may leave out, and what they are then.
fn implied(class: &Class, field: &Field) -> Option<u64> {
    match (class.name, field.name) {
        (_, "isDefinition") => Some(1),
        (_, "isLocal" | "isOptimized" | "line" | "runtimeVersion" | "emissionKind") => Some(0),
        ("DISubprogram" | "DIGlobalVariable", "scope") => Some(0),
        _ => field.default,
    }
}

/// Whether LLVM 14 has lost the field, or cannot hold this value in it.
fn is_old(class: &Class, field: &Field, value: u64) -> bool {
    match (class.name, field.name) {
        (_, "subprograms" | "function" | "variables" | "variable" | "isysroot") => true,
        ("DILocalVariable", "tag") | ("DINamespace", "file" | "line") => true,
        (_, "encoding") => value > u8::MAX.into(),
        _ => false,
    }
}

fn largest(field: &Field) -> u64 {
    match field.name {
        "size" | "align" | "offset" | "dwoId" => u64::MAX,
        "column" | "tag" => u16::MAX.into(),
        _ => u32::MAX.into(),
    }
}

impl Parser<'_> {
    pub(super) fn debug_node(&mut self, distinct: bool) -> Read<Metadata> {
        if self.eat("!DIExpression") {
            self.expect("(")?;
            return self.collect(")", Self::expression_element).map(Metadata::Expression);
        }
        let (start, name) = (self.at, self.peek().strip_prefix(b"!"));
        let class = CLASSES.iter().find(|class| Some(class.name.as_bytes()) == name);
        let class = class.ok_or_else(|| self.expected("a metadata node of LLVM 3.7"))?;
        self.at += 1;
        self.expect("(")?;
        let (mut values, mut stated) = (vec![0; class.fields.len()], 0_u32);
        self.list(")", |parser| {
            let token = parser.at;
            let index = parser.one_of(class.fields.iter().map(|field| field.name));
            let index = index.ok_or_else(|| parser.expected(&format!("a field of {} in LLVM 3.7", class.name)))?;
            if stated & 1 << index != 0 {
                return Err(parser.defined_twice(token));
            }
            stated |= 1 << index;
            parser.expect(":")?;
            let field = &class.fields[usize::from(index)];
            let value = parser.field(field)?;
            parser.is_old |= is_old(class, field, value);
            values[usize::from(index)] = value;
            Ok(())
        })?;
        for (index, field) in class.fields.iter().enumerate().filter(|(index, _)| stated & 1 << index == 0) {
            let missing = || self.fault(start, format!("in LLVM 3.7, {} needs the field `{}`", class.name, field.name));
            values[index] = implied(class, field).ok_or_else(missing)?;
        }
        let node = Node { class, distinct, values: values.into() };
        // LLVM 14 wants these distinct.
        let is_definition = || node.fields().any(|(field, value)| field.name == "isDefinition" && value != 0);
        self.is_old |= !distinct && (class.name == "DICompileUnit" || class.name == "DISubprogram" && is_definition());
        Ok(Metadata::Debug(node))
    }

    fn field(&mut self, field: &Field) -> Read<u64> {
        Ok(match field.kind {
            Kind::LocationScope if self.peek() == b"null" => return Err(self.expected("a scope")),
            Kind::Reference | Kind::LocationScope => encode_reference(self.nullable_metadata()?),
            Kind::Text => {
                let string = self.string()?;
                encode_reference((!string.is_empty()).then(|| self.add_string(string)))
            }
            Kind::Signed | Kind::Rotated => self.number::<i64>("a number")?.cast_unsigned(),
            Kind::Bool => self.one_of(["false", "true"]).ok_or_else(|| self.expected("`true` or `false`"))?.into(),
            Kind::Unsigned => self.code_or_number(field, &[])?,
            Kind::Keyword(keywords) => self.code_or_number(field, keywords)?,
            Kind::Flags => {
                let mut flags = self.flag(field)?;
                while self.eat("|") {
                    flags |= self.flag(field)?;
                }
                flags
            }
        })
    }

    fn flag(&mut self, field: &Field) -> Read<u64> {
        self.one_of(ACCESSIBILITIES).map_or_else(|| self.code_or_number(field, FLAGS), |bits| Ok(bits.into()))
    }

    fn code_or_number(&mut self, field: &Field, keywords: &[(u64, &str)]) -> Read<u64> {
        if let Some(index) = self.one_of(keywords.iter().map(|&(_, keyword)| keyword)) {
            return Ok(keywords[usize::from(index)].0);
        }
        let number = self.number(if keywords.is_empty() { "a number" } else { "a number or a keyword of LLVM 3.7" })?;
        if number > largest(field) {
            return Err(self.fault(self.at - 1, format!("`{}` is at most {}", field.name, largest(field))));
        }
        Ok(number)
    }

    fn expression_element(&mut self) -> Read<u64> {
        let Some(index) = self.one_of(DWARF_OPERATIONS.iter().map(|operation| operation.name)) else {
            return self.number("a number or an operation of LLVM 3.7");
        };
        let operation = &DWARF_OPERATIONS[usize::from(index)];
        // Later versions take the arguments from the stack.
        self.is_old |= operation.arguments > 0 && self.peek_second().first().is_some_and(u8::is_ascii_digit);
        Ok(operation.code)
    }
}
