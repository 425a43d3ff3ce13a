//! `bench`, `plot` and `report`, on a user's own experiments in an empty folder.

use std::fs;
use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use serde_json::Value;

use super::{Desk, Ended};

const EXPERIMENT: &str = r#"title = "Mine <b>"
engines = ["greta", "auto"]
limits = { seconds = 60, repeats = 2 }
sweep = { label = "Events", points = [3, 5] }

[trends]
file = "events"
first = "${x}"
text = "PATTERN A+"
"#;

fn desk(experiment: &str) -> Desk {
    let events: String = (1..=60).map(|time| format!("{time},A\n")).collect();
    let desk = Desk::new("", &format!("time,type\n{events}"));
    desk.write("mine.toml", experiment);
    desk
}

fn succeeds(desk: &Desk, arguments: &str) -> String {
    let ended = desk.trendagg(arguments);
    assert_eq!(ended.status, Some(0), "{ended:?}");
    ended.out + &ended.errors
}

fn points(desk: &Desk, file: &str) -> Vec<Value> {
    let record: Value = serde_json::from_str(&desk.read(&format!("results/{file}"))).unwrap();
    record["points"].as_array().unwrap().clone()
}

fn outcomes(desk: &Desk) -> String {
    let words =
        |point: &Value| format!("{} {} {}", point["x"], point["engine"], point["outcome"]).replace('"', "");
    points(desk, "mine.json").iter().map(words).collect::<Vec<_>>().join(", ")
}

#[test]
fn an_experiment_is_measured_drawn_reported_and_compared() {
    let desk = desk(EXPERIMENT);
    for arguments in ["bench mine.toml", "plot", "report"] {
        succeeds(&desk, arguments);
    }
    assert_eq!(
        outcomes(&desk),
        "3.0 greta measured, 3.0 auto measured, 5.0 greta measured, 5.0 auto measured"
    );
    let point = &points(&desk, "mine.json")[3];
    assert_eq!((&point["confirmed_by"][0], &point["samples"]["events"][0]), (&"greta".into(), &5.0.into()));
    assert_eq!(point["samples"]["delay_p99_seconds"].as_array().unwrap().len(), 2);
    assert!(!desk.read("results/mine.json").contains(desk.0.path().to_str().unwrap()));
    assert!(
        desk.read("plots/mine-seconds.svg").contains("Mine &lt;b&gt;")
            && !desk.read("report.html").contains("<b>")
    );
    assert_eq!(desk.read("plots/mine-seconds.csv").lines().count(), 5);
    let table = succeeds(&desk, "bench --compare results results/mine.json");
    assert_eq!(
        table.lines().filter(|line| line.split_whitespace().nth(6) == Some("1")).count(),
        4,
        "{table}"
    );
}

#[test]
fn a_wrong_answer_is_not_timed() {
    let desk = desk(EXPERIMENT);
    let seven = r#"echo '{"query":"q1","window_start":null,"window_end":null,"COUNT(*)":7}'"#;
    assert_eq!(
        desk.command("bench mine.toml --external").arg(seven).output().unwrap().status.code(),
        Some(1)
    );
    let points = points(&desk, "mine.json");
    assert_eq!([&points[2]["outcome"], &points[5]["outcome"]], ["measured", "wrong"]);
    assert!(points[5]["samples"].is_null() && points[4]["outcome"] == "measured");
}

#[test]
fn timeouts_limits_declines_and_absent_programs_are_results() {
    let experiment = EXPERIMENT.replace("[3, 5]", "[50, 60]").replace("60, repeats = 2", "0.3, repeats = 1");
    let peers = "[external]\nshy = { command = \"sh -c 'exit 3'\" }\ngone = { command = \"true\", needs = \"false\" }";
    let experiment = experiment.replace(r#""greta", "auto""#, r#""oracle", "aseq", "shy", "gone""#);
    let desk = desk(&format!("{experiment}flags = \"--max-unroll 3 --max-trends 1000000000000\"\n{peers}"));
    succeeds(&desk, "bench mine.toml");
    assert_eq!(
        outcomes(&desk),
        "50.0 oracle timeout, 50.0 aseq limit, 50.0 shy declined, 50.0 gone skipped, \
         60.0 oracle skipped, 60.0 aseq skipped, 60.0 shy declined, 60.0 gone skipped"
    );
}

#[test]
#[cfg(target_os = "linux")]
fn the_limit_on_memory_is_a_result() {
    let desk = desk(&EXPERIMENT.replace("repeats = 2", "megabytes = 1"));
    succeeds(&desk, "bench mine.toml");
    assert!(outcomes(&desk).starts_with("3.0 greta out-of-memory"));
}

#[test]
fn an_interrupted_run_resumes_and_leaves_no_half_record() {
    // At five events, the outside program waits while the file `hold` is there.
    let holding = r#"sh -c '[ $(wc -l < $0) = 6 ] && touch held && while [ -e hold ]; do sleep 0.1; done; exit 3' {events}"#;
    let (desk, arguments) =
        (desk(EXPERIMENT), format!("bench mine.toml --external {}", shlex::try_quote(holding).unwrap()));
    desk.write("hold", "");
    let mut first =
        desk.command(&arguments).env("TMPDIR", desk.path("")).stderr(Stdio::null()).spawn().unwrap();
    while !desk.path("held").exists() {
        assert!(first.try_wait().unwrap().is_none());
        std::thread::sleep(Duration::from_millis(20));
    }
    first.kill().and_then(|()| first.wait()).unwrap();
    let kept = points(&desk, "mine.unfinished");
    assert!(kept.len() == 3 && !desk.path("results/mine.json").exists());
    fs::remove_file(desk.path("hold")).unwrap();
    succeeds(&desk, &arguments);
    assert_eq!(points(&desk, "mine.json")[..3], kept);
    assert!(!desk.path("results/mine.unfinished").exists());
}

#[test]
fn a_missing_file_of_events_is_skipped_and_leaves_no_record() {
    let desk = desk(EXPERIMENT);
    let said = succeeds(&desk, "bench mine.toml --data elsewhere");
    assert!(said.contains("events is not in the data folder"), "{said}");
    assert!(!desk.path("results/mine.json").exists());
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
        let desk = desk(&EXPERIMENT.replace(good, bad));
        let Ended { status, errors: said, .. } = desk.trendagg("bench mine.toml");
        assert!(
            status == Some(2) && said.contains(&format!("mine.toml:{line}:")) && said.contains(cause),
            "{said}"
        );
        assert!(!desk.path("results").exists());
    }
}

/// `--reword` checks each file, and that its record is of the same workloads.
#[test]
fn the_records_and_claims_are_those_of_the_experiments() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    // A packaged crate comes without them.
    let Ok(records) = fs::read_dir(root.join("results")) else { return };
    let desk = desk("");
    fs::create_dir(desk.path("results")).unwrap();
    for record in records.map(Result::unwrap) {
        fs::copy(record.path(), desk.path("results").join(record.file_name())).unwrap();
    }
    succeeds(
        &desk,
        &format!("bench --reword {}", shlex::try_quote(root.join("experiments").to_str().unwrap()).unwrap()),
    );
    succeeds(&desk, "report --claims claims.md");
    let [written, kept] = [desk.path("claims.md"), root.join("docs/claims.md")].map(fs::read_to_string);
    assert!(written.unwrap() == kept.unwrap(), "run `trendagg bench --reword`, and then `just plots`");
}
