//! An interpreter for LLVM IR and DXIL that tracks poison, `undef` and undefined behaviour.
//!
//! The original function runs as a [`Role::Original`], which records every outcome that the IR
//! allows. The optimised one runs as a [`Role::Optimised`], which picks one outcome at random.
//! That outcome must be among the allowed ones, so imprecision can hide a fault but not invent one.

mod calls;
mod dx_arithmetic;
mod dx_op;
mod float;
pub mod inputs;
mod instructions;
pub mod integer;
mod intrinsics;
pub mod memory;
pub mod trace;
pub mod value;

use std::rc::Rc;

use crate::syntax::{Function, Instruction, Module, Operand, Type};
use inputs::Inputs;
use memory::{Object, Scope};
use trace::Trace;
use value::{Kind, Lane, Value};

/// The size of what a pointer from outside points to, in 32-bit words.
const OUTSIDE_WORDS: usize = 8192;

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Original,
    Optimised,
}

/// Why a run ends before its function returns.
enum Stop {
    /// Nothing more can happen: the trace says why.
    Ended,
    /// This instruction uses a value that has not been computed yet.
    Early(String),
    Unsupported(String),
}

struct Machine<'m> {
    module: &'m Module<'m>,
    entry: &'m Function<'m>,
    role: Role,
    inputs: Inputs,
    objects: Vec<Object>,
    trace: Trace,
    steps_left: usize,
    /// The function that is running flushes 32-bit denormals.
    flush: bool,
}

/// Runs the function `name`, for at most `steps` instructions.
/// Fails on IR that is not valid, or that the interpreter does not know.
pub fn run(module: &Module, name: &str, role: Role, inputs: Inputs, steps: usize) -> Result<Trace, String> {
    let entry = module.functions.get(name).ok_or_else(|| format!("{name} is gone"))?;
    // Speculation adds steps, so the optimised function gets more of them.
    let steps_left = if role == Role::Original { steps } else { 4 * steps };
    let objects = global_objects(module, inputs);
    let mut machine =
        Machine { module, entry, role, inputs, objects, trace: Trace::default(), steps_left, flush: false };
    let arguments = machine.arguments();
    match machine.execute(entry, arguments) {
        Ok(result) => machine.record("return", &[result], &[Scope::Group, Scope::Outside]),
        Err(Stop::Ended) => {}
        Err(Stop::Early(instruction)) => return Err(format!("`{instruction}` runs before its operand")),
        Err(Stop::Unsupported(instruction)) => return Err(format!("the interpreter cannot run `{instruction}`")),
    }
    Ok(machine.trace)
}

fn global_objects(module: &Module, inputs: Inputs) -> Vec<Object> {
    let mut objects = vec![Object::new("null".into(), Type::Record(Rc::new([])), Scope::Constant)];
    for global in &module.globals {
        let scope = match (global.constant, global.groupshared) {
            (true, _) => Scope::Constant,
            (_, true) => Scope::Group,
            _ => Scope::Outside,
        };
        let mut object = Object::new(global.name.into(), global.ty.clone(), scope);
        match &global.initial {
            Some(lanes) => object.write(0, lanes),
            None => object.overwrite(Some(inputs)),
        }
        objects.push(object);
    }
    objects
}

impl<'m> Machine<'m> {
    /// The kind of a pointer to the named object of the caller's, which is made on first use.
    fn outside_object(&mut self, name: String) -> Kind {
        Kind::Pointer(self.objects.iter().position(|object| object.name == name).unwrap_or_else(|| {
            let words = Type::Sequence(OUTSIDE_WORDS, Rc::new(Type::Scalar(Kind::Int(32))));
            let mut object = Object::new(name, words, Scope::Outside);
            object.overwrite(Some(self.inputs));
            self.objects.push(object);
            self.objects.len() - 1
        }))
    }

    /// Seeded arguments. Pointers all point into one object, and so sometimes to the same place.
    fn arguments(&mut self) -> Vec<Value> {
        let pointer = self.outside_object("the arguments' memory".into());
        let argument = |(name, ty): &(String, Type)| {
            let inputs = self.inputs.with_text(name);
            match ty {
                Type::Scalar(Kind::Pointer(_)) => Value::One(Lane::new(pointer, 4 * inputs.below(3))),
                _ => inputs.value(ty),
            }
        };
        self.entry.parameters.iter().map(argument).collect()
    }

    /// Notes undefined behaviour. The run goes on with some outcome, but binds no one from here.
    fn undefined_if(&mut self, undefined: bool, at: &Instruction) {
        if undefined && self.trace.undefined.is_none() {
            self.trace.undefined = Some((self.trace.events.len(), at.text.into()));
        }
    }

    fn execute(&mut self, function: &'m Function<'m>, arguments: Vec<Value>) -> Result<Value, Stop> {
        let mut locals: Vec<Option<Value>> = arguments.into_iter().map(Some).collect();
        locals.resize(function.locals, None);
        let flush = function.attributes.contains(&"\"ftz\"");
        let (mut previous, mut block) = (0, 0);
        loop {
            let instructions = &function.blocks[block];
            let phis = instructions.iter().take_while(|instruction| instruction.opcode == "phi").count();
            enter(&instructions[..phis], previous, &mut locals)?;
            for instruction in &instructions[phis..] {
                self.flush = flush;
                self.count_step()?;
                let operands = instruction.operands.iter().map(|operand| read(instruction, operand, &locals));
                let operands = operands.collect::<Result<Vec<Value>, Stop>>()?;
                match instruction.opcode {
                    "ret" => return Ok(operands.into_iter().next().unwrap_or(Value::VOID)),
                    "br" | "switch" => (previous, block) = (block, self.successor(instruction, &operands)),
                    _ => {
                        let value = self.step(instruction, operands)?;
                        if let Some(result) = instruction.result {
                            locals[result] = Some(self.settled(value));
                        }
                    }
                }
            }
        }
    }

    fn count_step(&mut self) -> Result<(), Stop> {
        self.trace.out_of_steps = self.steps_left == 0;
        self.steps_left = self.steps_left.checked_sub(1).ok_or(Stop::Ended)?;
        Ok(())
    }

    /// The optimised run keeps only the outcome that it picked.
    fn settled(&self, mut value: Value) -> Value {
        if self.role == Role::Optimised {
            value.update(&mut |lane| if lane.undef { lane } else { Lane { loose: 0, error: 0.0, ..lane } });
        }
        value
    }

    /// Gives each `undef` a value for this use alone.
    fn pick(&self, operands: &mut [Value]) {
        let mut source = self.inputs.with(self.steps_left as u64);
        for operand in operands {
            operand.update(&mut |lane| {
                if !lane.undef || lane.poison {
                    return lane;
                }
                source = source.with(1);
                source.lane(lane.kind).loosened_if(self.role == Role::Original)
            });
        }
    }

    fn successor(&mut self, branch: &Instruction, operands: &[Value]) -> usize {
        let Some((condition, cases)) = operands.split_first() else { return branch.numbers[0] };
        let condition = condition.lane();
        self.undefined_if(condition.is_vague(), branch);
        let taken = match branch.opcode {
            "br" => usize::from(condition.bits == 0),
            _ => cases.iter().position(|case| case.lane().bits == condition.bits).map_or(0, |case| case + 1),
        };
        branch.numbers[taken]
    }
}

fn read(user: &Instruction, operand: &Operand, locals: &[Option<Value>]) -> Result<Value, Stop> {
    match operand {
        Operand::Local(local) => locals[*local].clone().ok_or_else(|| Stop::Early(user.text.into())),
        Operand::Constant(value) => Ok(value.clone()),
    }
}

/// Gives all the phis of a block their values at once.
fn enter(phis: &[Instruction], previous: usize, locals: &mut [Option<Value>]) -> Result<(), Stop> {
    let incoming = |phi: &Instruction| {
        let edge = phi.numbers.iter().position(|&block| block == previous);
        read(phi, &phi.operands[edge.ok_or_else(|| Stop::Unsupported(phi.text.into()))?], locals)
    };
    let values = phis.iter().map(incoming).collect::<Result<Vec<_>, Stop>>()?;
    for (result, value) in phis.iter().filter_map(|phi| phi.result).zip(values) {
        locals[result] = Some(value);
    }
    Ok(())
}
