//! Covers a group's accesses with aligned runs, widest first, and says which need a test of
//! alignment.

use super::bases::Bases;
use super::groups::{AccessGroup, Key};
use crate::analysis::Zeros;
use crate::collections::{CollectVec, SortedMap};
use crate::ir::{Kernel, SharedLen, Space};
use crate::target::Addressing;
use crate::transform::pack::MAX_BYTES;

/// The most runs that share one test of alignment. They all move to it.
const RUNS_PER_TEST: usize = 8;

/// The accesses that one wide access replaces.
pub(super) struct Chunk {
    /// The offset of its first scalar from the group's base.
    pub start: i64,
    /// Scalars in the wide access.
    pub len: u32,
    pub members: Vec<Member>,
}

/// A scalar access.
#[derive(Clone, Copy)]
pub(super) struct Member {
    /// Its offset from the group's base.
    pub offset: i64,
    /// Its position in the list.
    pub position: usize,
}

/// Chunks that go in one place of the list.
pub(super) struct Cluster {
    pub key: Key,
    pub stores: bool,
    /// Whether the kernel has to test their alignment.
    pub tested: bool,
    pub chunks: Vec<Chunk>,
}

impl Cluster {
    pub fn members(&self) -> impl Iterator<Item = Member> {
        self.chunks
            .iter()
            .flat_map(|chunk| chunk.members.iter().copied())
    }

    /// The member in whose place the cluster goes.
    pub fn anchor(&self) -> Member {
        let anchor = if self.stores {
            self.members().max_by_key(|member| member.position)
        } else {
            self.members().min_by_key(|member| member.position)
        };
        anchor.expect("a cluster has members")
    }
}

/// Covers what it can of a group with chunks, widest first.
pub(super) fn of(
    kernel: &Kernel,
    bases: &Bases,
    addressing: Addressing,
    AccessGroup {
        key,
        stores,
        mut members,
    }: AccessGroup,
) -> Vec<Cluster> {
    let space = &kernel.memories[key.memory].space;
    let view = Zeros::of_view(kernel, space);
    let zeros = bases
        .zeros(key.base)
        .total(Zeros::exactly(key.size.trailing_zeros()));
    let zeros = match addressing {
        Addressing::Pointers => zeros.least(view),
        Addressing::Bindings => zeros,
    };
    // An aligned run of this many bytes is all in bounds if any of it is.
    let whole = 1
        << match *space {
            Space::Shared(_, SharedLen::Fixed(len)) => {
                Zeros::exactly(len.wrapping_mul(key.size).trailing_zeros()).known
            }
            _ => Zeros::of_element(kernel, space),
        };
    let mut clusters = Vec::new();
    for bytes in [MAX_BYTES, 8, 4] {
        let len = bytes / key.size;
        let tested = 1 << zeros.known < bytes;
        // Two scalars are not worth a test, unless they fill an access.
        if len < 2 || 1 << zeros.likely < bytes || (tested && len < 4 && bytes < MAX_BYTES) {
            continue;
        }
        let fewest = if stores || tested || whole < bytes {
            len
        } else {
            len - len / 4
        };
        let mut chunks = take_chunks(&mut members, len, fewest);
        while !chunks.is_empty() {
            let count = if tested {
                RUNS_PER_TEST.min(chunks.len())
            } else {
                1
            };
            let chunks = chunks.split_off(chunks.len() - count);
            clusters.push(Cluster {
                key,
                stores,
                tested,
                chunks,
            });
        }
    }
    clusters
}

/// Removes each aligned run of `len` offsets of which at least `fewest` have members.
pub(super) fn take_chunks(
    members: &mut SortedMap<i64, Vec<usize>>,
    len: u32,
    fewest: u32,
) -> Vec<Chunk> {
    let start = |offset: &i64| offset & -i64::from(len);
    let offsets: Vec<i64> = members.keys().copied().collect_vec();
    let runs = offsets.chunk_by(|a, b| start(a) == start(b));
    let chunk = |offsets: &[i64]| {
        let at = |&offset: &i64| {
            let positions = members.remove(&offset).into_iter().flatten();
            positions.map(move |position| Member { offset, position })
        };
        Chunk {
            start: start(&offsets[0]),
            len,
            members: offsets.iter().flat_map(at).collect_vec(),
        }
    };
    runs.filter(|offsets| offsets.len() >= fewest as usize)
        .map(chunk)
        .collect_vec()
}
