//! Assigns each point to its nearest centre. The points are stored feature by feature.

use crate::prelude::*;

#[kernel]
fn kmeans(
    n: usize,
    features: usize,
    clusters: usize,
    points: &[f32],
    centres: &[f32],
    labels: &mut [u32],
) {
    let i = global_id().x;
    if i < n {
        let mut nearest = 0;
        let mut least = f32::MAX;
        for c in 0..clusters {
            let mut distance = 0.0;
            for f in 0..features {
                let d = points[f * n + i] - centres[c * features + f];
                distance += d * d;
            }
            if distance < least {
                least = distance;
                nearest = c;
            }
        }
        labels[i] = nearest as u32;
    }
}

pub fn draft(scale: Scale) -> Draft {
    let (n, features, clusters) = scale.pick((300, 5, 3), (500_000, 34, 12));
    Draft::threads(kmeans::compiled(), n)
        .ints([n, features, clusters])
        .input(features * n, coarse)
        .input(clusters * features, coarse)
        .output::<u32>(n)
}
