//! Compiles a query, pushes events, and receives rows.
use trendagg::{Aggregator, Numbers};

const SECOND: i64 = 1_000_000_000;

fn main() -> trendagg::Result<()> {
    let query = "RETURN COUNT(*) PATTERN Trade T+ WHERE T.price < NEXT(T).price WITHIN 1 min";
    let mut rising = Aggregator::new(query, &["price"], Numbers::Exact)?;
    let mut rows = Vec::new();
    for (second, price) in [(1, 10.0), (2, 10.5), (3, 10.25), (61, 11.0)] {
        rows.extend(rising.push(second * SECOND, "Trade", &[("price", price.into())])?);
    }
    rows.extend(rising.finish()?);
    let counts: Vec<_> = rows.iter().flat_map(|row| &row.cells[0]).map(ToString::to_string).collect();
    assert_eq!(counts, ["5", "1"]);
    Ok(())
}
