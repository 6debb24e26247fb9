//! The cluster IPs and node ports that Services hold.

use std::collections::HashSet;
use std::net::Ipv4Addr;
use std::ops::RangeInclusive;

use serde_json::Value;

use crate::testing::json::{items, text};

const NETWORK: u32 = Ipv4Addr::new(10, 96, 0, 0).to_bits();

pub(in crate::testing) struct Allocations {
    pub(super) addresses: Pool,
    pub(super) ports: Pool,
}

pub(super) struct Pool {
    pub range: RangeInclusive<u32>,
    /// Those below it are left for Services that ask for them.
    first_dynamic: u32,
    /// The search goes on from here, so that a Service that is made again gets another.
    last: u32,
    taken: HashSet<u32>,
}

impl Default for Allocations {
    fn default() -> Self {
        Self {
            addresses: Pool::new(NETWORK + 1..=NETWORK + 0xfffe, NETWORK + 257),
            ports: Pool::new(30000..=32767, 30086),
        }
    }
}

impl Allocations {
    /// Passes over this many free addresses and ports.
    pub fn skip(&mut self, count: usize) {
        for pool in [&mut self.addresses, &mut self.ports] {
            let last = pool.free().nth(count);
            pool.last = last.unwrap_or(pool.last);
        }
    }

    /// Follows a write to a Service.
    pub fn note(&mut self, old: Option<&Value>, new: Option<&Value>) {
        let [old, new] = [old, new].map(|it| it.map_or(&Value::Null, |it| &it["spec"]));
        self.addresses.replace(address(old), address(new));
        self.ports.replace(node_ports(old), node_ports(new));
    }
}

impl Pool {
    fn new(range: RangeInclusive<u32>, first_dynamic: u32) -> Self {
        Self {
            range,
            first_dynamic,
            last: 0,
            taken: HashSet::new(),
        }
    }

    fn replace(&mut self, old: impl IntoIterator<Item = u32>, new: impl IntoIterator<Item = u32>) {
        let mut released: HashSet<_> = old.into_iter().collect();
        for number in new {
            released.remove(&number);
            if self.free().next() == Some(number) {
                self.last = number;
            }
            self.taken.insert(number);
        }
        for number in released {
            self.taken.remove(&number);
        }
    }

    pub fn is_taken(&self, number: u32) -> bool {
        self.taken.contains(&number)
    }

    /// The free numbers, in the order in which they are given out.
    pub fn free(&self) -> impl Iterator<Item = u32> {
        let start = self.first_dynamic.max(self.last + 1);
        let all = (start..=*self.range.end()).chain(*self.range.start()..start);
        all.filter(|number| !self.is_taken(*number))
    }
}

pub(super) fn address(spec: &Value) -> Option<u32> {
    let address: Ipv4Addr = text(&spec["clusterIP"]).parse().ok()?;
    Some(address.to_bits())
}

/// With the port of its health check.
pub(super) fn node_ports(spec: &Value) -> impl Iterator<Item = u32> {
    let ports = items(&spec["ports"]).iter().map(|port| &port["nodePort"]);
    let ports = ports.chain([&spec["healthCheckNodePort"]]);
    ports.filter_map(|port| port.as_u64()?.try_into().ok())
}
