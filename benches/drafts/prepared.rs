//! One kernel with its arguments on every device: verifies it, warms it up and times it.

use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use cudarc::driver::{CudaFunction, LaunchConfig, PushKernelArg};
use sarek::{Args, Device, Error, Grid};

use crate::cuda::Module;
use crate::draft::Draft;
use crate::measure::{Contender, Row, take_turns};

/// How long Sarek's kernel is launched before it is timed, so that any work which the runtime does in
/// the background for a repeated launch has finished.
const WARM_UP: Duration = Duration::from_millis(150);

/// The launches on one device between two waits, during the warm-up.
const BURST: usize = 8;

type Launcher<'a> = Box<dyn FnMut() -> Result<()> + 'a>;

pub struct Prepared {
    draft: Draft,
    cpp: Option<CppLaunch>,
    sarek: Vec<(&'static Device, Args)>,
}

struct CppLaunch {
    module: &'static Module,
    kernel: CudaFunction,
    config: LaunchConfig,
    parameters: Vec<u64>,
}

impl Prepared {
    /// Uploads the arguments, and runs the reference: the C++, or without it the checked device.
    /// A device that lacks the kernel's matrices is left out.
    pub fn new(
        name: &str,
        mut draft: Draft,
        module: Option<&'static Module>,
        contenders: &[Contender],
    ) -> Result<Self> {
        let mut sarek = Vec::new();
        for &who in contenders {
            let Contender::Sarek(gpu) = who else { continue };
            let args = bind(&mut draft, gpu).context(who)?;
            match launch(&draft, gpu, &args) {
                Err(why @ Error::Matrices { .. }) => println!("Skipped {who}: {why}"),
                launched => {
                    launched.and_then(|()| gpu.sync()).context(who)?;
                    sarek.push((gpu, args));
                }
            }
        }
        let cpp = module
            .map(|module| CppLaunch::new(name, &mut draft, module))
            .transpose()?;
        if let Some(cpp) = &cpp {
            cpp.launch()?;
        } else {
            let checked = Device::named("checked")?;
            let args = bind(&mut draft, &checked)?;
            launch(&draft, &checked, &args)?;
        }
        for argument in &mut draft.arguments {
            argument.settle()?;
        }
        let prepared = Self { draft, cpp, sarek };
        prepared.check().context("at the first launch")?;
        Ok(prepared)
    }

    pub fn warm_up(&self) -> Result<()> {
        let start = Instant::now();
        while start.elapsed() < WARM_UP {
            for (gpu, args) in &self.sarek {
                (0..BURST).try_for_each(|_| launch(&self.draft, gpu, args))?;
                gpu.sync()?;
            }
        }
        Ok(())
    }

    pub fn time(&self, rounds: usize) -> Result<Row> {
        let mut launchers: Vec<(_, Launcher)> = Vec::new();
        if let Some(cpp) = &self.cpp {
            launchers.push((Contender::Cpp, Box::new(|| cpp.launch())));
        }
        for (gpu, args) in &self.sarek {
            let launcher = || Ok(launch(&self.draft, gpu, args)?);
            launchers.push((Contender::Sarek(gpu), Box::new(launcher)));
        }
        let module = self.cpp.as_ref().map(|cpp| cpp.module);
        let timings = take_turns(&mut launchers, module, rounds)?;
        for (gpu, _) in &self.sarek {
            gpu.sync()?;
        }
        let blocks: usize = self.draft.blocks.iter().product();
        let threads = self.draft.kernel.signature().block_size();
        Ok(Row {
            size: format!("{blocks} blocks of {threads}"),
            work: None,
            timings,
        })
    }

    /// Verifies one more launch from the starting values. The buffers stay the same, so it runs the
    /// code that was timed.
    pub fn verify_again(&mut self) -> Result<()> {
        for (gpu, args) in &self.sarek {
            for argument in &mut self.draft.arguments {
                argument.reset(gpu)?;
            }
            launch(&self.draft, gpu, args)?;
        }
        self.check().context("after the timed launches")
    }

    fn check(&self) -> Result<()> {
        for (gpu, _) in &self.sarek {
            let arguments = self
                .draft
                .arguments
                .iter()
                .filter(|argument| argument.is_for_sarek());
            for (argument, (_, param)) in arguments.zip(self.draft.kernel.signature().params.iter())
            {
                argument
                    .check(gpu)
                    .with_context(|| format!("{}: `{}`", Contender::Sarek(gpu), param.name))?;
            }
        }
        Ok(())
    }
}

fn bind(draft: &mut Draft, gpu: &Device) -> Result<Args> {
    let mut args = Args::new();
    let arguments = draft
        .arguments
        .iter_mut()
        .filter(|argument| argument.is_for_sarek());
    for (index, argument) in arguments.enumerate() {
        argument.bind(gpu, &mut args, index)?;
    }
    Ok(args)
}

fn launch(draft: &Draft, gpu: &Device, args: &Args) -> sarek::Result<()> {
    let [x, y, z] = draft.blocks;
    draft.kernel.launch(gpu, Grid::blocks((x, y, z)), args)
}

impl CppLaunch {
    fn new(name: &str, draft: &mut Draft, module: &'static Module) -> Result<Self> {
        let parameters = draft
            .arguments
            .iter_mut()
            .map(|argument| argument.bind_cpp(module));
        Ok(Self {
            module,
            kernel: module.kernel(name)?,
            config: LaunchConfig {
                grid_dim: draft.blocks.map(|blocks| blocks as u32).into(),
                block_dim: draft.kernel.signature().block.into(),
                shared_mem_bytes: 0,
            },
            parameters: parameters.collect::<Result<_>>()?,
        })
    }

    fn launch(&self) -> Result<()> {
        let mut call = self.module.stream.launch_builder(&self.kernel);
        for parameter in &self.parameters {
            call.arg(parameter);
        }
        // SAFETY: a `Draft` lists the kernel's parameters, and its arguments own the buffers. The C++
        // indexes as Sarek's kernel does, which has run on the same values without a fault.
        unsafe { call.launch(self.config) }?;
        Ok(())
    }
}
