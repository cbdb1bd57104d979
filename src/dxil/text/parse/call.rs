//! Calls, and calling conventions.

use smallvec::{SmallVec, smallvec};

use super::cursor::decimal;
use super::instructions::{Code, Operands};
use super::{Parser, Read};
use crate::dxil::model::{Attributes, Operation, Tail, Type, TypeId, Value};

const MAX_CONVENTION: u32 = 1023;

const CONVENTIONS: [(&str, u32); 23] = [
    ("ccc", 0),
    ("fastcc", 8),
    ("coldcc", 9),
    ("ghccc", 10),
    ("webkit_jscc", 12),
    ("anyregcc", 13),
    ("preserve_mostcc", 14),
    ("preserve_allcc", 15),
    ("x86_stdcallcc", 64),
    ("x86_fastcallcc", 65),
    ("arm_apcscc", 66),
    ("arm_aapcscc", 67),
    ("arm_aapcs_vfpcc", 68),
    ("msp430_intrcc", 69),
    ("x86_thiscallcc", 70),
    ("ptx_kernel", 71),
    ("ptx_device", 72),
    ("spir_func", 75),
    ("spir_kernel", 76),
    ("intel_ocl_bicc", 77),
    ("x86_64_sysvcc", 78),
    ("x86_64_win64cc", 79),
    ("x86_vectorcallcc", 80),
];

impl Parser<'_> {
    pub(super) fn convention(&mut self) -> Read<u32> {
        if let Some(index) = self.one_of(CONVENTIONS.iter().map(|&(name, _)| name)) {
            return Ok(CONVENTIONS[usize::from(index)].1);
        }
        let digits = if self.eat("cc") { Some(self.peek()) } else { self.peek().strip_prefix(b"cc") };
        let Some(digits) = digits else { return Ok(0) };
        let code = decimal(digits).filter(|&code| code <= MAX_CONVENTION);
        let code = code.ok_or_else(|| self.expected("a calling convention"))?;
        self.at += 1;
        Ok(code)
    }

    pub(super) fn call(&mut self) -> Read<Code> {
        let tail = self.one_of(["tail", "musttail"]).map_or(Tail::No, |it| [Tail::May, Tail::Must][usize::from(it)]);
        self.expect("call")?;
        let (convention, mut list) = (self.convention()?, Attributes::new());
        self.attributes_at(0, &mut list)?;
        let (start, stated) = (self.at, self.ty()?);
        // The type of the callee may follow only from the arguments.
        let callee = self.at;
        self.skip_callee()?;
        let (mut operands, mut types): (Operands, SmallVec<[_; 12]>) = (smallvec![Value::Local(0)], SmallVec::new());
        self.expect("(")?;
        self.list(")", |parser| {
            let ty = parser.parameter_type()?;
            parser.attributes_at(operands.len() as u32, &mut list)?;
            types.push((parser.at, ty));
            operands.push(if parser.module[ty] == Type::Metadata {
                parser.metadata_argument()
            } else {
                parser.value(ty)
            }?);
            Ok(())
        })?;
        let (signature, result) = self.signature(start, stated, &types)?;
        let pointer = self.add_type(Type::Pointer { to: signature, space: 0 })?;
        operands[0] = self.reread(callee, |parser| parser.value(pointer))?;
        let attributes = self.call_attributes(list)?;
        let result = Some(result).filter(|&it| self.module[it] != Type::Void);
        Ok((Operation::Call { signature, convention, tail, attributes }, operands, result))
    }

    fn skip_callee(&mut self) -> Read {
        match self.peek() {
            [b'@' | b'%', ..] | b"undef" | b"null" => self.at += 1,
            _ if self.pure_operation()?.is_some() && self.peek() == b"(" => self.at = self.tokens.closing(self.at) + 1,
            _ => return Err(self.expected("a function to call")),
        }
        Ok(())
    }

    /// The type of the function and of its result. `stated`, at the token `start`, is either.
    fn signature(&mut self, start: usize, stated: TypeId, arguments: &[(usize, TypeId)]) -> Read<(TypeId, TypeId)> {
        let Type::Function { result, parameters, variadic } = &self.module[stated] else {
            self.check_result(start, stated)?;
            let parameters = arguments.iter().map(|&(_, ty)| ty).collect();
            return Ok((self.add_type(Type::Function { result: stated, parameters, variadic: false })?, stated));
        };
        if arguments.len() < parameters.len() || !variadic && arguments.len() > parameters.len() {
            let cause = format!("{} cannot be called with {} arguments", self.spell(stated), arguments.len());
            return Err(self.fault(start, cause));
        }
        for (index, &(token, ty)) in arguments.iter().enumerate() {
            match parameters.get(index) {
                Some(&parameter) => self.check_type(token, ty, parameter)?,
                None if self.module[ty] == Type::Metadata => return Err(self.misplaced(token, ty)),
                None => {}
            }
        }
        Ok((stated, *result))
    }
}
