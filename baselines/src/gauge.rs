//! What the kernel has counted: bytes by direction, and a server's time on the CPU.

use std::fs;
use std::ops::Sub;
use std::process::Command;

use anyhow::{Context, ensure};
use serde_json::Value;

/// Running totals. Bytes include the headers of IP, and of UDP or TCP.
#[derive(Debug, Clone, Copy, Default)]
pub struct Reading {
    pub to_server: f64,
    pub from_server: f64,
    /// Those two, and what the clients sent each other.
    pub total: f64,
    pub server_cpu_s: f64,
}

/// Counts for the server that has this port and this process id.
pub struct Gauge {
    table: String,
    process: u32,
}

impl Gauge {
    pub fn new(port: u16, process: u32) -> anyhow::Result<Self> {
        let table = format!("gauge{port}");
        nft(&[&format!(
            "table inet {table} {{
                counter total {{}}
                counter to_server {{}}
                counter from_server {{}}
                chain sent {{
                    type filter hook output priority 0
                    counter name total
                    meta l4proto {{ tcp, udp }} th dport {port} counter name to_server
                    meta l4proto {{ tcp, udp }} th sport {port} counter name from_server
                }}
            }}"
        )])?;
        Ok(Self { table, process })
    }

    pub fn read(&self) -> anyhow::Result<Reading> {
        let listing = nft(&["--json", "list", "counters", "table", "inet", &self.table])?;
        let listing: Value = serde_json::from_slice(&listing)?;
        let bytes = |name: &str| {
            let counters = listing["nftables"].as_array().into_iter().flatten();
            let counter = counters.map(|item| &item["counter"]).find(|it| it["name"] == name);
            counter
                .and_then(|it| it["bytes"].as_f64())
                .with_context(|| format!("no counter {name}"))
        };
        Ok(Reading {
            to_server: bytes("to_server")?,
            from_server: bytes("from_server")?,
            total: bytes("total")?,
            server_cpu_s: self.cpu_s()?,
        })
    }

    /// The time that its threads have run, in user space and in the kernel.
    fn cpu_s(&self) -> anyhow::Result<f64> {
        let threads = fs::read_dir(format!("/proc/{}/task", self.process))?;
        let seconds = threads.map(|thread| {
            let figures = fs::read_to_string(thread?.path().join("schedstat"))?;
            Ok(figures.split(' ').next().unwrap_or_default().parse::<f64>()? * 1e-9)
        });
        seconds.sum()
    }
}

impl Sub for Reading {
    type Output = Self;

    fn sub(self, earlier: Self) -> Self {
        Self {
            to_server: self.to_server - earlier.to_server,
            from_server: self.from_server - earlier.from_server,
            total: self.total - earlier.total,
            server_cpu_s: self.server_cpu_s - earlier.server_cpu_s,
        }
    }
}

fn nft(arguments: &[&str]) -> anyhow::Result<Vec<u8>> {
    let output = Command::new("nft").args(arguments).output().context("cannot run nft")?;
    ensure!(output.status.success(), "nft: {}", String::from_utf8_lossy(&output.stderr));
    Ok(output.stdout)
}
