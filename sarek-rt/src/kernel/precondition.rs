//! Decides whether a launch may run a kernel's unchecked variant.
//!
//! The compiler removes the checks that follow from a *precondition*: inequalities over the grid, the
//! lengths and the scalar arguments, such as `x.len() <= y.len()`. A launch that meets the
//! precondition runs that unchecked variant, and any other launch runs the checked one.
//!
//! On a GPU, a large launch that fails the precondition gets a *partly checked* variant instead. That
//! lacks the checks which this launch does settle, and has a weaker precondition. The launch builds it,
//! in place of the code that it would otherwise have had the driver compile.
//!
//! Programs repeat their launches, often with a few sizes in turn, so the latest verdicts are memoised
//! on the precondition's inputs. Each thread has its own memo. Threads therefore share no lock here, and cannot evict each other's verdicts.

use std::borrow::Cow;
use std::cell::RefCell;
use std::iter::zip;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

use once_cell::sync::OnceCell;
use sarek_core::ir::{Axis, Const, Input};
use sarek_core::opt::{KnownInputs, Precondition, partly_checked};

use crate::kernel::{Compiled, Explainer, InputSource, Launch, LaunchPlan, parse_written};

/// The verdicts that a thread keeps for one precondition: one for each launch of the longest run.
const MAX_VERDICTS: usize = 32;

/// The most failures of one precondition that `SAREK_EXPLAIN` describes, since sizes may never repeat.
const MAX_EXPLAINED: usize = 16;

/// The most times that a kernel is optimised for a launch that fails all of its preconditions so far.
const MAX_PARTLY_CHECKED: usize = 4;

/// A launch of fewer threads is not worth a partly checked variant.
const MIN_THREADS: u64 = 1 << 13;

thread_local! {
    /// This thread's memo for each precondition, by [`Parsed::index`].
    static MEMOS: RefCell<Vec<Memo>> = const { RefCell::new(Vec::new()) };
}

/// A kernel without the checks that its precondition settles.
pub(crate) struct UncheckedVariant {
    pub kernel: &'static Compiled,
    /// The precondition, as text.
    text: Cow<'static, str>,
    parsed: OnceCell<Parsed>,
    was_chosen: AtomicBool,
    /// The partly checked variants. A `None` is an attempt that would not have paid.
    fallbacks: [OnceCell<Option<&'static Self>>; MAX_PARTLY_CHECKED],
}

struct Parsed {
    precondition: Precondition,
    inputs: Vec<InputSource>,
    /// How many preconditions the process had parsed before this one.
    index: usize,
    /// The checked variant, which a failure is reported under.
    plan: Arc<LaunchPlan>,
    explainer: Explainer,
    explained: AtomicUsize,
}

/// A thread's latest verdicts on one precondition.
#[derive(Default)]
struct Memo {
    /// The current launch's inputs.
    inputs: Vec<u64>,
    /// The inputs of each verdict, end to end.
    known: Vec<u64>,
    /// A hash of those inputs, and the verdict.
    verdicts: Vec<(u64, bool)>,
    /// How many verdicts have been reached. The next replaces the oldest.
    evaluations: usize,
    /// Room for the evaluation's intermediate values.
    scratch: Vec<Const>,
}

impl UncheckedVariant {
    pub const fn new(text: Cow<'static, str>, kernel: &'static Compiled) -> Self {
        Self {
            kernel,
            text,
            parsed: OnceCell::new(),
            was_chosen: AtomicBool::new(false),
            fallbacks: [const { OnceCell::new() }; MAX_PARTLY_CHECKED],
        }
    }

    /// Whether the precondition holds for a launch of `plan`, in which `read` gives each input's bits.
    #[inline]
    pub fn precondition_holds(
        &self,
        plan: &Arc<LaunchPlan>,
        read: impl Fn(&InputSource) -> u64,
    ) -> bool {
        let parsed = self.parsed.get_or_init(|| Parsed::new(&self.text, plan));
        let memoised = MEMOS.try_with(|memos| {
            let memos = &mut *memos.borrow_mut();
            if memos.len() <= parsed.index {
                memos.resize_with(parsed.index + 1, Memo::default);
            }
            parsed.holds(&mut memos[parsed.index], &read)
        });
        // A thread that is ending has lost its memos.
        memoised.unwrap_or_else(|_| parsed.holds(&mut Memo::default(), &read))
    }

    /// A partly checked variant of `checked` for a launch on a GPU that has failed the precondition.
    /// It may have to be built.
    #[cold]
    pub fn fallback(&self, checked: &Compiled, launch: &dyn Launch) -> Option<&Compiled> {
        let plan = checked.plan();
        let blocks = launch.blocks().into_iter().map(u64::from);
        let threads = blocks.fold(plan.kernel.signature.block_size(), u64::saturating_mul);
        if threads < MIN_THREADS || plan.has_tiles {
            return None;
        }
        for slot in &self.fallbacks {
            let is_new = slot.get().is_none();
            match slot.get_or_init(|| Self::partly_checked(checked, launch)) {
                Some(variant) if variant.precondition_holds(plan, |input| launch.read(input)) => {
                    return Some(variant.kernel);
                }
                _ if is_new => break,
                _ => {}
            }
        }
        None
    }

    /// Only a `static` kernel has an unchecked variant, so its fallbacks may last as long.
    fn partly_checked(checked: &Compiled, launch: &dyn Launch) -> Option<&'static Self> {
        let plan = checked.plan();
        let fields = plan.sources.iter();
        let mut known: KnownInputs = fields
            .map(|(source, field)| (field.input, launch.read(source)))
            .collect();
        let blocks = launch.blocks().map(u64::from);
        known.extend(zip(Axis::ALL.map(Input::GridDim), blocks));
        let (written, _) = parse_written(checked.written?);
        let (precondition, kernel) = partly_checked(written, &known)?;
        let explainer = Explainer::from_env().unwrap_or_default();
        explainer.say(
            [&**plan],
            || "compiled again, with only the checks that this launch needs",
        );
        let kernel = Box::leak(Box::new(checked.variant(kernel, "partly checked", |_| ())));
        let variant = Self::new(precondition.print().into(), kernel);
        Some(Box::leak(Box::new(variant)))
    }

    /// Notes whether the latest launch ran this variant. Storing only a change keeps the flag's cache
    /// line shared among the threads that launch.
    #[inline]
    pub fn set_was_chosen(&self, was_chosen: bool) {
        if self.was_chosen() != was_chosen {
            self.was_chosen.store(was_chosen, Relaxed);
        }
    }

    /// The precondition, for a launch of `plan`.
    pub fn precondition(&self, plan: &Arc<LaunchPlan>) -> &Precondition {
        let parsed = self.parsed.get_or_init(|| Parsed::new(&self.text, plan));
        &parsed.precondition
    }

    pub fn was_chosen(&self) -> bool {
        self.was_chosen.load(Relaxed)
    }
}

impl Parsed {
    fn new(text: &str, plan: &Arc<LaunchPlan>) -> Self {
        static COUNT: AtomicUsize = AtomicUsize::new(0);
        let precondition = Precondition::parse(text).unwrap_or_else(|error| {
            panic!("a bug in Sarek: the precondition that it embedded does not parse: {error}")
        });
        let source = |input| InputSource::of(input, &plan.leaves).expect("a launch has each input");
        Self {
            inputs: precondition.inputs().map(source).collect(),
            precondition,
            index: COUNT.fetch_add(1, Relaxed),
            plan: Arc::clone(plan),
            explainer: Explainer::from_env().unwrap_or_default(),
            explained: AtomicUsize::new(0),
        }
    }

    #[inline]
    fn holds(&self, memo: &mut Memo, read: &impl Fn(&InputSource) -> u64) -> bool {
        memo.inputs.clear();
        memo.inputs.extend(self.inputs.iter().map(read));
        let mix = |hash: u64, bits: &u64| hash.rotate_left(7).wrapping_add(*bits);
        let hash = memo.inputs.iter().fold(0, mix);
        let len = memo.inputs.len();
        for (at, &(known_hash, verdict)) in memo.verdicts.iter().enumerate() {
            if known_hash == hash && memo.known[at * len..][..len] == memo.inputs {
                return verdict;
            }
        }
        self.evaluate(memo, hash)
    }

    #[inline(never)]
    fn evaluate(&self, memo: &mut Memo, hash: u64) -> bool {
        let verdict = self.precondition.holds(&memo.inputs, &mut memo.scratch);
        if !verdict && self.explainer.is_on() {
            self.explain(&memo.inputs);
        }
        let len = memo.inputs.len();
        if memo.evaluations == 0 {
            memo.known = vec![0; MAX_VERDICTS * len];
            memo.verdicts.reserve(MAX_VERDICTS);
        }
        let at = memo.evaluations % MAX_VERDICTS;
        memo.evaluations += 1;
        memo.known[at * len..][..len].copy_from_slice(&memo.inputs);
        match memo.verdicts.get_mut(at) {
            Some(oldest) => *oldest = (hash, verdict),
            None => memo.verdicts.push((hash, verdict)),
        }
        verdict
    }

    /// Says which term is false for these inputs.
    #[cold]
    fn explain(&self, inputs: &[u64]) {
        if self.explained.fetch_add(1, Relaxed) < MAX_EXPLAINED
            && let Some(failure) = self.precondition.failure(inputs)
        {
            let decision = || format!("runs with its checks, since {failure}");
            self.explainer.say([&*self.plan], decision);
        }
    }
}
