//! Files as people save them give the clean file's events, or a message with the line, the cause and the fix.

use trendagg_core::{Error, Value};

use super::*;

const CLEAN: &str = "time,type,x\n1,A,1.5\n2,B,é\n3,C,\n";

#[test]
fn messy_files_give_the_clean_events() {
    let wanted = ["1000000000 0 Float(1.5)", "2000000000 1 Text(\"é\")", "3000000000 2 Null"];
    let utf16 =
        |bytes: fn(u16) -> [u8; 2]| format!("\u{feff}{CLEAN}").encode_utf16().flat_map(bytes).collect();
    let texts = [
        CLEAN.to_owned(),
        CLEAN.trim_end().into(),
        format!("\u{feff}{CLEAN}"),
        CLEAN.replace('\n', "\r\n"),
        CLEAN.replace('\n', "\r\r\n"),
        CLEAN.replace('\n', "\r"),
        CLEAN.replacen('\n', "\r\n", 2),
        CLEAN.replace(',', "\t"),
        CLEAN.replace(',', "|"),
        CLEAN.replace(',', ";").replace('.', ","),
        CLEAN.replace(',', " , "),
        CLEAN.replace('\n', ",\n"),
        CLEAN.replace('\n', "\n\n,,\n  \n"),
        format!("Events by time and type\n\"Sales, 2024\nDate,2024-03-01\n\nsep=,\n{CLEAN}"),
        "X,TYPE, Time \n1.5,a,1\né,b,2\n,c,3\n".into(),
        ",time,type,x\n0,1,A,1.5\n1,2,B,é\n2,3,C,\n".into(),
        "\"time\", \"type\", \"x\"\n\"1\", \"A\" , \"1.5\"\r\n2,B,\"é\"\n3,C,\"\"\n".into(),
        "time,type,\"note,\nlong\",x\n1,A,\"a \"\"b\"\",\nc\",1.5\n2,B,5\" nail,é\n3,C,,\n".into(),
    ];
    for bytes in
        texts.map(String::into_bytes).into_iter().chain([utf16(u16::to_le_bytes), utf16(u16::to_be_bytes)])
    {
        for step in [1, 7, usize::MAX] {
            let batch = pipe(&bytes, step, &[]).and_then(|source| source.read_all(&layout(&["x"])));
            let text = String::from_utf8_lossy(&bytes);
            assert_eq!(
                batch.map(|batch| show(&batch)),
                Ok(wanted.map(String::from).into()),
                "{text:?} by {step}"
            );
        }
    }
}

#[test]
fn flags_settle_what_is_refused() {
    let settled = |bytes: &[u8], words: &[&str], flags: &[&str], value: Value| {
        assert_refused(bytes, &[], words);
        let batch = read(bytes, flags, &["x"]).unwrap();
        assert_eq!(*batch.columns[0].get(batch.len() - 1), value);
    };
    settled(
        b"time,type,x\n1,A,\n2,A,\xe9\n",
        &["line 3", "--encoding"],
        &["--encoding", "latin1"],
        "é".into(),
    );
    settled(
        b"time,type,x\n1,A,\"1,234\"\n",
        &["line 2", "`x`", "--decimal"],
        &["--decimal", "point"],
        1234.into(),
    );
    settled(b"time;type;x\n1;A;1,234\n", &["line 2", "--decimal"], &["--decimal", "comma"], 1.234.into());
    settled(
        b"time;type;x\n1;A;1,5\n2;A;1.234\n",
        &["line 3", "--decimal"],
        &["--decimal", "comma"],
        1234.into(),
    );
    settled(b"time,type,x\n1,A,1,5\n", &["line 2", "4 cells", "--ragged"], &["--ragged"], 1.into());
    settled(b"time,type,x\n1,A,1\n2,A\n", &["line 3", "2 cells", "--ragged"], &["--ragged"], Value::Null);
    settled(b"time,type,x\n7,1,A,5\n", &["line 2", "--columns"], &["--columns", "row,time,type,x"], 5.into());
    settled(b"A  1 5 \n", &["--time", "--columns"], &["--columns", "type,time,x"], 5.into());
    settled(b"a,b\n1,5\n", &["`a`, `b`"], &["--columns=time,x", "--skip-lines=1", "--type-name=A"], 5.into());
    settled(b"time,kind,x\n1,A,5\n", &["--type ", "--type-name"], &["--type", "KIND"], 5.into());
    settled(b"time:type:x\n1:A:5\n", &["--time"], &["--separator", ":"], 5.into());
    settled(
        b"time,type,x\n1700000000000,A,5\n",
        &["line 2", "--time-unit"],
        &["--time-unit", "ms"],
        5.into(),
    );
    settled(b"date,type,x\n20240301,A,5\n", &["line 2", "%Y%m%d"], &["--time-format", "%Y%m%d"], 5.into());
    settled(b"Date,type,x\n45352.5,A,5\n", &["line 2", "spreadsheet"], &["--time-unit", "s"], 5.into());
    settled(
        b"# note\n{\"time\":1,\"type\":1,\"x\":5}",
        &["--skip-lines 1"],
        &["--skip-lines", "1"],
        5.into(),
    );
    let format = "%d/%m/%Y %H:%M";
    settled(
        b"time,type,x\n03/04/2024 10:00,A,5\n",
        &["line 2", format],
        &["--time-format", format],
        5.into(),
    );
}

#[test]
fn faults_name_their_line() {
    assert_refused("title\n\ntime,type,x\n1,A,\"a\nb\"\n\nsoon,A,\n", &[], &["line 7", "soon"]);
    assert_refused("time,type,x\n1,A,\n,A,\n", &[], &["line 3", "missing"]);
    assert_refused("time,type,x\n2024-02-30,A,\n", &[], &["line 2", "not a valid date"]);
    assert_refused("time,type,x\n2024-02-03,A,\n20240204,A,\n", &[], &["line 3"]);
    assert_refused("time,type,x\n2024-02-03 10:00 EST,A,\n", &[], &["line 2"]);
    assert_refused("time,type,x\n2262-01-01 00:00:00,A,\n", &[], &["1678 to 2261"]);
    assert_refused("time,type,x\n1,A,\n2,A,\"open\n3,A,\n", &[], &["line 3", "quote"]);
    assert_refused("time,type,x\n2,A,\"open\n3,A,\"again\n", &[], &["line 2", "quote"]);
    assert_refused("time,type,x,X\n1,A,1,2\n", &[], &["columns 3 and 4"]);
    assert_refused("", &[], &["empty"]);
    assert_refused("PK\x03\x04", &[], &["save it as CSV"]);
    assert_refused("t\0i\0m\0e\0\n\0", &[], &["utf-16le"]);
}

#[test]
fn numbers_with_other_marks() {
    let last = |cells: &str, flags: &[&str]| {
        let rows: String = cells.split(' ').map(|cell| format!("1;A;{cell}\n")).collect();
        read(format!("time;type;x\n{rows}"), flags, &["x"]).unwrap().columns[0]
            .get(cells.matches(' ').count())
            .to_string()
    };
    assert_eq!(last("1,5 1,234", &[]), "1.234");
    assert_eq!(last("-0,125", &[]), "-0.125");
    assert_eq!(last("1.234", &[]), "1.234");
    assert_eq!(last("1.234,5", &[]), "1234.5");
    assert_eq!(last("1,234.5", &[]), "1234.5");
    assert_eq!(last("1\u{a0}234,5", &[]), "1234.5");
    assert_eq!(last("1,5 10.100.200.250", &[]), "10.100.200.250");
    assert_eq!(last("1,234,567", &["--decimal", "point"]), "1234567");
    assert_eq!(last("-999", &["--null", "NA", "--null", "-999"]), "");
    assert_eq!(read("time;type\n1,5;A\n", &[], &[]).unwrap().times, [SECOND * 3 / 2]);
}

#[test]
fn date_spellings() {
    let time = |cell: &str, flags: &[&str]| {
        read(format!("time\ttype\n{cell}\tA\n"), flags, &[]).map(|all| all.times[0])
    };
    let ten = 1_709_287_200 * SECOND;
    for cell in [
        "2024-03-01T10:00:00Z",
        "2024-03-01t10:00:00z",
        "2024-03-01 10:00",
        "2024/03/01 10:00",
        "2024/3/1 10:00:00.000",
        "2024.03.01 10:00",
        "2024-03-01 10:00:00 UTC",
        "2024-03-01 10:00:00.0 gmt",
        "2024-03-01 11:00:00 +0100",
        "2024-03-01 10:00:00 +0000 UTC",
        "2024-03-01 05:00:00-05",
        "2024-03-01T15:30:00+05:30",
        "2024-03-01 9:00 -01:00",
        "2024-03-01 10:00 AM",
        "2024-03-01 1:00:00 pm +03:00",
        "20240301T100000Z",
        "1 Mar 2024 10:00",
        "01-Mar-2024 10:00:00",
        "March 1, 2024, 10:00",
        "Fri, 01 Mar 2024 10:00:00 GMT",
    ] {
        assert_eq!(time(cell, &[]), Ok(ten), "{cell}");
    }
    assert_eq!(time("2024-03-01", &[]), Ok(ten - 36_000 * SECOND));
    for (cell, format, wanted) in [
        ("202403011000", "%Y%m%d%H%M", ten),
        ("01.03.24 11h +0100", "%d.%m.%y %Hh %z", ten),
        ("1709287200", "%s", ten),
        ("2024-061 10", "%Y-%j %H", ten),
        ("00:00:01.29", "%H:%M:%S%.f", 1_290_000_000),
        ("00:00:01.29", "%H:%M:%S.%L", 1_029_000_000),
    ] {
        assert_eq!(time(cell, &["--time-format", format]), Ok(wanted), "{cell}");
    }
}

#[test]
fn a_second_column_of_times_may_be_null() {
    let batch = read("time,end,type\n1,2.5,A\n3,,B\n", &["--time-unit", "ms"], &["end"]).unwrap();
    assert_eq!(show(&batch), ["1000000 0 Int(2500000)", "3000000 1 Null"]);
}

#[test]
fn a_line_without_end_is_refused_at_the_limit() {
    for (start, filler) in [("", b'x'), ("time,type\n1,", b'x'), ("time,type\n1,A\n2,\"", b'\n')] {
        let endless = start.as_bytes().chain(io::repeat(filler));
        let outcome = Source::from_reader(endless, &options(&["--max-line-bytes", "200000"]))
            .and_then(|source| source.read_all(&layout(&[])));
        assert!(matches!(outcome, Err(Error::Limit { flag: "--max-line-bytes", .. })), "{start}");
    }
    let long = format!("time,type,x\n1,A,{}\n2,A,\n", "x".repeat(199_996));
    assert_eq!(read(&long, &["--max-line-bytes", "200000"], &["x"]).unwrap().len(), 2);
    assert_refused(&long, &["--max-line-bytes", "199999"], &["--max-line-bytes"]);
}
