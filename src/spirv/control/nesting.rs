//! Turns jumps out of nested selections, such as early returns, into plain if and else.
//!
//! Where only one path goes on past a selection, what follows becomes part of that path. Otherwise the paths that leave
//! meet the others at the merge block, and a test of a flag skips what follows. Either way, each instruction runs with
//! the same invocations as before.

use smallvec::SmallVec;

use crate::spirv::limits;
use crate::spirv::prelude::*;

/// The most levels of if and else that are preferred to a loop that runs once.
pub(crate) const SHALLOW: u32 = 16;

pub(crate) type Values = SmallVec<[Id; 2]>;

/// The part of a function that a block will be in.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Holder {
    Region,
    /// The selection with this header, and what it takes in.
    Arms(Id),
    /// What the flag skips after that selection.
    Rest(Id),
}

/// The last block of a path through a [`Holder`].
struct End {
    block: Id,
    way: Way,
    /// What the invocations that leave take along.
    values: Values,
}

#[derive(Clone, Copy)]
enum Way {
    /// The block has yet to get its branch.
    Leaves,
    /// It branches to this merge block.
    GoesOn(Id),
    /// It does so too, but some invocations are on their way out.
    Either { merge: Id, is_leaving: Id },
}

pub(crate) struct Plan {
    /// The header of each selection with an exit, and its holder. The innermost come first.
    selections: Vec<(Id, Holder)>,
    /// The headers of the selections that need a flag, by their merge blocks.
    flagged: IdMap<Id>,
    /// The blocks that leave, or else go on to the merge block of one of those.
    ends: Vec<(Id, Way, Holder)>,
    pub(crate) levels: u32,
}

impl Plan {
    /// The region is the switch that `root` heads, or with `Id::NONE` the function. Each of `exits` ends in a return or
    /// plain branch that leaves it, from inside nothing but ifs. Unreachable blocks must have been pruned.
    pub(crate) fn new(module: &Module, structure: &Structure, root: Id, exits: &[Id]) -> Option<Self> {
        let flow = Flow::new(module, module.parent(*exits.first()?));
        let (mut headers, mut is_header) = (Vec::new(), IdSet::default());
        for &exit in exits {
            let around = std::iter::successors(Some(exit), |&block| structure.around(block).header.some());
            headers.extend(around.skip(1).take_while(|&header| header != root && is_header.insert(header)));
        }
        let (mut flagged, mut onward) = (IdMap::default(), Vec::new());
        for &header in &headers {
            let merge = module.merge_block(header)?;
            let mut sources = module.predecessors(merge);
            sources.retain(|&mut from| !flow.dominates(merge, from));
            sources.iter().all(|&from| flow.is_reachable(from)).then_some(())?;
            // A conditional branch from inside needs the merge block to stay one.
            if sources.len() > 1 || sources.iter().any(|&from| from != header && module.successors(from).count() > 1) {
                flagged.insert(merge, header);
                onward.extend(sources.into_iter().map(|from| (from, header, merge)));
            }
        }
        let holder = |mut block| loop {
            if let Some(&header) = flagged.get(&block) {
                return Holder::Rest(header);
            }
            match flow.immediate_dominator(block).filter(|&above| above != root) {
                None => return Holder::Region,
                Some(above) if is_header.contains(&above) => return Holder::Arms(above),
                Some(above) => block = above,
            }
        };
        let leaving = exits.iter().map(|&exit| flow.is_reachable(exit).then(|| (exit, Way::Leaves, holder(exit))));
        let staying = onward.into_iter().map(|(from, header, merge)| {
            Some((from, Way::GoesOn(merge), if from == header { Holder::Arms(header) } else { holder(from) }))
        });
        let ends = leaving.chain(staying).collect::<Option<_>>()?;

        let holders: IdMap<Holder> = headers.iter().map(|&header| (header, holder(header))).collect();
        let outer = |header: &Id| match holders[header] {
            Holder::Region => None,
            Holder::Arms(outer) | Holder::Rest(outer) => Some(outer),
        };
        let level = |header| {
            let limit = limits::CONTROL_FLOW_DEPTH;
            let level = std::iter::successors(Some(header), outer).take(limit as usize).count() as u32;
            (level < limit).then_some((level, header))
        };
        let mut levels: Vec<(u32, Id)> = headers.into_iter().map(level).collect::<Option<_>>()?;
        levels.sort_by_key(|&(level, _)| std::cmp::Reverse(level));
        let selections = levels.iter().map(|&(_, header)| (header, holders[&header])).collect();
        Some(Self { selections, flagged, ends, levels: levels.first().map_or(0, |&(level, _)| level) })
    }

    /// If so, values may lose their dominance.
    pub(crate) fn needs_flag(&self) -> bool {
        !self.flagged.is_empty()
    }

    /// Each exit takes along one value for each of `models`, which lend their types and decorations. Gives the one
    /// block in which all leave, with the values there. Its terminator is the caller's.
    pub(crate) fn apply(
        self,
        module: &mut Module,
        models: &[Id],
        values_at: impl Fn(&Module, Id) -> Values,
    ) -> (Id, Values) {
        let mut held = rustc_hash::FxHashMap::<Holder, Vec<End>>::default();
        for (block, way, holder) in self.ends {
            let values = if matches!(way, Way::Leaves) { values_at(module, block) } else { Values::new() };
            held.entry(holder).or_default().push(End { block, way, values });
        }
        for (header, holder) in self.selections {
            let old = module.merge_block(header).unwrap_or(Id::NONE);
            let is_dead = module.predecessors(old).is_empty();
            let mut end = join(module, header, models, held.remove(&Holder::Arms(header)).unwrap_or_default());
            module.set_arg(module.last_open(header), 0, end.block);
            if let (Way::Either { is_leaving, .. }, true) = (end.way, self.flagged.contains_key(&old)) {
                let test = end.block;
                let mut ends = vec![End { way: Way::Leaves, ..end }];
                ends.extend(held.remove(&Holder::Rest(header)).unwrap_or_default());
                end = join(module, header, models, ends);
                module.insert(At::End(test), Op::SelectionMerge, Id::NONE, &[Ref(end.block), Literal(0)]);
                module.set_terminator(test, Op::BranchConditional, &[Ref(is_leaving), Ref(end.block), Ref(old)]);
            } else if is_dead {
                module
                    .successors(old)
                    .collect::<Values>()
                    .into_iter()
                    .for_each(|to| module.remove_phi_entries(old, to));
                module.remove(old);
            }
            held.entry(holder).or_default().push(end);
        }
        let last = held.remove(&Holder::Region).and_then(|mut ends| ends.pop()).expect("every exit is in the region");
        (last.block, last.values)
    }
}

/// Lets the paths meet in a new block of the function that `header` is in.
fn join(module: &mut Module, header: Id, models: &[Id], ends: Vec<End>) -> End {
    let merge_of = |end: &End| match end.way {
        Way::Leaves => None,
        Way::GoesOn(merge) | Way::Either { merge, .. } => Some(merge),
    };
    let merge = ends.iter().find_map(merge_of);
    let staying: Values = ends.iter().filter(|end| merge_of(end).is_some()).map(|end| end.block).collect();
    let block = match merge {
        Some(merge) => module.funnel(&staying, merge),
        None => module.insert_block(At::End(module.parent(header))),
    };
    for end in ends.iter().filter(|end| merge_of(end).is_none()) {
        module.set_branch(end.block, block);
        module.add_undefined_phi_entries(end.block, block);
    }
    let carry = |(index, &model): (usize, &Id)| {
        let ty = module.ty(model);
        let value = |end: &End| (end.values.get(index).copied().unwrap_or_else(|| module.undef(ty)), end.block);
        let entries: Vec<(Id, Id)> = ends.iter().map(value).collect();
        if entries.iter().all(|entry| entry.0 == entries[0].0) {
            return entries[0].0;
        }
        module.insert_phi_like(model, block, entries)
    };
    let values = models.iter().enumerate().map(carry).collect();
    let way = merge.map_or(Way::Leaves, |merge| {
        let flag = |end: &End| match end.way {
            Way::Either { is_leaving, .. } => (is_leaving, end.block),
            way => (module.bool_constant(matches!(way, Way::Leaves)), end.block),
        };
        let entries: Vec<(Id, Id)> = ends.iter().map(flag).collect();
        Way::Either { merge, is_leaving: module.insert_phi(block, module.ty(entries[0].0), entries) }
    });
    End { block, way, values }
}

/// Puts the code from `body` to `exit` in a loop that runs once, which `start` enters and any branch to `exit` leaves.
pub(crate) fn wrap_in_loop(module: &mut Module, start: Id, body: Id, exit: Id) {
    let [header, never] = [(); 2].map(|()| module.insert_block(At::Before(body)));
    module.rename_predecessor(start, header);
    module.set_branch(start, header);
    module.insert(At::End(header), Op::LoopMerge, Id::NONE, &[Ref(exit), Ref(never), Literal(0)]);
    module.set_branch(header, body);
    module.set_branch(never, header);
}

/// The depth of the function's innermost construct.
pub(crate) fn depth(structure: &Structure) -> u32 {
    structure.flow.blocks().iter().map(|&block| structure.inside(block).depth).max().unwrap_or(0)
}
