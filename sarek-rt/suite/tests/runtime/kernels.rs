//! The kernels that the tests launch.

use once_cell::sync::OnceCell;
use sarek_core::verify;
use sarek_rt::{Args, Compiled, Device, Element, Embedded, Grid, Result, Slice, cpu as rt};

include!(concat!(env!("OUT_DIR"), "/kernels.rs"));

/// A kernel that the CPU device interprets.
pub fn from_text(ir: &str) -> Compiled {
    // SAFETY: the tests' kernels check their own indices.
    unsafe { Compiled::from_ir(verify::parse(ir).unwrap()) }.unwrap()
}

/// A kernel from the build script, embedded as `#[kernel]` would embed it.
pub fn named(name: &str) -> &'static Compiled {
    static BUILT: [OnceCell<Compiled>; KERNELS.len()] = [const { OnceCell::new() }; KERNELS.len()];
    let at = KERNELS.iter().position(|kernel| kernel.0 == name).unwrap();
    let (_, ir, entry) = KERNELS[at];
    BUILT[at]
        .get_or_init(|| {
            let code = Box::leak(Box::new(from_text(ir)));
            Compiled::new(Embedded {
                code: Some((code.ptx(), code.glsl(), code.spirv())),
                ..Embedded::ir(ir)
            })
        })
        .with_cpu(&[entry])
}

pub fn saxpy(gpu: &Device, a: f32, x: &Slice<f32>, y: &mut Slice<f32>) -> Result<()> {
    let grid = Grid::threads(y.len());
    let mut args = Args::new();
    args.set_value(0, &a).set_slice(1, x).set_slice_mut(2, y);
    named("saxpy").launch(gpu, grid, &args)
}

/// `fn copy(#[each] x: T, #[each] y: &mut T) { *y = x }`, for a number type.
pub fn copy<T: Element>() -> Compiled {
    let ty = T::ty();
    from_text(&format!(
        r#"kernel "copy" block 64 1 1
        param "x" each read {ty}
        param "y" each write {ty}
        memory "x" buffer p0 0
        memory "y" buffer p1 0
        spans "copy.rs" 1
        body {{
          %0 u32 = block_id x
          %1 u32 = thread_id x
          %2 u32 = mul %0 64u32
          %3 u32 = add %2 %1
          %4 u32 = len p0
          %5 bool = lt %3 %4
          if %5 {{
            %6 {ty} = load m0 {ty}[%3]
            store m1 {ty}[%3] %6
          }}
        }}"#
    ))
}

/// Adds the first elements of `count` buffers of `u32`, none of them empty, to that of one more.
pub fn gather(count: usize) -> Compiled {
    let lines = |line: fn(usize) -> String| (0..count).map(line).collect::<String>();
    let params = lines(|at| format!("param \"x{at}\" slice read u32\n"));
    let memories = lines(|at| format!("memory \"x{at}\" buffer p{at} 0\n"));
    let sums = lines(|at| {
        let [sum, x, next] = [0, 1, 2].map(|step| 2 * at + step);
        format!("%{x} u32 = load m{at} u32[0u32]  %{next} u32 = add %{sum} %{x}\n")
    });
    from_text(&format!(
        r#"kernel "gather" block 1 1 1
        {params} param "sum" slice write u32
        {memories} memory "sum" buffer p{count} 0
        spans "gather.rs" 1
        body {{
          %0 u32 = load m{count} u32[0u32]
          {sums} store m{count} u32[0u32] %{}
        }}"#,
        2 * count
    ))
}
