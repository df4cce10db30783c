//! Each kind of parameter, and generic kernels.

use sarek::prelude::*;
use sarek::{Args, layout};

use crate::child::child;
use crate::data::geometry::{Shape, Vector};
use crate::harness::on_each_device;

#[kernel]
fn saxpy(a: f32, x: &[f32], y: &mut [f32]) {
    let i = global_id().x;
    if i < y.len() {
        y[i] = a * x[i] + y[i];
    }
}

#[test]
fn views_start_at_any_element() {
    on_each_device(|gpu| {
        let mut all = gpu.upload(&[1.0f32, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0])?;
        let (left, mut right) = all.split_at_mut(3)?;
        saxpy::launch(
            gpu,
            Grid::threads(2),
            10.0,
            &left.view(1..)?,
            &mut right.view_mut(..2)?,
        )?;
        assert_eq!(all.to_vec()?, [1.0, 2.0, 3.0, 24.0, 35.0, 6.0, 7.0]);
        Ok(())
    });
}

#[test]
fn arguments_chosen_at_run_time() {
    on_each_device(|gpu| {
        let (x, mut y, mut args) = (gpu.upload(&[2.0f32])?, gpu.upload(&[1.0f32])?, Args::new());
        args.set_slice_mut(2, &mut y).set_value(0, &7u32);
        let refusal = saxpy::compiled()
            .launch(gpu, Grid::threads(1), &args)
            .unwrap_err()
            .to_string();
        assert!(
            refusal.contains("`a`") && refusal.contains("`x`"),
            "{refusal}"
        );
        saxpy::compiled().launch(
            gpu,
            Grid::threads(1),
            args.set_slice(1, &x).set_value(0, &3.0f32),
        )?;
        assert_eq!(y.to_vec()?, [7.0]);
        Ok(())
    });
}

#[test]
fn the_block_follows_the_layout_rule() {
    #[kernel]
    fn k(a: f32, x: &[f32], b: f64, y: &mut [f32]) {
        y[0] = a * x[0] + b as f32;
    }
    let layout = k::compiled().layout();
    let offsets: Vec<_> = layout.fields().iter().map(|field| field.offset).collect();
    assert_eq!(
        (&offsets[..4], layout.declared_size()),
        (&[0, 4, 8, 16][..], 24)
    );
}

#[device]
#[derive(Clone, Copy, Debug, PartialEq)]
struct Everything {
    narrow: (bool, i8, u16),
    shapes: [Option<Shape>; 3],
    wide: [i64; 9],
    size: usize,
}

#[test]
fn aggregates_by_value_spill_and_arrive() {
    #[kernel(block = 1)]
    fn copy(value: Everything, (at, by): (usize, i8), out: &mut [Everything]) {
        out[1] = value;
        out[1].wide[0] = value.wide[at] * i64::from(by);
    }
    assert!(copy::compiled().layout().size() > layout::MAX_PUSH_BYTES);
    let shapes = [
        None,
        Some(Shape::Circle(-0.5)),
        Some(Shape::Box {
            corner: Vector { x: 1.0, y: 2.0 },
            solid: true,
        }),
    ];
    let value = Everything {
        narrow: (true, -128, 65535),
        shapes,
        wide: std::array::from_fn(|at| 1 << (7 * at)),
        size: usize::MAX,
    };
    let mut expected = value;
    expected.wide[0] = -3 << 56;
    on_each_device(|gpu| {
        let mut out = gpu.zeros(2)?;
        copy::launch(gpu, Grid::blocks(1), value, (8, -3), &mut out)?;
        assert_eq!(out.to_vec()?[1], expected);
        Ok(())
    });
}

#[device]
#[derive(Clone, Copy, Debug, PartialEq)]
struct Particle {
    alive: bool,
    position: f64,
    charge: i16,
    speed: f32,
}

#[device]
fn advance(particles: &mut [Particle], other: &[Particle], at: usize) {
    if let Some(particle) = particles.get_mut(at).filter(|particle| particle.alive) {
        particle.position += f64::from(particle.speed);
        *particle = Particle {
            charge: other[at].charge - 1,
            alive: at % 4 > 0,
            ..*particle
        };
    }
}

#[test]
fn a_struct_of_arrays_runs_the_same_body() {
    #[kernel]
    fn whole(particles: &mut [Particle], other: &[Particle]) {
        advance(particles, other, global_id().x);
    }
    #[kernel]
    fn split(#[soa] particles: &mut [Particle], #[soa] other: &[Particle]) {
        advance(particles, other, global_id().x);
    }
    let particle = |at: i16| Particle {
        alive: at % 3 > 0,
        position: at.into(),
        charge: -at,
        speed: 0.25,
    };
    let start: Vec<_> = (0..257).map(particle).collect();
    let mut expected = start.clone();
    (0..257).for_each(|at| advance(&mut expected, &start, at));
    on_each_device(|gpu| {
        let (mut structs, mut arrays) = (gpu.upload(&start)?, gpu.upload_soa(&start)?);
        whole::launch(gpu, Grid::threads(257), &mut structs, &gpu.upload(&start)?)?;
        split::launch(
            gpu,
            Grid::threads(257),
            &mut arrays,
            &gpu.upload_soa(&start)?,
        )?;
        assert_eq!(
            (structs.to_vec()?, arrays.to_vec()?),
            (expected.clone(), expected.clone())
        );
        Ok(())
    });
}

#[kernel(instances(T = [f32, f64]))]
fn scale<T: Float>(a: T, #[each] x: T, #[each] y: &mut T) {
    *y = a * x;
}

#[kernel(instances(T = [u8, i64], N = [2, 8]), block = N * 2)]
fn sum_rows<T: Number, const N: usize>(rows: &[[T; N]], out: &mut [(T, usize)]) {
    let i = global_id().x;
    if let Some(row) = rows.get(i) {
        out[i] = (row.iter().sum(), block_dim().x);
    }
}

#[test]
fn a_launch_infers_or_names_its_instance() {
    assert_ne!(
        scale::<f32>::compiled().ptx(),
        scale::<f64>::compiled().ptx()
    );
    on_each_device(|gpu| {
        let (mut singles, mut doubles) = (gpu.zeros(1)?, gpu.zeros(1)?);
        scale::launch(gpu, 3.0f32, &gpu.upload(&[0.1])?, &mut singles)?;
        scale::launch(gpu, 3.0f64, &gpu.upload(&[0.1])?, &mut doubles)?;
        assert_eq!(
            (singles.to_vec()?[0], doubles.to_vec()?[0]),
            (3.0 * 0.1f32, 3.0 * 0.1f64)
        );

        let (mut bytes, mut longs) = (gpu.zeros(1)?, gpu.zeros(1)?);
        sum_rows::launch(
            gpu,
            Grid::threads(1),
            &gpu.upload(&[[200u8, 100]])?,
            &mut bytes,
        )?;
        sum_rows::<i64, 8>::launch(
            gpu,
            Grid::threads(1),
            &gpu.upload(&[[-200; 8]])?,
            &mut longs,
        )?;
        assert_eq!(
            (bytes.to_vec()?[0], longs.to_vec()?[0]),
            ((44, 4), (-1600, 16))
        );
        Ok(())
    });
}

#[test]
fn each_takes_any_length_but_only_one() {
    on_each_device(|gpu| {
        for len in [0, 1, 257] {
            let mut out = gpu.zeros(len + 2)?;
            scale::launch(
                gpu,
                2.0f32,
                &gpu.upload(&vec![4.0; len])?,
                &mut out.view_mut(1..len + 1)?,
            )?;
            assert_eq!(
                out.to_vec()?,
                [&[0.0], &vec![8.0; len][..], &[0.0]].concat()
            );
        }
        assert!(scale::launch(gpu, 2.0f32, &gpu.zeros(2)?, &mut gpu.zeros(3)?).is_err());
        Ok(())
    });
}

#[test]
#[ignore = "the next test runs it in a process of its own"]
fn print_on_each_device() {
    #[kernel]
    fn greet(#[each] shape: Shape) {
        println!("thread {} has {shape:?}", global_id().x);
    }
    on_each_device(|gpu| greet::launch(gpu, &gpu.upload(&[Shape::Circle(0.5)])?));
}

#[test]
fn a_print_reaches_standard_output() {
    let output = child("parameters::print_on_each_device", &[]);
    let printed = String::from_utf8(output.stdout).unwrap();
    assert_eq!(
        printed.matches("thread 0 has Circle(0.5)\n").count(),
        Device::all().len(),
        "{printed}"
    );
}

#[kernel(block = 1024, max_registers = 8 * N, instances(N = [4, 31]))]
fn capped<const N: usize>(#[each] x: &mut u32) {
    *x += N as u32;
}

#[test]
fn a_cap_on_registers_reaches_the_ptx_and_leaves_room_for_the_block() {
    assert!(capped::<4>::compiled().ptx().contains(".maxnreg 32\n"));
    assert!(capped::<31>::compiled().ptx().contains(".maxnreg 64\n"));
    on_each_device(|gpu| {
        let mut x = gpu.zeros(3000)?;
        capped::<4>::launch(gpu, &mut x)?;
        capped::<31>::launch(gpu, &mut x)?;
        assert_eq!(x.to_vec()?, [35; 3000], "{gpu}");
        Ok(())
    });
}
