//! What the instructions of one function need, by the validator's rules.

use super::barriers::Barrier;
use super::code::{Call, Definitions, LONGEST_CHAIN};
use super::flags::{self, when};
use super::{SRVS, Shader, UAVS, Version};
use crate::dxil::limits::MAX_TYPE_HEIGHT;
use crate::dxil::model::{ConstantKind, Function, Instruction, MetadataId, Operation, Type, TypeId, Value};
use crate::dxil::op::{DxOp, GROUP_SHARED, stages};
use crate::dxil::opcode::Opcode;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::dxil) struct Demands {
    pub(in crate::dxil) flags: u64,
    /// Of the lowest shader model.
    pub(in crate::dxil) minor: u32,
    /// A mask of the stages in which the code may run.
    pub(in crate::dxil) stages: u32,
}

impl Demands {
    pub(super) const NONE: Self = Self { flags: 0, minor: 0, stages: stages::ALL };

    pub(super) fn and(self, other: Self) -> Self {
        Self { flags: self.flags | other.flags, minor: self.minor.max(other.minor), stages: self.stages & other.stages }
    }
}

/// What a handle is known to name.
#[derive(Default)]
struct Resource {
    is_writable: bool,
    kind: u64,
    has_many_components: bool,
}

impl Resource {
    /// Textures and typed buffers.
    fn is_typed(&self) -> bool {
        (1..=10).contains(&self.kind)
    }

    fn is_multisampled(&self) -> bool {
        matches!(self.kind, 3 | 8)
    }
}

pub(super) fn of_function(shader: Shader, function: &Function) -> Demands {
    let mut scan = Scan { shader, function, definitions: Definitions::new(function), demands: Demands::NONE };
    function.instructions().for_each(|instruction| scan.instruction(instruction));

    // Older validators did not know some causes, or judged by what is declared.
    let validator = shader.validator;
    let declares_msaa = || shader.resources_of(UAVS).iter().any(|&uav| scan.declared(uav, true).is_multisampled());
    let declared = when(validator < (1, 8) && declares_msaa(), flags::WRITABLE_MSAA);
    let unknown = when(validator < (1, 6), flags::BARYCENTRICS)
        | when(validator < (1, 8), flags::THREAD_GROUP)
        | when(validator < (1, 8) || shader.declared_flags() & flags::NO_ALIASING == 0, flags::NO_ALIASING)
        | when(validator < (1, 9), flags::SAMPLER_FEEDBACK);
    Demands { flags: scan.demands.flags & !unknown | declared, ..scan.demands }
}

/// The minor number of the lowest shader model and the mask of stages, which older validators saw differently.
fn lowest_and_stages(op: DxOp, validator: Version) -> (u32, u32) {
    match op {
        _ if op.flags() == flags::DERIVATIVES && validator < (1, 8) => (0, stages::LIBRARY | stages::PIXEL),
        DxOp::QuadReadLaneAt | DxOp::QuadOp if validator < (1, 5) => (0, stages::ALL),
        DxOp::AnnotateHandle | DxOp::CreateHandleFromBinding if validator == (1, 6) => (6, stages::ALL),
        _ => (op.lowest_minor(), op.stages()),
    }
}

struct Scan<'a> {
    shader: Shader<'a>,
    function: &'a Function,
    definitions: Definitions<'a>,
    demands: Demands,
}

impl<'a> Scan<'a> {
    fn instruction(&mut self, instruction: &'a Instruction) {
        let call = Call::of(self.shader.module, instruction);
        if call.is_none() && matches!(instruction.operation, Operation::Call { .. }) {
            return;
        }
        let types = self.type_flags(instruction);
        let (has_double, has_int64) = (types & flags::DOUBLES != 0, types & flags::INT64 != 0);
        self.demands.flags |= types
            | match instruction.operation {
                Operation::Binary(Opcode::FDiv, _)
                | Operation::Cast(Opcode::UIToFP | Opcode::SIToFP | Opcode::FPToUI | Opcode::FPToSI) => {
                    when(has_double, flags::DOUBLE_EXTENSIONS)
                }
                Operation::AtomicRmw(..) | Operation::CmpXchg { .. } => when(has_int64, flags::SHARED_ATOMICS_64),
                _ => 0,
            };
        if let Some(call) = call {
            self.operation(call, has_double, has_int64);
        }
    }

    /// Only scalars count, and not those that go into or come out of a vector.
    fn type_flags(&self, instruction: &Instruction) -> u64 {
        if matches!(instruction.operation, Operation::ExtractElement | Operation::InsertElement) {
            return 0;
        }
        let module = self.shader.module;
        let values = instruction.operands.iter().copied().chain(instruction.result.map(Value::Local));
        values.filter_map(|value| module.type_of(value, &self.function.locals)).fold(0, |found, ty| {
            found
                | match module[ty] {
                    Type::Double => flags::DOUBLES,
                    Type::Half | Type::Int(16) => flags::LOW_PRECISION,
                    Type::Int(64) => flags::INT64,
                    Type::Pointer { space: GROUP_SHARED, .. } => flags::THREAD_GROUP,
                    _ => 0,
                }
        })
    }

    fn operation(&mut self, call: Call<'a>, has_double: bool, has_int64: bool) {
        let (minor, stages) = lowest_and_stages(call.op, self.shader.validator);
        let mut own =
            Demands { flags: call.op.flags() | self.argument_flags(call, has_double, has_int64), minor, stages };
        let constant = |index| self.constant(call, index);
        let is_recent = self.shader.validator >= (1, 5);
        if let Some(barrier) = Barrier::of(call.op, constant(1), constant(2)).filter(|_| is_recent) {
            own = own.and(Demands {
                flags: when(barrier.needs_group, flags::THREAD_GROUP),
                minor: barrier.minor,
                stages: barrier.stages,
            });
        }
        if matches!(call.op, DxOp::AtomicBinOp | DxOp::AtomicCompareExchange) && has_int64 && is_recent {
            own.minor = 6;
        }
        // The validator overwrites this flag at most samples, so that the last one decides.
        if matches!(call.op, DxOp::Sample | DxOp::SampleBias | DxOp::SampleGrad | DxOp::SampleCmp) {
            self.demands.flags &= !flags::COMPARE_GRADIENT_OR_BIAS;
        }
        self.demands = self.demands.and(own);
    }

    /// The flags that only some calls of an operation cause.
    fn argument_flags(&self, call: Call<'a>, has_double: bool, has_int64: bool) -> u64 {
        match call.op {
            DxOp::Fma => when(has_double, flags::DOUBLE_EXTENSIONS),
            DxOp::Sample
            | DxOp::SampleBias
            | DxOp::SampleLevel
            | DxOp::SampleGrad
            | DxOp::SampleCmp
            | DxOp::SampleCmpLevelZero
            | DxOp::SampleCmpGrad
            | DxOp::SampleCmpBias => self.sample_flags(call),
            DxOp::TextureLoad => self.offset_flags(call, 6) | self.load_flags(call),
            DxOp::BufferLoad => self.load_flags(call),
            DxOp::AtomicBinOp | DxOp::AtomicCompareExchange if has_int64 => self.atomic_flags(call),
            DxOp::CreateHandle | DxOp::CreateHandleForLib | DxOp::AnnotateHandle => {
                let resource = self.resource(Some(call));
                when(resource.is_writable, flags::NO_ALIASING | when(resource.is_multisampled(), flags::WRITABLE_MSAA))
            }
            DxOp::CreateHandleFromHeap if self.constant(call, 2) == Some(0) => flags::RESOURCE_HEAP,
            DxOp::CreateHandleFromHeap => flags::SAMPLER_HEAP,
            _ => 0,
        }
    }

    fn constant(&self, call: Call, index: usize) -> Option<u64> {
        self.shader.module.bits(*call.arguments.get(index)?)
    }

    fn offset_flags(&self, call: Call, first: usize) -> u64 {
        when(
            call.arguments.iter().skip(first).take(3).any(|offset| matches!(offset, Value::Local(_))),
            flags::ADVANCED_TEXTURES,
        )
    }

    fn sample_flags(&self, call: Call) -> u64 {
        let module = self.shader.module;
        // The last argument of those that have one is a float that clamps the level of detail.
        let clamps = !matches!(call.op, DxOp::SampleLevel | DxOp::SampleCmpLevelZero)
            && match call.arguments.last() {
                Some(&Value::Constant(id)) if module[id].kind == ConstantKind::Undef => false,
                Some(&clamp) => module.bits(clamp).is_none_or(|bits| (bits as u32) << 1 != 0),
                None => false,
            };
        self.offset_flags(call, 7) | when(clamps && self.shader.validator >= (1, 8), flags::TILED_RESOURCES)
    }

    fn load_flags(&self, call: Call) -> u64 {
        let resource = self.resource(self.handle(call));
        let counts = self.shader.validator == (1, 0) || resource.is_typed() && resource.has_many_components;
        when(resource.is_writable && counts, flags::TYPED_UAV_LOADS)
    }

    fn atomic_flags(&self, call: Call) -> u64 {
        let handle = self.handle(call);
        let is_bound =
            handle.filter(|it| it.op == DxOp::AnnotateHandle).and_then(|it| self.handle(it)).is_some_and(|inner| {
                inner.op == DxOp::CreateHandleFromBinding
                    || inner.op == DxOp::CreateHandleForLib && self.resource(Some(inner)).is_writable
            });
        when(self.resource(handle).is_typed(), flags::TYPED_ATOMICS_64) | when(!is_bound, flags::HEAP_ATOMICS_64)
    }

    /// Where a phi or a select offers a choice, the validator takes the first.
    fn first_choice(&self, value: Value) -> Value {
        let next = |&value: &Value| match self.definitions.get(value)? {
            Instruction { operation: Operation::Phi, operands, .. } => operands.first().copied(),
            Instruction { operation: Operation::Select, operands, .. } => Some(operands[1]),
            _ => None,
        };
        std::iter::successors(Some(value), next).take(LONGEST_CHAIN).last().unwrap_or(value)
    }

    /// The call that made argument 1.
    fn handle(&self, call: Call) -> Option<Call<'a>> {
        Call::of(self.shader.module, self.definitions.get(self.first_choice(*call.arguments.get(1)?))?)
    }

    fn resource(&self, handle: Option<Call>) -> Resource {
        handle.and_then(|handle| self.known_resource(handle)).unwrap_or_default()
    }

    fn known_resource(&self, handle: Call) -> Option<Resource> {
        let (shader, module) = (self.shader, self.shader.module);
        match (handle.op, handle.arguments) {
            (DxOp::CreateHandle, &[_, class, range, ..]) => {
                let class =
                    module.bits(class).map(|class| class as usize).filter(|class| [SRVS, UAVS].contains(class))?;
                let resource = shader.resources_of(class).get(module.bits(self.first_choice(range))? as usize)?;
                Some(self.declared(*resource, class == UAVS))
            }
            (DxOp::CreateHandleForLib, &[_, loaded, ..]) => {
                let load = self.definitions.get(loaded).filter(|it| matches!(it.operation, Operation::Load(_)))?;
                let uav =
                    shader.resources_of(UAVS).iter().find(|&&uav| shader.symbol_of(uav) == Some(load.operands[0]))?;
                Some(self.declared(*uav, true))
            }
            (DxOp::AnnotateHandle, &[_, _, properties, ..]) => {
                let &[basic, typed] = module.constant_parts(properties) else { return None };
                let (basic, typed) = (module.bits(basic)?, module.bits(typed)?);
                Some(Resource {
                    is_writable: basic >> 12 & 1 != 0,
                    kind: basic & 0xff,
                    has_many_components: typed >> 8 & 0xff > 1,
                })
            }
            _ => None,
        }
    }

    fn declared(&self, resource: Option<MetadataId>, is_writable: bool) -> Resource {
        let module = self.shader.module;
        let ty = module.value_at(resource, 1).and_then(|symbol| module.type_of(symbol, &[]));
        Resource {
            is_writable,
            kind: module.int_at(resource, 6).unwrap_or(0),
            has_many_components: ty.and_then(|ty| self.has_many_components(module.pointee(ty).0)).unwrap_or(false),
        }
    }

    /// A resource's type is a struct, or an array of those, whose first field is the type of an element.
    fn has_many_components(&self, mut ty: TypeId) -> Option<bool> {
        let module = self.shader.module;
        while let Type::Array(_, element) = module[ty] {
            ty = element;
        }
        let element = module.parts(ty).next();
        let mut nested = std::iter::successors(element, |&ty| module.parts(ty).next()).take(MAX_TYPE_HEIGHT);
        element.map(|_| {
            nested.any(|ty| {
                matches!(module[ty], Type::Vector(2.., _) | Type::Array(2.., _)) || module.parts(ty).nth(1).is_some()
            })
        })
    }
}
