//! The methods of slices.

impl<T> [T] {
    pub fn first(&self) -> Option<&T> {
        self.get(0)
    }
    pub fn first_mut(&mut self) -> Option<&mut T> {
        self.get_mut(0)
    }
    pub fn last(&self) -> Option<&T> {
        self.get(self.len() - 1)
    }
    pub fn last_mut(&mut self) -> Option<&mut T> {
        self.get_mut(self.len() - 1)
    }
    pub fn split_first(&self) -> Option<(&T, &[T])> {
        Some((self.first()?, window(self, 1, self.len() - 1)))
    }
    pub fn split_last(&self) -> Option<(&T, &[T])> {
        Some((self.last()?, window(self, 0, self.len() - 1)))
    }
    pub fn split_first_mut(&mut self) -> Option<(&mut T, &mut [T])> {
        retype(self.split_first())
    }
    pub fn split_last_mut(&mut self) -> Option<(&mut T, &mut [T])> {
        retype(self.split_last())
    }
    pub fn split_at_mut(&mut self, mid: usize) -> (&mut [T], &mut [T]) {
        retype(self.split_at(mid))
    }

    pub fn split_at(&self, mid: usize) -> (&[T], &[T]) {
        assert!(mid <= self.len(), "mid > len");
        (window(self, 0, mid), window(self, mid, self.len() - mid))
    }

    pub fn swap(&mut self, a: usize, b: usize) {
        swap(&mut self[a], &mut self[b])
    }

    pub fn reverse(&mut self) {
        for i in 0..self.len() / 2 {
            let (low, high) = (*element(self, i), *element(self, self.len() - 1 - i));
            *element(self, i) = high;
            *element(self, self.len() - 1 - i) = low;
        }
    }

    pub fn rotate_left(&mut self, mid: usize) {
        assert!(mid <= self.len(), "assertion failed: mid <= self.len()");
        let (front, back) = self.split_at_mut(mid);
        front.reverse();
        back.reverse();
        self.reverse();
    }

    pub fn rotate_right(&mut self, k: usize) {
        assert!(k <= self.len(), "assertion failed: k <= self.len()");
        self.rotate_left(self.len() - k);
    }

    pub fn fill(&mut self, value: T)
    where
        T: Clone,
    {
        if T::__IS_TRIVIAL {
            for i in 0..self.len() {
                *element(self, i) = value;
            }
        } else if let Some((last, others)) = self.split_last_mut() {
            for item in others {
                T::clone_from(item, &value);
            }
            *last = value;
        }
    }

    pub fn fill_with<F: Fn() -> T>(&mut self, mut f: F) {
        for item in self {
            *item = f();
        }
    }

    pub fn swap_with_slice(&mut self, other: &mut [T]) {
        assert!(
            self.len() == other.len(),
            "destination and source slices have different lengths"
        );
        for (a, b) in self.iter_mut().zip(other) {
            swap(a, b);
        }
    }

    pub fn copy_from_slice(&mut self, source: &[T]) {
        assert!(
            self.len() == source.len(),
            "copy_from_slice: source slice length ({}) does not match destination slice length ({})",
            source.len(),
            self.len()
        );
        for i in 0..self.len() {
            *element(self, i) = *element(source, i);
        }
    }

    pub fn copy_within<R: RangeBounds<usize>>(&mut self, source: R, to: usize) {
        let bounds = (
            R::start_bound(&source).cloned(),
            R::end_bound(&source).cloned(),
        );
        let (start, len) = checked_bounds(bounds, self.len());
        assert!(to <= self.len() - len, "dest is out of bounds");
        for step in 0..len {
            let i = if to <= start { step } else { len - 1 - step };
            *element(self, to + i) = *element(self, start + i);
        }
    }

    pub fn is_sorted(&self) -> bool
    where
        T: PartialOrd,
    {
        self.windows(2)
            .all(|pair| *element(pair, 0) <= *element(pair, 1))
    }

    pub fn is_sorted_by<F: Fn(&T, &T) -> bool>(&self, mut in_order: F) -> bool {
        self.windows(2)
            .all(|pair| in_order(element(pair, 0), element(pair, 1)))
    }
    pub fn is_sorted_by_key<F: Fn(&T) -> K, K: PartialOrd>(&self, key: F) -> bool {
        self.iter().is_sorted_by_key(key)
    }

    pub fn clone_from_slice(&mut self, source: &[T])
    where
        T: Clone,
    {
        assert!(
            self.len() == source.len(),
            "destination and source slices have different lengths"
        );
        for i in 0..self.len() {
            T::clone_from(retype(element(self, i)), element(source, i));
        }
    }

    pub fn contains(&self, wanted: &T) -> bool
    where
        T: PartialEq,
    {
        self.iter().any(|item| *item == *wanted)
    }
    pub fn starts_with(&self, start: &[T]) -> bool
    where
        T: PartialEq,
    {
        self.get(..start.len()).is_some_and(|part| *start == *part)
    }
    pub fn ends_with(&self, end: &[T]) -> bool
    where
        T: PartialEq,
    {
        self.get(self.len() - end.len()..)
            .is_some_and(|part| *end == *part)
    }
    pub fn binary_search(&self, wanted: &T) -> Result<usize, usize>
    where
        T: Ord,
    {
        self.binary_search_by(|item| T::cmp(item, wanted))
    }

    pub fn binary_search_by_key<B: Ord, F: Fn(&T) -> B>(
        &self,
        wanted: &B,
        mut key: F,
    ) -> Result<usize, usize> {
        self.binary_search_by(|item| B::cmp(&key(item), wanted))
    }

    /// Among equal elements, it finds the last.
    pub fn binary_search_by<F: Fn(&T) -> Ordering>(&self, mut order: F) -> Result<usize, usize> {
        if self.is_empty() {
            return Err(0);
        }
        let (mut base, mut size) = (0, self.len());
        while size > 1 {
            let half = size / 2;
            if order(element(self, base + half)).is_le() {
                base += half;
            }
            size -= half;
        }
        let found = order(element(self, base));
        if found.is_eq() {
            Ok(base)
        } else {
            Err(base + found.is_lt() as usize)
        }
    }

    pub fn partition_point<P: Fn(&T) -> bool>(&self, mut before: P) -> usize {
        self.binary_search_by(|item| if before(item) { Less } else { Greater })
            .unwrap_or_else(|at| at)
    }

    pub fn sort(&mut self)
    where
        T: Ord,
    {
        self.insertion_sort(T::lt)
    }
    pub fn sort_unstable(&mut self)
    where
        T: Ord,
    {
        self.sort()
    }
    pub fn sort_unstable_by<F: Fn(&T, &T) -> Ordering>(&mut self, order: F) {
        self.sort_by(order)
    }
    pub fn sort_by_key<K: Ord, F: Fn(&T) -> K>(&mut self, mut key: F) {
        self.insertion_sort(|a, b| key(a) < key(b))
    }
    pub fn sort_unstable_by_key<K: Ord, F: Fn(&T) -> K>(&mut self, key: F) {
        self.sort_by_key(key)
    }

    pub fn sort_by<F: Fn(&T, &T) -> Ordering>(&mut self, mut order: F) {
        self.insertion_sort(|a, b| order(a, b).is_lt())
    }

    pub fn select_nth_unstable(&mut self, index: usize) -> (&mut [T], &mut T, &mut [T])
    where
        T: Ord,
    {
        self.select(index, T::lt)
    }
    pub fn select_nth_unstable_by<F: Fn(&T, &T) -> Ordering>(
        &mut self,
        index: usize,
        mut order: F,
    ) -> (&mut [T], &mut T, &mut [T]) {
        self.select(index, |a, b| order(a, b).is_lt())
    }
    pub fn select_nth_unstable_by_key<K: Ord, F: Fn(&T) -> K>(
        &mut self,
        index: usize,
        mut key: F,
    ) -> (&mut [T], &mut T, &mut [T]) {
        self.select(index, |a, b| key(a) < key(b))
    }

    /// Up to 16 elements, std compares the same pairs.
    fn select<F: Fn(&T, &T) -> bool>(
        &mut self,
        index: usize,
        mut is_less: F,
    ) -> (&mut [T], &mut T, &mut [T]) {
        let len = self.len();
        assert!(
            index < len,
            "partition_at_index index {index} greater than length of slice {len}"
        );
        let wants_greatest = index == len - 1;
        if index == 0 || wants_greatest {
            let mut best = 0;
            for at in 1..len {
                let (low, high) = if wants_greatest {
                    (best, at)
                } else {
                    (at, best)
                };
                if is_less(element(self, low), element(self, high)) {
                    best = at;
                }
            }
            self.swap(best, index);
        } else {
            self.insertion_sort(is_less);
        }
        retype((
            window(self, 0, index),
            element(self, index),
            window(self, index + 1, len - index - 1),
        ))
    }

    /// Suits the few elements that one thread sorts. Up to 20 elements, std compares the same pairs.
    fn insertion_sort<F: Fn(&T, &T) -> bool>(&mut self, mut is_less: F) {
        for next in 1..self.len() {
            let (item, mut at) = (*element(self, next), next);
            while at > 0 && is_less(&item, element(self, at - 1)) {
                *element(self, at) = *element(self, at - 1);
                at -= 1;
            }
            *element(self, at) = item;
        }
    }
}
