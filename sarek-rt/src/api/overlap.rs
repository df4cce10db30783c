//! Decides whether two strided arrays share a byte, although their spans overlap.
//!
//! They do if some indices solve one linear equation. Counting the second array's indices back from
//! its last byte makes every coefficient positive:
//!
//! ```text
//! sum(index * stride, over both arrays' axes) = second's last byte - first's first byte
//! ```
//!
//! That is a bounded knapsack problem. The search tries the longest stride first, and prunes by the
//! reach and the greatest common divisor of the other strides. Parts of one dense array leave about
//! two choices for each axis. If the search runs out of fuel, the arrays count as overlapping.

/// The most choices that a search tries.
const FUEL: u32 = 4096;

/// Two arrays' axes, and each element's bytes as one more.
const MAX_AXES: usize = 10;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Axis {
    pub extent: u64,
    pub stride: u64,
}

/// Whether indices along these axes may add up to `distance`. No extent is zero.
pub(super) fn may_reach(axes: impl Iterator<Item = Axis>, distance: u64) -> bool {
    let mut merged = [Axis::default(); MAX_AXES];
    let mut len = 0;
    for axis in axes.filter(|axis| axis.extent > 1 && axis.stride > 0) {
        if let Some(same) = merged[..len].iter_mut().find(|it| it.stride == axis.stride) {
            same.extent += axis.extent - 1;
        } else if len < MAX_AXES {
            merged[len] = axis;
            len += 1;
        } else {
            return true;
        }
    }
    merged[..len].sort_unstable_by_key(|axis| axis.stride);
    search(&merged[..len], distance, &mut { FUEL })
}

/// `axes` are sorted by stride.
fn search(axes: &[Axis], distance: u64, fuel: &mut u32) -> bool {
    let Some((longest, rest)) = axes.split_last() else {
        return distance == 0;
    };
    let divisor = axes.iter().map(|axis| axis.stride).fold(0, gcd);
    if !distance.is_multiple_of(divisor) {
        return false;
    }
    let reach = rest.iter().map(|axis| (axis.extent - 1) * axis.stride);
    let least = distance
        .saturating_sub(reach.sum())
        .div_ceil(longest.stride);
    let most = (distance / longest.stride).min(longest.extent - 1);
    (least..=most).any(|index| {
        *fuel = fuel.saturating_sub(1);
        *fuel == 0 || search(rest, distance - index * longest.stride, fuel)
    })
}

fn gcd(a: u64, b: u64) -> u64 {
    if b == 0 { a } else { gcd(b, a % b) }
}
