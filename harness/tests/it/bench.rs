//! `bench`, `plot` and `report`, on a user's own experiments in an empty folder.

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use serde_json::Value;
use tempfile::TempDir;

const EXPERIMENT: &str = r#"title = "Mine <b>"
engines = ["greta", "auto"]
limits = { seconds = 60, repeats = 2 }
sweep = { label = "Events", points = [3, 5] }

[trends]
file = "events.csv"
first = "${x}"
text = "PATTERN A+"
"#;

fn folder(experiment: &str) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    let events: String = (1..=60).map(|time| format!("{time},A\n")).collect();
    fs::write(folder.path().join("events.csv"), format!("time,type\n{events}")).unwrap();
    fs::write(folder.path().join("mine.toml"), experiment).unwrap();
    folder
}

fn command(folder: &TempDir, arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_trendagg"));
    command.current_dir(folder).args(arguments);
    command
}

/// The exit status, and all that was printed.
fn run(folder: &TempDir, arguments: &[&str]) -> (i32, String) {
    let output = command(folder, arguments).output().unwrap();
    (output.status.code().unwrap(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

fn points(folder: &TempDir, file: &str) -> Vec<Value> {
    let record: Value = serde_json::from_slice(&fs::read(folder.path().join("results").join(file)).unwrap()).unwrap();
    record["points"].as_array().unwrap().clone()
}

fn outcomes(folder: &TempDir) -> String {
    let words = |point: &Value| format!("{} {} {}", point["x"], point["engine"], point["outcome"]).replace('"', "");
    points(folder, "mine.json").iter().map(words).collect::<Vec<_>>().join(", ")
}

#[test]
fn an_experiment_is_measured_drawn_reported_and_compared() {
    let folder = folder(EXPERIMENT);
    for arguments in [&["bench", "mine.toml"][..], &["plot"], &["report"]] {
        let (status, said) = run(&folder, arguments);
        assert_eq!(status, 0, "{said}");
    }
    assert_eq!(outcomes(&folder), "3.0 greta measured, 3.0 auto measured, 5.0 greta measured, 5.0 auto measured");
    let point = &points(&folder, "mine.json")[3];
    assert_eq!((&point["confirmed_by"][0], &point["samples"]["events"][0]), (&"greta".into(), &5.0.into()));
    assert_eq!(point["samples"]["delay_p99_seconds"].as_array().unwrap().len(), 2);
    let read = |name: &str| fs::read_to_string(folder.path().join(name)).unwrap();
    assert!(!read("results/mine.json").contains(folder.path().to_str().unwrap()));
    assert!(read("plots/mine-seconds.svg").contains("Mine &lt;b&gt;") && !read("report.html").contains("<b>"));
    assert_eq!(read("plots/mine-seconds.csv").lines().count(), 5);
    let (_, table) = run(&folder, &["bench", "--compare", "results", "results/mine.json"]);
    assert_eq!(table.lines().filter(|line| line.split_whitespace().nth(6) == Some("1")).count(), 4, "{table}");
}

#[test]
fn a_wrong_answer_is_not_timed() {
    let folder = folder(EXPERIMENT);
    let seven = r#"echo '{"query":"q1","window_start":null,"window_end":null,"COUNT(*)":7}'"#;
    assert_eq!(run(&folder, &["bench", "mine.toml", "--external", seven]).0, 1);
    let points = points(&folder, "mine.json");
    assert_eq!([&points[2]["outcome"], &points[5]["outcome"]], ["measured", "wrong"]);
    assert!(points[5]["samples"].is_null() && points[4]["outcome"] == "measured");
}

#[test]
fn timeouts_limits_declines_and_absent_programs_are_results() {
    let experiment = EXPERIMENT.replace("[3, 5]", "[50, 60]").replace("60, repeats = 2", "0.3, repeats = 1");
    let peers = "[external]\nshy = { command = \"sh -c 'exit 3'\" }\ngone = { command = \"true\", needs = \"false\" }";
    let experiment = experiment.replace(r#""greta", "auto""#, r#""oracle", "aseq", "shy", "gone""#);
    let folder = folder(&format!("{experiment}flags = \"--max-unroll 3 --max-trends 1000000000000\"\n{peers}"));
    assert_eq!(run(&folder, &["bench", "mine.toml"]).0, 0);
    assert_eq!(
        outcomes(&folder),
        "50.0 oracle timeout, 50.0 aseq limit, 50.0 shy declined, 50.0 gone skipped, \
         60.0 oracle skipped, 60.0 aseq skipped, 60.0 shy declined, 60.0 gone skipped"
    );
}

#[test]
#[cfg(target_os = "linux")]
fn the_limit_on_memory_is_a_result() {
    let folder = folder(&EXPERIMENT.replace("repeats = 2", "megabytes = 1"));
    assert_eq!(run(&folder, &["bench", "mine.toml"]).0, 0);
    assert!(outcomes(&folder).starts_with("3.0 greta out-of-memory"));
}

#[test]
fn an_interrupted_run_resumes_and_leaves_no_half_record() {
    // At five events, the outside program waits while the file `hold` is there.
    let holding = r#"sh -c '[ $(wc -l < $0) = 6 ] && touch held && while [ -e hold ]; do sleep 0.1; done; exit 3' {events}"#;
    let (folder, arguments) = (folder(EXPERIMENT), ["bench", "mine.toml", "--external", holding]);
    let at = |name: &str| folder.path().join(name);
    fs::write(at("hold"), "").unwrap();
    let mut first = command(&folder, &arguments).env("TMPDIR", folder.path()).stderr(Stdio::null()).spawn().unwrap();
    while !at("held").exists() {
        assert!(first.try_wait().unwrap().is_none());
        std::thread::sleep(Duration::from_millis(20));
    }
    first.kill().and_then(|()| first.wait()).unwrap();
    let kept = points(&folder, "mine.unfinished");
    assert!(kept.len() == 3 && !at("results/mine.json").exists());
    fs::remove_file(at("hold")).unwrap();
    assert_eq!(run(&folder, &arguments).0, 0);
    assert_eq!(points(&folder, "mine.json")[..3], kept);
    assert!(!at("results/mine.unfinished").exists());
}

#[test]
fn a_missing_file_of_events_keeps_the_old_record() {
    let folder = folder(EXPERIMENT);
    let (status, said) = run(&folder, &["bench", "mine.toml", "--data", "elsewhere"]);
    assert!(status == 0 && said.contains("events.csv is not in the data folder"), "{said}");
    assert!(!folder.path().join("results/mine.json").exists());
}

#[test]
fn a_bad_experiment_gets_its_line_and_cause_before_anything_runs() {
    for (good, bad, line, cause) in [
        ("\"auto\"]", "\"otto\"]", 2, "no engine `otto`"),
        ("repeats = 2", "repeats = 0", 3, "at least 1"),
        ("[3, 5]", "[3, -5]", 4, "-5"),
        ("[3, 5]", "[3, 3]", 4, "twice"),
        ("${x}", "${y}", 8, "no parameter `y`"),
        ("first", "frist", 8, "unknown field `frist`"),
        ("A+\"", "A+ WHERE A.cost > 1\"", 9, "cost"),
        ("A+\"", "A+\"\nflags = \"--numbers roman\"", 10, "roman"),
        ("A+\"", "A+\"\n[[figure]]\nmetric = \"seconds\"\nengines = [\"mcep\"]", 10, "no engine `mcep`"),
    ] {
        let folder = folder(&EXPERIMENT.replace(good, bad));
        let (status, said) = run(&folder, &["bench", "mine.toml"]);
        assert!(status == 2 && said.contains(&format!("mine.toml:{line}:")) && said.contains(cause), "{said}");
        assert!(!folder.path().join("results").exists());
    }
}

/// `--reword` checks each file, and that its record is of the same workloads.
#[test]
fn the_records_and_claims_are_those_of_the_experiments() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    // A packaged crate comes without them.
    let Ok(records) = fs::read_dir(root.join("results")) else { return };
    let folder = folder("");
    fs::create_dir(folder.path().join("results")).unwrap();
    for record in records.map(Result::unwrap) {
        fs::copy(record.path(), folder.path().join("results").join(record.file_name())).unwrap();
    }
    let (status, said) = run(&folder, &["bench", "--reword", root.join("experiments").to_str().unwrap()]);
    assert_eq!(status, 0, "{said}");
    assert_eq!(run(&folder, &["report", "--claims", "claims.md"]).0, 0);
    let [written, kept] = [folder.path().join("claims.md"), root.join("docs/claims.md")].map(fs::read_to_string);
    assert!(written.unwrap() == kept.unwrap(), "run `trendagg bench --reword`, and then `just plots`");
}
