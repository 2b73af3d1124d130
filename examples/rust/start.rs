//! Optimizes a term from Rust: `cargo run`.

use roe::{Optimizer, Options, Rules};

fn main() -> roe::Result<()> {
    let rules = Rules::from_text(r#"(include "roe/boolean.egg")"#)?;
    let optimizer = Optimizer::new(&rules, &Options::new())?;
    let term = rules.parse(r#"(And (Atom "p") (Or (Atom "p") (Atom "q")))"#)?;
    let best = optimizer.optimize(&term)?;
    println!("{} at cost {}", best.term, best.cost);
    Ok(())
}
