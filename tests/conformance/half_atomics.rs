//! `Atomic<f16>` and `Atomic<bf16>`, two of which share a word in a buffer.

macro_rules! suite {
    ($module:ident, $half:ident) => {
        mod $module {
            use half::$half;
            use sarek::prelude::*;

            use crate::harness::on_each_device;

            #[kernel(block = 64)]
            fn count(step: $half, totals: &[Atomic<$half>], tickets: &mut [$half]) {
                let (t, i) = (thread_id().x, global_id().x);
                let bins = shared::<[Atomic<$half>; 3]>();
                if t < 3 {
                    bins[t].store($half::ZERO);
                }
                barrier();
                bins[t % 3].fetch_add(step);
                barrier();
                if t < 3 {
                    totals[t].fetch_sub(bins[t].load());
                }
                tickets[i] = totals[3 + i % 2].fetch_add(step);
            }

            #[test]
            fn no_sum_is_lost_and_neighbours_keep_their_bits() {
                // A signalling NaN, which any arithmetic would change.
                let guard = $half::from_bits($half::INFINITY.to_bits() + 1);
                on_each_device(|device| {
                    for (start, step) in [(1, $half::ONE), (2, $half::MIN_POSITIVE_SUBNORMAL)] {
                        let times = |n: i32| $half::from_f64(f64::from(n) * step.to_f64());
                        let mut expected = [guard; 8];
                        expected[start..][..5].fill($half::ZERO);
                        let (mut all, mut tickets) =
                            (device.upload(&expected)?, device.zeros(256)?);
                        let mut totals = all.view_mut(start..start + 5)?;
                        count::launch(device, Grid::blocks(4), step, &mut totals, &mut tickets)?;

                        expected[start..][..5]
                            .copy_from_slice(&[-88, -84, -84, 128, 128].map(times));
                        let bits = |all: &[$half]| Vec::from_iter(all.iter().map(|x| x.to_bits()));
                        assert_eq!(bits(&all.to_vec()?), bits(&expected), "{device}");
                        let mut tickets = bits(&tickets.to_vec()?);
                        tickets.sort_unstable();
                        let each_twice = Vec::from_iter((0..256).map(|i| times(i / 2)));
                        assert_eq!(tickets, bits(&each_twice), "{device}");
                    }
                    Ok(())
                });
            }

            #[device]
            fn sequence(cell: &Atomic<$half>, x: $half) -> [$half; 9] {
                let outcome = |result| match result {
                    Ok(found) => found,
                    Err(found) => $half::from_f32(100.0) + found,
                };
                cell.store(x);
                [
                    cell.swap(x + x),
                    cell.fetch_add($half::PI),
                    cell.fetch_min($half::from(9u8)),
                    cell.fetch_max($half::from(5u8)),
                    outcome(cell.compare_exchange($half::from(9u8), $half::NEG_ONE)),
                    outcome(cell.compare_exchange($half::from(5u8), $half::E)),
                    cell.fetch_sub(x),
                    cell.load(),
                    cell.swap(x),
                ]
            }

            #[kernel(block = 7)]
            fn operate(cells: &[Atomic<$half>], out: &mut [[[$half; 9]; 2]]) {
                let t = thread_id().x;
                let (x, own) = ($half::from(t as u8), shared::<[Atomic<$half>; 7]>());
                out[t] = [sequence(&cells[t], x), sequence(&own[t], x)];
            }

            #[test]
            fn each_operation_agrees_with_the_host() {
                let inputs = Vec::from_iter((0..7u8).map($half::from));
                let expected = |&x: &$half| [sequence(&Atomic::new($half::ZERO), x); 2];
                on_each_device(|device| {
                    let (mut cells, mut out) = (device.zeros(7)?, device.zeros(7)?);
                    operate::launch(device, Grid::blocks(1), &mut cells, &mut out)?;
                    assert_eq!(
                        out.to_vec()?,
                        Vec::from_iter(inputs.iter().map(expected)),
                        "{device}"
                    );
                    assert_eq!(cells.to_vec()?, inputs, "{device}");
                    Ok(())
                });
            }
        }
    };
}

suite!(binary16, f16);
suite!(bfloat16, bf16);
