//! Merges the orders in which several forms list their fields.

/// Things, with constraints on which comes before which.
pub(super) struct Order<T> {
    items: Vec<T>,
    /// For each item, a bit for every item that must come after it.
    later: Vec<u64>,
}

impl<T: PartialEq + Clone> Order<T> {
    /// The most items that it can hold.
    const CAPACITY: usize = u64::BITS as usize;

    pub(super) fn new() -> Self {
        Self { items: Vec::new(), later: Vec::new() }
    }

    fn index(&mut self, item: &T) -> Option<usize> {
        let index = self.items.iter().position(|other| other == item).unwrap_or(self.items.len());
        if index == self.items.len() && index < Self::CAPACITY {
            self.items.push(item.clone());
            self.later.push(0);
        }
        (index < Self::CAPACITY).then_some(index)
    }

    /// Asks for this order. Returns false if part of it contradicts an earlier request, which then wins.
    pub(super) fn request(&mut self, sequence: &[T]) -> bool {
        let indices: Vec<_> = sequence.iter().filter_map(|item| self.index(item)).collect();
        let mut consistent = true;
        for (position, &first) in indices.iter().enumerate() {
            for &second in &indices[position + 1..] {
                if first == second || self.later[second] >> first & 1 != 0 {
                    consistent = false;
                } else if self.later[first] >> second & 1 == 0 {
                    let gained = self.later[second] | 1 << second;
                    for (index, later) in self.later.iter_mut().enumerate() {
                        if index == first || *later >> first & 1 != 0 {
                            *later |= gained;
                        }
                    }
                }
            }
        }
        consistent
    }

    /// The items in an order that meets the constraints, and otherwise that of their first mention.
    pub(super) fn finish(self) -> Vec<T> {
        let mut left: Vec<usize> = (0..self.items.len()).collect();
        let mut sorted = Vec::new();
        while let Some(next) =
            left.iter().position(|&item| left.iter().all(|&other| self.later[other] >> item & 1 == 0))
        {
            sorted.push(self.items[left.remove(next)].clone());
        }
        sorted
    }
}
