//! What the caller may ask of the passes, and what they report.

use rustc_hash::FxHashMap;

#[derive(Clone, Debug, Default)]
pub(crate) struct Options {
    /// Adds the folds that go past LLVM's canonical result; `-O` sets it.
    pub(crate) strong: bool,
    /// Allows float rules that regroup operations, where the instructions' own flags allow it too.
    pub(crate) reassociate_floats: bool,
    /// Allows the two-result DXIL operations UAddc, USubb and UMul.
    pub(crate) carry_ops: bool,
    /// Names of rules that must not fire.
    pub(crate) disabled_rules: Vec<String>,
    /// Stops rewriting once `Statistics::rewrites` reaches this, for bisecting.
    pub(crate) rewrite_limit: Option<u64>,
}

impl Options {
    /// Whether the rule or step of this name may make another rewrite.
    #[inline]
    pub(super) fn allows(&self, rule: &str, so_far: &Statistics) -> bool {
        self.rewrite_limit.is_none_or(|limit| so_far.rewrites < limit) && !self.disables(rule)
    }

    #[inline]
    pub(super) fn disables(&self, rule: &str) -> bool {
        !self.disabled_rules.is_empty() && self.disabled_rules.iter().any(|disabled| disabled == rule)
    }
}

/// Counts for one module, summed over its functions and passes.
#[derive(Clone, Debug, Default)]
pub(crate) struct Statistics {
    pub(crate) rewrites: u64,
    pub(crate) rewrites_by_rule: FxHashMap<&'static str, u64>,
}

impl Statistics {
    pub(super) fn count(&mut self, rule: &'static str) {
        self.rewrites += 1;
        *self.rewrites_by_rule.entry(rule).or_default() += 1;
        tracing::debug!(rewrite = self.rewrites, rule);
    }

    /// The few rules that fired most.
    pub(super) fn busiest(&self) -> Vec<&'static str> {
        let mut rules: Vec<_> = self.rewrites_by_rule.keys().copied().collect();
        rules.sort_by_key(|rule| (std::cmp::Reverse(self.rewrites_by_rule[rule]), *rule));
        rules.truncate(4);
        rules
    }
}
