//! Lifts just the local variables of a function, for their promotion. That is the first pass on a front end's output,
//! which is several times as large as what the later ones see.

use super::memory::WHOLE;
use super::values::{Common, Values};
use super::{SpirvHost, can_lift};
use crate::analysis::{BlockIndex, Effect};
use crate::graph::{Flags, Graph, Op as GraphOp, Shape, Type, Value};
use crate::opt::{self, Context};
use crate::spirv::prelude::*;

/// Promotes, in each function, the variables that come with it. Only plain loads and stores of the whole may use them.
pub(in crate::spirv) fn promote(module: &mut Module, locals: &[(Id, Vec<Id>)], context: &mut Context) -> bool {
    let mut common = Common::new(module, context.options);
    locals.iter().fold(false, |any, (function, variables)| {
        if !can_lift(module, *function) {
            return any;
        }
        let mut values = Values::new(module, *function);
        let mut host = SpirvHost { module, common: &mut common, values: &mut values };
        let mut graph = host.lift_locals(variables);
        let changed = (opt::promote::PASS.run)(&mut opt::Function { graph: &mut graph, host: &mut host }, context);
        if changed {
            host.write_back(graph);
        }
        any || changed
    })
}

impl SpirvHost<'_> {
    fn lift_locals(&mut self, variables: &[Id]) -> Graph {
        let flow = self.values.flow.clone();
        let mut graph = Graph::new(flow.blocks().len());
        for &variable in variables {
            let shape = self.variable_shape(variable);
            self.append(&mut graph, 0, variable, shape, &[]);
        }
        for &variable in variables {
            self.initialise(&mut graph, variable, Self::as_it_is);
        }
        // It stands for all the code that is left out, and has no original.
        let (reader, mut loads) = (graph.append(0, side_effect(), 0), Vec::new());
        let unreachable = (0..flow.blocks().len() as BlockIndex).filter(|&block| !flow.dominators.is_reachable(block));
        for block in flow.dominators.reverse_postorder().iter().copied().chain(unreachable) {
            let mut next = self.module.children(flow.block(block)).next();
            while let Some(inst) = next {
                loads.extend(self.local_access(&mut graph, block, inst));
                next = self.module.next(inst);
            }
            graph.add_edges(block, flow.cfg.successors(block).iter().copied());
        }
        graph.offer_flow(flow.analysed());
        graph.set_operands(reader, loads.into_iter());
        graph
    }

    /// Gives the value of a load that is used.
    fn local_access(&mut self, graph: &mut Graph, block: BlockIndex, inst: Id) -> Option<Value> {
        let op = self.module.op(inst);
        if op.is_terminator() {
            self.append(graph, block, inst, side_effect(), &[]);
        }
        let is_local = |&variable: &Value| graph.op(variable) == GraphOp::Variable && graph.block(variable).is_some();
        let variable =
            matches!(op, Op::Load | Op::Store).then(|| self.find(self.module.arg(inst, 0)))?.filter(is_local)?;
        let ty = self.reader().type_of(inst);
        if op == Op::Store {
            let value = self.as_it_is(graph, self.module.arg(inst, 1));
            self.append(graph, block, inst, Shape::new(GraphOp::Store, ty), &[value, variable]);
            return None;
        }
        let load = self.append(graph, block, inst, Shape::new(GraphOp::Load, ty), &[variable]);
        self.module.is_used(inst).then_some(load)
    }

    /// No pass here looks into a value, so a constant need not be read and declared again.
    fn as_it_is(&mut self, graph: &mut Graph, id: Id) -> Value {
        self.find(id).unwrap_or_else(|| {
            let (op, ty) = (self.module.op(id), self.reader().type_of(id));
            let shape = match op {
                Op::Undef => return graph.undef(ty),
                Op::Variable if self.module.is_global(id) => {
                    Shape { payload: WHOLE, ..Shape::new(GraphOp::Variable, ty) }
                }
                _ => Shape::new(GraphOp::Opaque, ty).with(Flags::SETTLED),
            };
            let value = graph.outside(shape, &[]);
            self.set_original(value, id);
            self.set_value(id, value);
            value
        })
    }
}

fn side_effect() -> Shape {
    Shape { effect: Effect::Writes, ..Shape::new(GraphOp::Opaque, Type::int(1)) }
}
