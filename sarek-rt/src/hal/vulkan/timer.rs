//! Times a ring's commands with two timestamp queries. Queries are reused, so one is read only after its
//! batch has finished: until then it may hold an earlier timer's value.

use std::sync::Arc;
use std::time::Duration;

use ash::vk;

use super::{Called, Context, Point, Ring, Usage, Vulkan};
use crate::base::{Error, Result, exit};
use crate::hal::{Fence, Queue, Timer, downcast_mut};

const QUERIES_PER_POOL: u32 = 256;

/// Both timestamps and a launch. If a batch ended between them, the gap before the next would count.
const TIMED_LAUNCH: Usage = Usage {
    commands: 4,
    descriptors: 1024,
    staged: 0,
};

/// A pool, and the first of two queries in it.
type Pair = (vk::QueryPool, u32);

/// A device's query pools, which are slow to make.
pub(super) struct Queries {
    device: ash::Device,
    pools: Vec<vk::QueryPool>,
    idle: Vec<Pair>,
}

impl Queries {
    pub fn new(device: &ash::Device) -> Self {
        Self {
            device: device.clone(),
            pools: Vec::new(),
            idle: Vec::new(),
        }
    }

    fn take(&mut self) -> Result<Pair> {
        if let Some(pair) = self.idle.pop() {
            return Ok(pair);
        }
        let info = vk::QueryPoolCreateInfo::default()
            .query_type(vk::QueryType::TIMESTAMP)
            .query_count(QUERIES_PER_POOL);
        // SAFETY: the description is complete.
        let pool = unsafe { self.device.create_query_pool(&info, None) };
        let pool = pool.called("vkCreateQueryPool")?;
        self.pools.push(pool);
        let others = (2..QUERIES_PER_POOL).step_by(2);
        self.idle.extend(others.map(|first| (pool, first)));
        Ok((pool, 0))
    }
}

impl Drop for Queries {
    fn drop(&mut self) {
        for pool in &self.pools {
            // SAFETY: each ring keeps the pools until it has waited for its commands.
            unsafe { self.device.destroy_query_pool(*pool, None) };
        }
    }
}

pub(super) struct Timestamps {
    context: Arc<Context>,
    pair: Pair,
    /// When both are written, once the second has been recorded.
    end: Option<Point>,
}

impl Timestamps {
    pub fn start(ring: &mut Ring) -> Result<Self> {
        let context = Arc::clone(&ring.context);
        if context.physical.timestamp_bits == 0 {
            let why = format!("the compute queue of {} has no timestamps", context.info);
            return Err(Error::driver("starting a timer", why));
        }
        ring.make_room(TIMED_LAUNCH)?;
        let commands = ring.reserve(Usage::COMMAND)?.commands;
        let pair = context.queries().take()?;
        let end = None;
        // SAFETY: the command buffer is being recorded, and nothing else has these two queries.
        unsafe { (ring.device).cmd_reset_query_pool(commands, pair.0, pair.1, 2) };
        let timer = Self { context, pair, end };
        timer.write(commands, 0);
        Ok(timer)
    }

    /// Records the time at which all earlier commands have finished.
    fn write(&self, commands: vk::CommandBuffer, which: u32) {
        let stage = vk::PipelineStageFlags::BOTTOM_OF_PIPE;
        let (pool, first) = self.pair;
        // SAFETY: the command buffer is being recorded, and the query is written once after its reset.
        unsafe { (self.context.device).cmd_write_timestamp(commands, stage, pool, first + which) };
    }
}

impl Timer for Timestamps {
    fn stop(&mut self, queue: &mut dyn Queue) -> Result<()> {
        let queue = downcast_mut::<Vulkan>(queue);
        queue.timers -= 1;
        self.write(queue.ring.reserve(Usage::COMMAND)?.commands, 1);
        self.end = Some(queue.ring.end_of_batch()?);
        queue.queued(0)
    }

    fn elapsed(&self) -> Result<Option<Duration>> {
        if !self.end.as_ref().map_or(Ok(false), Point::is_reached)? {
            return Ok(None);
        }
        let _call = exit::CALLS.enter();
        let (pool, first) = self.pair;
        let mut stamps = [0u64; 2];
        let flags = vk::QueryResultFlags::TYPE_64 | vk::QueryResultFlags::WAIT;
        // SAFETY: both queries are written.
        unsafe { (self.context.device).get_query_pool_results(pool, first, &mut stamps, flags) }
            .called("vkGetQueryPoolResults")?;
        let physical = &self.context.physical;
        let ticks = stamps[1].wrapping_sub(stamps[0]) & u64::MAX >> (64 - physical.timestamp_bits);
        let nanos = ticks as f64 * f64::from(physical.timestamp_nanos);
        Ok(Some(Duration::from_nanos(nanos as u64)))
    }
}

impl Drop for Timestamps {
    fn drop(&mut self) {
        self.context.queries().idle.push(self.pair);
    }
}
