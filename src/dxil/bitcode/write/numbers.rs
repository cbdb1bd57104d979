//! Numbers ids in the order of their arrival, without hashing.

pub(super) struct Numbers {
    ids: Vec<u32>,
    by_id: Vec<Option<u32>>,
}

impl Numbers {
    /// For the ids below `limit`.
    pub(super) fn new(limit: usize) -> Self {
        Self { ids: Vec::new(), by_id: vec![None; limit] }
    }

    pub(super) fn ids(&self) -> &[u32] {
        &self.ids
    }

    pub(super) fn find(&self, id: u32) -> Option<usize> {
        self.by_id[id as usize].map(|number| number as usize)
    }

    /// An id that has a number keeps it.
    pub(super) fn add(&mut self, id: u32) {
        self.by_id[id as usize].get_or_insert_with(|| {
            self.ids.push(id);
            self.ids.len() as u32 - 1
        });
    }

    /// Takes back the numbers from `first` on, and gives their ids.
    pub(super) fn split_off(&mut self, first: usize) -> Vec<u32> {
        let ids = self.ids.split_off(first);
        ids.iter().for_each(|&id| self.by_id[id as usize] = None);
        ids
    }
}
