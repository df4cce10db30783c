//! Chooses a device's Vulkan queues: one for its main stream, a few that other streams share, and two for
//! long copies to and from the host.

use ash::vk;

/// Queues for other streams. Each makes the device slower to open.
const MAX_SIDE_QUEUES: u32 = 3;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Queues {
    /// The family of the main stream's queue.
    pub main: u32,
    /// The family of the others, and how many there are.
    side: (u32, u32),
    /// The same for a family that only copies, if there is one.
    copying: Option<(u32, u32)>,
}

impl Queues {
    /// Other streams go to a family without graphics if there is one, since hardware runs that
    /// beside the first. A user's own device has one queue, of the family `only`.
    pub fn choose(families: &[vk::QueueFamilyProperties], only: Option<u32>) -> Option<Self> {
        let computes = |(_, family): &(u32, &vk::QueueFamilyProperties)| {
            family.queue_flags.contains(vk::QueueFlags::COMPUTE)
        };
        let mut usable = (0..).zip(families).filter(computes);
        let (main, first) = usable.find(|(at, _)| only.is_none_or(|only| only == *at))?;
        let apart = usable.find(|(_, family)| {
            !family.queue_flags.contains(vk::QueueFlags::GRAPHICS)
                && family.timestamp_valid_bits == first.timestamp_valid_bits
        });
        let (family, count) = match (only, apart) {
            (Some(_), _) => (main, 0),
            (None, Some((at, family))) => (at, family.queue_count),
            (None, None) => (main, first.queue_count - 1),
        };
        let side = (family, count.min(MAX_SIDE_QUEUES));
        let busy = vk::QueueFlags::GRAPHICS | vk::QueueFlags::COMPUTE;
        let copying = (0..).zip(families).find(|(_, family)| {
            only.is_none()
                && family.queue_flags.contains(vk::QueueFlags::TRANSFER)
                && !family.queue_flags.intersects(busy)
        });
        let copying = copying.map(|(at, family)| (at, family.queue_count.min(2)));
        Some(Self {
            main,
            side,
            copying,
        })
    }

    pub fn families(&self) -> Vec<u32> {
        let mut families = vec![self.main, self.side.0];
        families.extend(self.copying.map(|copying| copying.0));
        families.dedup();
        families
    }

    pub fn to_create(self) -> Vec<vk::DeviceQueueCreateInfo<'static>> {
        static PRIORITIES: [f32; MAX_SIDE_QUEUES as usize + 1] =
            [1.0; MAX_SIDE_QUEUES as usize + 1];
        let info = |family: u32| {
            let groups = [(self.main, 1), self.side].into_iter().chain(self.copying);
            let own = groups.filter(|(other, _)| *other == family);
            let count: u32 = own.map(|(_, count)| count).sum();
            vk::DeviceQueueCreateInfo::default()
                .queue_family_index(family)
                .queue_priorities(&PRIORITIES[..count as usize])
        };
        self.families().into_iter().map(info).collect()
    }

    /// The family and index of the queue for copies in one direction, if the device has such a queue.
    pub fn of_copies(&self, to_host: bool) -> Option<(u32, u32)> {
        (self.copying).map(|(family, count)| (family, u32::from(to_host) % count))
    }

    /// The family and index of the queue of the device's stream with this number.
    pub fn of_stream(&self, stream: u32) -> (u32, u32) {
        let (family, count) = self.side;
        if stream == 0 || count == 0 {
            return (self.main, 0);
        }
        let first = u32::from(family == self.main);
        (family, first + (stream - 1) % count)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use vk::QueueFlags as Can;

    fn properties(families: &[(Can, u32)]) -> Vec<vk::QueueFamilyProperties> {
        let blank = vk::QueueFamilyProperties::default();
        let family = |&(flags, count): &(Can, u32)| blank.queue_flags(flags).queue_count(count);
        families.iter().map(family).collect()
    }

    /// The queues of the first five streams.
    fn streams(families: &[(Can, u32)], only: Option<u32>) -> Option<[(u32, u32); 5]> {
        let queues = Queues::choose(&properties(families), only)?;
        let streams = [0, 1, 2, 3, 4].map(|stream| queues.of_stream(stream));
        for (family, index) in streams {
            let created = queues.to_create().into_iter();
            let mut created = created.filter(|info| info.queue_family_index == family);
            assert!(created.next().is_some_and(|info| index < info.queue_count));
        }
        Some(streams)
    }

    #[test]
    fn each_direction_has_its_own_queue_for_copies_if_it_can() {
        let copies = |count| {
            let families = [(Can::COMPUTE | Can::TRANSFER, 1), (Can::TRANSFER, count)];
            let queues = Queues::choose(&properties(&families), None).unwrap();
            let created = Vec::from_iter(queues.to_create().iter().map(|info| info.queue_count));
            let chosen = [false, true].map(|to_host| queues.of_copies(to_host).unwrap());
            (chosen, created)
        };
        assert_eq!(copies(1), ([(1, 0), (1, 0)], vec![1, 1]));
        assert_eq!(copies(4), ([(1, 0), (1, 1)], vec![1, 2]));
    }

    #[test]
    fn streams_share_the_queues_that_a_device_has() {
        let all = Can::GRAPHICS | Can::COMPUTE;
        let nvidia = [(all, 16), (Can::TRANSFER, 2), (Can::COMPUTE, 8)];
        let expected = [(0, 0), (2, 0), (2, 1), (2, 2), (2, 0)];
        assert_eq!(streams(&nvidia, None), Some(expected));
        let expected = [(0, 0), (0, 1), (0, 2), (0, 1), (0, 2)];
        assert_eq!(streams(&[(all, 3)], None), Some(expected));
        assert_eq!(streams(&[(all, 1)], None), Some([(0, 0); 5]));
        assert_eq!(streams(&nvidia, Some(2)), Some([(2, 0); 5]));
        assert_eq!(streams(&nvidia, Some(1)), None);
    }
}
