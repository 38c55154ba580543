//! Running the command, and reading what it leaves behind.

use std::fs::{self, File};
use std::io::Read;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use flate2::read::GzDecoder;
use serde_json::Value;

use crate::grid::{DIGEST, PASSWORD};

/// Far beyond what anything here takes, so that a busy machine fails no test.
const DEADLINE: Duration = Duration::from_secs(60);

/// Three accounts, in a file as someone might write it.
pub fn accounts() -> String {
    format!("# ours\nAda Test {PASSWORD}\r\n\nBo\tTest  {PASSWORD}\nCy Test {PASSWORD}")
}

pub struct Replay {
    pub process: Child,
    directory: PathBuf,
}

pub struct Finished {
    pub succeeded: bool,
    pub stderr: String,
    /// Null if it printed none.
    pub json: Value,
    out: PathBuf,
}

impl Replay {
    /// `trace` is rows of `t,id,x,y`, with spaces between.
    pub fn start(uri: &str, trace: &str, accounts: &str, flags: &[&str]) -> Self {
        static RUNS: AtomicUsize = AtomicUsize::new(0);
        let test = thread::current().name().unwrap().replace(':', "-");
        let name = format!("{test}-{}", RUNS.fetch_add(1, Ordering::Relaxed));
        let directory = PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join(name);
        let _ = fs::remove_dir_all(&directory);
        fs::create_dir_all(&directory).unwrap();
        let rows: Vec<&str> = ["t,id,x,y"].into_iter().chain(trace.split_whitespace()).collect();
        fs::write(directory.join("trace.csv"), rows.join("\n")).unwrap();
        fs::write(directory.join("accounts.txt"), accounts).unwrap();
        let process = Command::new(env!("CARGO_BIN_EXE_jostle"))
            .current_dir(&directory)
            .args(["opensim", "replay", "trace.csv", "--accounts", "accounts.txt", "--out", "out"])
            .args(["--login-uri", uri, "--warmup", "0", "--max-gap", "1000", "--json"])
            .args(flags)
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        Self { process, directory }
    }

    /// Waits for its end, and checks that it has given no password away.
    pub fn finish(self) -> Finished {
        let output = self.process.wait_with_output().unwrap();
        let (out, stderr) = (self.directory.join("out"), String::from_utf8(output.stderr).unwrap());
        let files = fs::read_dir(&out).into_iter().flatten().flatten();
        let texts = files.filter_map(|file| fs::read_to_string(file.path()).ok());
        for text in texts.chain([stderr.clone(), String::from_utf8_lossy(&output.stdout).into()]) {
            assert!(!text.contains("horse") && !text.contains(&DIGEST[3..]), "{text}");
        }
        let json = serde_json::from_slice(&output.stdout).unwrap_or_default();
        Finished { succeeded: output.status.success(), stderr, json, out }
    }

    /// The last line of a run that must fail with no result.
    #[track_caller]
    pub fn error(self) -> String {
        let Finished { succeeded, stderr, json, .. } = self.finish();
        assert!(!succeeded && json.is_null(), "{stderr}");
        stderr.lines().last().unwrap().to_owned()
    }
}

impl Finished {
    pub fn file(&self, name: &str) -> String {
        fs::read_to_string(self.out.join(name)).unwrap()
    }

    /// The rows of one visit's log that have this table, event and id, as `[t, x, y]`.
    pub fn rows(&self, visit: usize, key: &str) -> Vec<[f64; 3]> {
        let (file, mut log) = (self.out.join(format!("tables/{visit}.csv.gz")), String::new());
        GzDecoder::new(File::open(file).unwrap()).read_to_string(&mut log).unwrap();
        let rows = log.lines().filter(|line| line.contains(&format!(",{key},"))).map(|line| {
            let cells: Vec<&str> = line.split(',').collect();
            [0, 4, 5].map(|column| cells[column].parse().unwrap_or(f64::NAN))
        });
        rows.collect()
    }
}

#[track_caller]
pub fn until(what: &str, is_so: impl Fn() -> bool) {
    let started = Instant::now();
    while !is_so() {
        assert!(started.elapsed() < DEADLINE, "waited in vain for {what}");
        thread::sleep(Duration::from_millis(20));
    }
}
