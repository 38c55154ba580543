//! `generate`, `convert` and `analyze`, as a user runs them.

use std::fs;
use std::io::Write;
use std::path::Path;
use std::process::{Command, Output, Stdio};

use serde_json::Value;

/// Runs `jostle` in a scratch directory.
fn jostle(arguments: &str, input: &str) -> Output {
    let mut child = Command::new(env!("CARGO_BIN_EXE_jostle"))
        .args(arguments.split(' '))
        .current_dir(env!("CARGO_TARGET_TMPDIR"))
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
    child.wait_with_output().unwrap()
}

#[test]
fn convert_says_what_it_understood_and_writes_native_csv() {
    let output = jostle("convert - --columns id,frame,x,y --fps 2 -o -", "a 0 1 2\na 1 2 2\n");
    assert_eq!(String::from_utf8_lossy(&output.stdout), "t,id,x,y\n0,a,1,2\n0.5,a,2,2\n");
    let summary = String::from_utf8_lossy(&output.stderr);
    assert!(summary.contains("2 frames a second") && summary.contains("2.00 m/s"), "{summary}");
}

#[test]
fn generate_describes_what_it_wrote() {
    let output = jostle("generate plaza --avatars 1 --duration 1 -o -", "");
    let summary = String::from_utf8_lossy(&output.stderr);
    assert!(output.stdout.starts_with(b"t,id,x,y\n") && summary.contains(" t,id,x,y\n"));
    assert!(summary.starts_with("standard output (synthetic)"), "{summary}");
}

#[test]
fn a_bad_trace_fails_with_its_line_and_cause() {
    let output = jostle("analyze - --json", "t,id,x,y\n0,a,n/a,0\n");
    assert!(!output.status.success() && output.stdout.is_empty());
    let message = String::from_utf8_lossy(&output.stderr);
    assert_eq!(message, "error: standard input:2: x is \"n/a\", not a number\n");
}

#[test]
fn analyze_reads_a_table_whose_yaw_and_state_make_no_pose() {
    let rows = format!("t,id,x,y,yaw,state\n0,a,0,0,,{}\n1,a,1,0,north,\n", "long ".repeat(20));
    assert!(jostle("analyze -", &rows).status.success());
    assert!(!jostle("convert - -o -", &rows).status.success());
}

#[test]
fn a_file_that_is_called_gz_is_gzipped() {
    let rows = "t,id,x,y\n0,a,1,2\n1,a,2,2\n";
    let packing = jostle("convert - -o packed.csv.gz", rows);
    assert!(packing.stderr.starts_with(b"standard input\n"));
    let packed = fs::read(Path::new(env!("CARGO_TARGET_TMPDIR")).join("packed.csv.gz")).unwrap();
    assert!(packed.starts_with(&[0x1f, 0x8b]));
    assert_eq!(jostle("convert packed.csv.gz -o -", "").stdout, rows.as_bytes());
}

#[test]
fn analyze_refuses_what_cannot_work_before_it_reads_anything() {
    fs::write(Path::new(env!("CARGO_TARGET_TMPDIR")).join("taken"), "").unwrap();
    for (arguments, complaint) in [
        ("- -", "the trace - is named twice"),
        ("absent.csv --out taken", "cannot write the report to taken"),
    ] {
        let output = jostle(&format!("analyze {arguments}"), "");
        let message = String::from_utf8_lossy(&output.stderr);
        assert!(!output.status.success() && message.contains(complaint), "{message}");
    }
}

#[test]
fn analyze_compares_generated_traces_in_json_and_in_a_report() {
    assert!(jostle("generate plaza --duration 20 -o plaza.csv", "").status.success());
    assert!(jostle("generate ross --duration 600 -o ross.csv", "").status.success());
    let output = jostle("analyze plaza.csv ross.csv --aoi-radius 16,8 --json --out analysis", "");

    let json: Value = serde_json::from_slice(&output.stdout).unwrap();
    let results = json["results"].as_array().unwrap();
    assert_eq!(results.len(), 8);
    assert_eq!((&results[0]["trace"], &results[7]["trace"]), (&"plaza".into(), &"ross".into()));
    assert_eq!(
        (&results[1]["aoi_radius"], &results[1]["condition"]),
        (&16.0.into(), &"necessary".into())
    );
    for key in ["cluster_ratio", "backbone_mean", "period_mean_s"] {
        assert!(results[0][key].as_f64().unwrap() > 0.0, "{key}");
    }
    let page = Path::new(env!("CARGO_TARGET_TMPDIR")).join("analysis/index.html");
    assert!(fs::read_to_string(page).unwrap().contains("<td>ross</td>"));
}
