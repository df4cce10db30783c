//! Records copies and fills. The host's memory goes through the ring's staging buffers, unless it is pinned.
//!
//! Each unsafe method has the contract of the `Queue` or `Transfers` method of its name.

use std::mem::MaybeUninit;
use std::ptr;

use ash::vk;

use super::batch::{CAPACITY, Room, Usage};
use super::{GRANULE, Ring, Stage, buffer, memory};
use crate::base::Result;
use crate::hal::{Bytes, QUEUED_WRITE_BYTES};

const CHUNK: usize = CAPACITY.staged as usize;

/// The first `len` bytes of a room's staging memory, as the device sees them.
fn staged(room: Room, len: usize) -> Bytes {
    Bytes::new(memory(room.staging), room.staging_offset, len as u64)
}

impl Ring {
    /// Makes room for one transfer through `staged` bytes of staging memory.
    pub fn transfer(&mut self, staged: usize) -> Result<Room> {
        let staged = (staged as u64).next_multiple_of(GRANULE);
        let room = self.reserve(Usage::new(1, 0, staged))?;
        self.barrier(room, Stage::Transfer);
        Ok(room)
    }

    /// A room's staging memory, as the host sees it.
    fn mapped(&self, room: Room) -> *mut u8 {
        let start = self.context.heap().mapped(room.staging).as_ptr();
        start.wrapping_add(room.staging_offset as usize)
    }

    unsafe fn record_copy(&self, room: Room, to: Bytes, from: Bytes) {
        let copy = vk::BufferCopy::default().size(to.len);
        let copy = [copy.src_offset(from.offset).dst_offset(to.offset)];
        let from = buffer(from.memory);
        let to = buffer(to.memory);
        // SAFETY: the command buffer is being recorded, and the caller vouches for the ranges.
        unsafe { self.device.cmd_copy_buffer(room.commands, from, to, &copy) };
    }

    pub unsafe fn copy(&mut self, to: Bytes, from: Bytes) -> Result<()> {
        let room = self.transfer(0)?;
        // SAFETY: the caller vouches for the ranges.
        unsafe { self.record_copy(room, to, from) };
        Ok(())
    }

    /// The part of a pinned buffer that these bytes of the host are, if they are one.
    pub fn pinned(&self, address: usize, len: u64) -> Option<Bytes> {
        self.context.heap().pinned(address, len)
    }

    /// A copy that the host can see once it has finished.
    pub unsafe fn copy_to_host(&mut self, to: Bytes, from: Bytes) -> Result<()> {
        let room = self.transfer(0)?;
        // SAFETY: the caller vouches for the ranges.
        unsafe { self.record_copy(room, to, from) };
        self.barrier(room, Stage::Host);
        Ok(())
    }

    pub unsafe fn fill(&mut self, to: Bytes, word: u32) -> Result<()> {
        let commands = self.transfer(0)?.commands;
        let buffer = buffer(to.memory);
        // SAFETY: the command buffer is being recorded, and the caller vouches for the range.
        unsafe { (self.device).cmd_fill_buffer(commands, buffer, to.offset, to.len, word) };
        Ok(())
    }

    pub unsafe fn write(&mut self, to: Bytes, data: &[u8]) -> Result<()> {
        if data.len() > QUEUED_WRITE_BYTES
            && let Some(from) = self.pinned(data.as_ptr().addr(), to.len)
        {
            // SAFETY: `data` stays borrowed until the copy has finished.
            unsafe { self.copy(to, from)? };
            return self.wait();
        }
        for (chunk, start) in data.chunks(CHUNK).zip((0..).step_by(CHUNK)) {
            let room = self.transfer(chunk.len())?;
            let from = staged(room, chunk.len());
            // SAFETY: this part of the staging buffer is reserved, and the destination has room.
            unsafe {
                ptr::copy_nonoverlapping(chunk.as_ptr(), self.mapped(room), chunk.len());
                self.record_copy(room, to.part(start, from.len), from);
            }
        }
        Ok(())
    }

    pub unsafe fn read(&mut self, from: Bytes, out: &mut [MaybeUninit<u8>]) -> Result<()> {
        if let Some(to) = self.pinned(out.as_ptr().addr(), from.len) {
            // SAFETY: `out` stays borrowed until the copy has finished.
            unsafe { self.copy_to_host(to, from)? };
            return self.wait();
        }
        // The device stages each chunk while the host collects the one before it.
        let mut pending = None;
        for (chunk, start) in out.chunks_mut(CHUNK).zip((0..).step_by(CHUNK)) {
            let room = self.transfer(chunk.len())?;
            let to = staged(room, chunk.len());
            // SAFETY: this part of the staging buffer is reserved, and the source is in bounds.
            unsafe { self.record_copy(room, to, from.part(start, to.len)) };
            self.barrier(room, Stage::Host);
            self.submit()?;
            if let Some((room, chunk)) = pending.replace((room, chunk)) {
                self.collect(room, chunk)?;
            }
        }
        pending.map_or(Ok(()), |(room, chunk)| self.collect(room, chunk))
    }

    /// Waits for a room of one of the last two batches, and copies out what was staged there.
    fn collect(&mut self, room: Room, out: &mut [MaybeUninit<u8>]) -> Result<()> {
        self.wait_for(room)?;
        // SAFETY: the copy has finished, and its batch has not been used again.
        unsafe { ptr::copy_nonoverlapping(self.mapped(room), out.as_mut_ptr().cast(), out.len()) };
        Ok(())
    }
}
