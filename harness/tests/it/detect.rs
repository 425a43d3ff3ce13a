//! `detect`, on the auction house that `generate` writes.

use crate::Desk;

fn house(auctions: u32) -> Desk {
    let desk = Desk::new("", "");
    desk.trendagg(&format!("generate auction-house --auctions {auctions} --queries queries -o events"))
        .answer();
    desk
}

fn detect(desk: &Desk, flags: &str) -> crate::Ended {
    desk.trendagg(&format!("detect queries events --end end {flags}"))
}

#[test]
fn all_modes_and_the_naive_plan_agree() {
    let desk = house(4);
    let answers = |flags: &str| {
        let without_at = |line: &str| {
            let mut answer: serde_json::Value = serde_json::from_str(line).unwrap();
            answer["at"].take();
            answer.to_string()
        };
        detect(&desk, flags).answer().lines().map(without_at).collect::<std::collections::BTreeSet<_>>()
    };
    let naive = answers("--plan naive");
    assert!(naive.iter().any(|answer| answer.contains("dull-item")));
    for mode in ["trust", "ignore", "check"] {
        assert_eq!(answers(&format!("--constraints {mode}")), naive, "{mode}");
    }
}

#[test]
fn with_constraints_ten_times_the_auctions_store_little_more() {
    let peak = |auctions, mode: &str| -> u64 {
        let stats = detect(&house(auctions), &format!("--stats --constraints {mode}")).errors;
        stats.lines().find_map(|line| line.strip_prefix("peak_stored_tuples: ")).unwrap().parse().unwrap()
    };
    assert!(peak(200, "trust") < 2 * peak(20, "trust"));
    assert!(peak(200, "ignore") > 5 * peak(20, "ignore"));
}

#[test]
fn an_unsatisfiable_rule_is_reported() {
    let desk = house(1);
    desk.write("queries", desk.read("queries") + "IF sell {{ bidderID [ var B ] }} THEN var B != 007 END");
    detect(&desk, "").says(0, &["rule dull-item-of-007 (line 26) is unsatisfiable"]);
}

#[test]
fn a_violation_is_judged_in_the_order_of_time() {
    let rules = "IF and { event a: shift {{}}, while a: not round {{}} } THEN 1 = 0 END";
    let ticks: String = (20..60_000).map(|time| format!("{time},,tick\n")).collect();
    let events = format!("time,end,type\n1,9,shift\n{ticks}");
    detect(&Desk::new(rules, &events), "--constraints check")
        .says(1, &["line 1 of queries", "event on line 2"]);
    detect(&Desk::new(rules, &(events + "5,,round\n")), "--constraints check").answer();
}
