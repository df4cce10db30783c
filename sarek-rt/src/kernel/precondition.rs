//! Chooses between a kernel and its proven form, which leaves out the checks that its premise settles.
//!
//! Never allocates after the first launch, and evaluates the premise only when its inputs change.

use std::sync::Mutex;

use once_cell::sync::OnceCell;
use sarek_core::ir::Const;
use sarek_core::opt::Precondition;

use crate::api::{Args, Source};
use crate::base::{Backend, lock};
use crate::kernel::{Compiled, Plan};

pub(crate) struct Proven {
    pub kernel: &'static Compiled,
    premise: &'static str,
    state: OnceCell<Mutex<State>>,
}

struct State {
    premise: Precondition,
    inputs: Vec<Source>,
    /// The inputs' bits in the last launch.
    last: Vec<u64>,
    /// Whether the premise held for those, if that launch could run the proven form.
    verdict: Option<bool>,
    scratch: Vec<Const>,
}

impl Proven {
    pub const fn new(premise: &'static str, kernel: &'static Compiled) -> Self {
        Self {
            kernel,
            premise,
            state: OnceCell::new(),
        }
    }

    /// Whether `backend` can run the proven form, and the premise holds for a launch whose arguments
    /// are valid for `plan`.
    #[inline]
    pub fn applies(&self, backend: Backend, plan: &Plan, args: &Args, blocks: &[u32; 3]) -> bool {
        let state = self
            .state
            .get_or_init(|| Mutex::new(State::new(self.premise, plan)));
        let state = &mut *lock(state);
        let has_code = match backend {
            Backend::Checked => false,
            Backend::Cpu => self.kernel.cpu.is_some(),
            Backend::Cuda | Backend::Vulkan => true,
        };
        if !has_code {
            state.verdict = None;
            return false;
        }
        for (input, last) in state.inputs.iter().zip(&mut state.last) {
            let now = input.bits(args, blocks);
            if now != *last {
                (*last, state.verdict) = (now, None);
            }
        }
        let evaluate = || state.premise.holds(&state.last, &mut state.scratch);
        *state.verdict.get_or_insert_with(evaluate)
    }

    /// Whether it applied to the latest launch.
    pub fn applied(&self) -> bool {
        let state = self.state.get().and_then(|state| state.lock().ok());
        state.is_some_and(|state| state.verdict == Some(true))
    }
}

impl State {
    fn new(text: &str, plan: &Plan) -> Self {
        let premise = Precondition::parse(text).unwrap_or_else(|error| {
            panic!("a bug in Sarek: the premise that it embedded does not parse: {error}")
        });
        let source =
            |input| Source::of(input, &plan.leaves).expect("a premise reads only the launch");
        let inputs: Vec<_> = premise.inputs().map(source).collect();
        Self {
            last: vec![0; inputs.len()],
            verdict: None,
            scratch: Vec::new(),
            premise,
            inputs,
        }
    }
}
