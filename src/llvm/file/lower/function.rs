//! Function bodies.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Lowered, Lowering, alignment, refusal, symbol_refusal};
use crate::dxil::model::keywords::{UPDATES, flags_of};
use crate::dxil::model::{Access, Block, ConstantKind, Instruction, Local, Operation, Tail, Type, Value};
use crate::llvm::file::{Error, notes};
use crate::llvm::ir::{self, Flags, Opcode, details};

/// The intrinsics whose name or signature has changed since 3.7.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Intrinsic {
    DebugValue,
    Lifetime,
    /// `memcpy`, `memmove` and `memset`.
    Memory,
}

impl Intrinsic {
    pub(super) fn of(function: ir::Function) -> Option<Self> {
        let name = function.name().strip_prefix(b"llvm.")?;
        match name {
            b"dbg.value" => Some(Self::DebugValue),
            b"lifetime.start.p0i8" | b"lifetime.end.p0i8" => Some(Self::Lifetime),
            _ if [&b"memcpy.p"[..], b"memmove.p", b"memset.p"].iter().any(|it| name.starts_with(it)) => {
                Some(Self::Memory)
            }
            _ => None,
        }
    }

    /// The index and the width of an integer parameter that only 3.7 has: an offset, or an alignment.
    pub(super) fn lost_parameter(self) -> Option<(usize, u32)> {
        match self {
            Self::DebugValue => Some((1, 64)),
            Self::Memory => Some((3, 32)),
            Self::Lifetime => None,
        }
    }
}

/// The parameters, results and blocks of one function.
type Locals = FxHashMap<ir::Value, Value>;
type Operands = SmallVec<[Value; 3]>;

impl Lowering {
    pub(super) fn body(&mut self, index: usize, function: ir::Function) -> Result<(), Error> {
        if function.is_declaration() {
            return Ok(());
        }
        let results = function.instructions().map(ir::Value::from).filter(|value| !value.ty().is_void());
        let values: Vec<_> = function.parameters().chain(results).collect();
        let mut numbers: Locals = values.iter().copied().zip((0..).map(Value::Local)).collect();
        numbers.extend(function.blocks().map(ir::Block::value).zip((0..).map(Value::Block)));
        let place = |value: ir::Value| {
            move |cause| refusal(&format!("`{value:?}` in @{}", function.name().escape_ascii()), cause)
        };

        let mut locals = Vec::with_capacity(values.len());
        for value in values {
            locals.push(Local { name: value.name().into(), ty: self.ty(value.ty()).map_err(place(value))? });
        }
        let mut blocks = Vec::new();
        for block in function.blocks() {
            let lowered = block.instructions().map(|it| self.instruction(it, &numbers).map_err(place(*it)));
            blocks.push(Block { name: block.value().name().into(), instructions: lowered.collect::<Result<_, _>>()? });
        }
        let attachments = self.attachments(function.symbol_attachments()).map_err(symbol_refusal(*function))?;
        let lowered = &mut self.module.functions[index];
        (lowered.locals, lowered.blocks, lowered.attachments) = (locals, blocks, attachments);
        Ok(())
    }

    fn instruction(&mut self, source: ir::Instruction, locals: &Locals) -> Lowered<Instruction> {
        let operation = self.operation(source)?;
        let result = match locals.get(&source) {
            Some(&Value::Local(index)) => Some(index),
            _ => None,
        };
        Ok(Instruction {
            operation,
            operands: self.operands(source, locals)?,
            result,
            location: source.location().map(|location| self.metadata(location)).transpose()?,
            attachments: self.attachments(source.attachments())?,
        })
    }

    /// The operations that constant expressions have too.
    pub(super) fn pure_operation(&mut self, value: ir::Value) -> Lowered<Option<Operation>> {
        let opcode = value.opcode();
        Ok(Some(match opcode {
            _ if opcode.is_binary() => Operation::Binary(opcode, old_flags(opcode, value.flags())),
            _ if opcode.is_cast() => Operation::Cast(opcode),
            Opcode::ICmp | Opcode::FCmp => {
                Operation::Compare(value.predicate().expect("a compare"), old_flags(opcode, value.flags()))
            }
            Opcode::Select => Operation::Select,
            Opcode::GetElementPtr => Operation::Gep {
                source: self.ty(value.source_element_type().expect("a GEP"))?,
                inbounds: value.flags().contains(Flags::INBOUNDS),
            },
            _ => return Ok(None),
        }))
    }

    fn operation(&mut self, source: ir::Instruction) -> Lowered<Operation> {
        if let Some(operation) = self.pure_operation(*source)? {
            return Ok(operation);
        }
        Ok(match source.opcode() {
            Opcode::FNeg => Operation::Binary(Opcode::FSub, old_flags(Opcode::FSub, source.flags())),
            Opcode::ExtractValue => Operation::ExtractValue(source.indices().into()),
            Opcode::InsertValue => Operation::InsertValue(source.indices().into()),
            Opcode::ExtractElement => Operation::ExtractElement,
            Opcode::InsertElement => Operation::InsertElement,
            Opcode::ShuffleVector => Operation::Shuffle,
            Opcode::Phi => Operation::Phi,
            Opcode::Call => self.call(source)?,
            Opcode::Ret => Operation::Ret,
            Opcode::Br => Operation::Br,
            Opcode::Switch => Operation::Switch,
            Opcode::Unreachable => Operation::Unreachable,
            Opcode::Freeze => return Err("it has no `freeze`".into()),
            Opcode::Other => return Err("DXIL has no such instruction".into()),
            _ => self.memory_operation(source)?,
        })
    }

    fn memory_operation(&mut self, source: ir::Instruction) -> Lowered<Operation> {
        let details = source.access();
        let is_default = source.attachment(self.nodes.default_alignment).is_some();
        let access = Access {
            alignment: if is_default { 0 } else { alignment(details.alignment)? },
            volatile: details.volatile,
            ordering: ordering(details.ordering),
            single_thread: details.ordering != 0 && details.scope == 0,
        };
        let atomic = Access { alignment: 0, ..access };
        Ok(match source.opcode() {
            _ if details.scope > 1 => return Err("it has no named synchronisation scopes".into()),
            Opcode::Alloca if source.ty().kind() != ir::TypeKind::Pointer(0) => {
                return Err("it allocates only in address space 0".into());
            }
            Opcode::Alloca => Operation::Alloca {
                ty: self.ty(source.allocated_type().expect("an alloca"))?,
                alignment: access.alignment,
                in_alloca: details.in_alloca,
            },
            Opcode::Load => Operation::Load(access),
            Opcode::Store => Operation::Store(access),
            Opcode::Fence => Operation::Fence(atomic),
            _ if source.operand(1).ty().int_width().is_none() => return Err("its atomics take only integers".into()),
            Opcode::AtomicRmw => {
                assert!((details.operation as usize) < UPDATES.len(), "the later updates are on floats");
                Operation::AtomicRmw(atomic, details.operation as u8)
            }
            _ => Operation::CmpXchg {
                access: atomic,
                failure_ordering: ordering(details.failure_ordering),
                weak: details.weak,
            },
        })
    }

    fn call(&mut self, source: ir::Instruction) -> Lowered<Operation> {
        let details = source.call_details();
        if details.has_bundles {
            return Err("it has no operand bundles".into());
        }
        let intrinsic = source.callee().and_then(Intrinsic::of);
        let signature = match source.callee().map(|callee| self.values[&callee]) {
            Some(Value::Function(index)) => self.module.pointee(self.module.functions[index as usize].ty).0,
            _ => self.ty(source.called_type().expect("a call"))?,
        };
        Ok(Operation::Call {
            signature,
            convention: details.convention as u32,
            tail: [Tail::No, Tail::May, Tail::Must, Tail::No][details.tail as usize],
            attributes: self.attributes(*source, source.arguments().len(), intrinsic)?,
        })
    }

    fn operands(&mut self, source: ir::Instruction, locals: &Locals) -> Lowered<Operands> {
        let mut operands: Operands = source.operands().map(|it| self.operand(it, locals)).collect::<Lowered<_>>()?;
        match source.opcode() {
            Opcode::FNeg => {
                let width = source.ty().scalar().float_width().expect("its type was lowered");
                operands.insert(0, self.constant(source.ty().constant(1 << (width - 1)))?);
            }
            Opcode::Br if operands.len() == 3 => operands.swap(1, 2),
            Opcode::Phi => {
                let blocks = source.incoming().map(|(_, block)| locals[&block.value()]);
                operands = operands.into_iter().zip(blocks).flat_map(<[Value; 2]>::from).collect();
            }
            Opcode::ShuffleVector => operands.push(self.shuffle_mask(&source.shuffle_mask())),
            Opcode::Call => {
                operands.rotate_right(1);
                if let Some((index, width)) =
                    source.callee().and_then(Intrinsic::of).and_then(Intrinsic::lost_parameter)
                {
                    let lost = self.module.add_int(width, self.lost_argument(source));
                    operands.insert((index + 1).min(operands.len()), lost);
                }
            }
            _ => {}
        }
        Ok(operands)
    }

    fn operand(&mut self, value: ir::Value, locals: &Locals) -> Lowered<Value> {
        if let Some(&local) = locals.get(&value) {
            return Ok(local);
        }
        let Some(metadata) = value.as_metadata() else { return self.constant(value) };
        match metadata.as_value().and_then(|value| locals.get(&value)) {
            Some(&Value::Local(index)) => Ok(Value::LocalMetadata(index)),
            _ => self.metadata(metadata).map(Value::Metadata),
        }
    }

    /// The offset of a debug value, or the alignment that all pointers of a memory intrinsic have.
    fn lost_argument(&self, call: ir::Instruction) -> u64 {
        if call.is_debug() {
            let offset = call.attachment(self.source.metadata_kind(notes::OFFSET));
            return offset.and_then(|offset| offset.operand(0)?.as_int()).unwrap_or(0);
        }
        let stated = |index| {
            call.attributes(index).into_iter().find_map(|attribute| match attribute {
                details::Attribute::Keyword(b"align", bytes) => Some(bytes),
                _ => None,
            })
        };
        let pointers = call.arguments().zip(1..).filter(|(argument, _)| argument.ty().is_pointer());
        pointers.map(|(_, index)| stated(index).unwrap_or(1)).min().unwrap_or(1)
    }

    fn shuffle_mask(&mut self, mask: &[i32]) -> Value {
        let int = self.module.add_type(Type::Int(32));
        let ty = self.module.add_type(Type::Vector(mask.len() as u64, int));
        let lane = |&lane| u64::try_from(lane).map_or(ConstantKind::Undef, |lane| ConstantKind::Bits([lane].into()));
        let kind = if mask.iter().all(|&lane| lane == 0) {
            ConstantKind::Zero
        } else if mask.iter().all(|&lane| lane < 0) {
            ConstantKind::Undef
        } else {
            ConstantKind::Aggregate(mask.iter().map(|it| self.module.add_constant(int, lane(it))).collect())
        };
        self.module.add_constant(ty, kind)
    }
}

/// Flags only grant freedoms, so those that 3.7 lacks may go.
fn old_flags(opcode: Opcode, flags: Flags) -> Flags {
    flags_of(opcode).iter().map(|&(_, known)| known).filter(|&known| flags.contains(known)).collect()
}

/// LLVM's enum has a gap where `consume` would be.
fn ordering(code: u64) -> u8 {
    (if code > 3 { code - 1 } else { code }) as u8
}
