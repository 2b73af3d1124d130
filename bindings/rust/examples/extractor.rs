//! Runs a rule file, reads its graph back, and finds each class's least tree cost without roe's
//! extractor. It fails if roe gives another cost for any of the newest 2,000 rows of a table.
//!
//!     cargo run --release --example extractor FILE.egg

use std::collections::HashMap;
use std::time::Instant;

use roe::{ClassId, Graph, Options, Rows, Table, Term, View};

type Failure = Box<dyn std::error::Error>;

/// An e-node. Its own cost includes its literals.
struct Node {
    class: ClassId,
    cost: u64,
    children: Vec<ClassId>,
}

impl Node {
    /// A container costs what its elements do, and any other value 1.
    fn add_value(&mut self, value: &Term) {
        match value.view() {
            View::Class(child) => self.children.push(child),
            View::Call(name) if !["from-string", "bigrat", "rational"].contains(&name) => {
                value.args().for_each(|element| self.add_value(&element));
            }
            _ => self.cost += 1,
        }
    }
}

fn nodes_of<'a>(table: &'a Table, rows: &'a Rows) -> impl Iterator<Item = Node> + 'a {
    rows.iter().filter(|row| !row.is_subsumed()).filter_map(|row| {
        let mut node =
            Node { class: row.value().class_id()?, cost: table.cost, children: Vec::new() };
        for argument in row.args() {
            match argument.class_id() {
                Some(child) => node.children.push(child),
                None => node.add_value(&argument.term()),
            }
        }
        Some(node)
    })
}

fn least_costs(nodes: &[Node]) -> HashMap<ClassId, u64> {
    let mut costs: HashMap<ClassId, u64> = HashMap::new();
    let mut has_changed = true;
    while std::mem::take(&mut has_changed) {
        for node in nodes {
            let add = |sum: u64, child| Some(sum.saturating_add(*costs.get(child)?));
            if let Some(cost) = node.children.iter().try_fold(node.cost, add) {
                if costs.get(&node.class).map_or(true, |&known| cost < known) {
                    costs.insert(node.class, cost);
                    has_changed = true;
                }
            }
        }
    }
    costs
}

/// Compares the classes of each table's newest `most` rows with roe, and returns how many that was.
fn compare(graph: &Graph, most: usize) -> Result<usize, Failure> {
    let mut tables = Vec::new();
    for table in graph.rules().tables().into_iter().filter(|table| table.is_extractable) {
        let rows = graph.table(&table.name)?;
        tables.push((table, rows));
    }
    let nodes: Vec<Node> = tables.iter().flat_map(|(table, rows)| nodes_of(table, rows)).collect();
    let costs = least_costs(&nodes);
    let mut compared = 0;
    for row in tables.iter().flat_map(|(_, rows)| rows.iter().skip(rows.len().saturating_sub(most)))
    {
        let ours =
            row.value().class_id().and_then(|class| costs.get(&class)).map(|&cost| cost as f64);
        let roes = graph.extract(&row.value().term(), &Options::new()).ok().map(|best| best.cost);
        if ours != roes {
            return Err(format!("{} costs {ours:?} here, and {roes:?} to roe", row.call()).into());
        }
        compared += 1;
    }
    Ok(compared)
}

/// Visits every cell of every table. Returns the rows, and the cells that are classes.
fn read_all(graph: &Graph) -> roe::Result<(usize, usize)> {
    let (mut rows, mut classes) = (0, 0);
    for table in graph.rules().tables() {
        for row in &graph.table(&table.name)? {
            rows += 1;
            std::hint::black_box(row.is_subsumed());
            for cell in row.args().chain([row.value()]) {
                match cell.class_id() {
                    Some(_) => classes += 1,
                    None => drop(std::hint::black_box(cell.term())),
                }
            }
        }
    }
    Ok((rows, classes))
}

fn main() -> Result<(), Failure> {
    let path = std::env::args().nth(1).ok_or("usage: extractor FILE.egg")?;
    let program = std::fs::read_to_string(&path)?;
    let mut graph = Graph::default();
    let start = Instant::now();
    graph.execute_with(&program, &path, &Options::new())?;
    let made = start.elapsed();
    let (rows, classes) = read_all(&graph)?;
    let read = start.elapsed() - made;
    println!("{rows} rows that name {classes} classes: made in {made:.1?}, read in {read:.1?}");
    println!("the classes of {} rows have roe's cost", compare(&graph, 2000)?);
    Ok(())
}

#[test]
fn agrees_on_costs_containers_and_rows_that_are_left_out() -> Result<(), Failure> {
    let mut graph = Graph::default();
    graph.execute(
        "(datatype* (T (Num i64) (Big BigInt) (Dear T :cost 9) (Sum Ts) (Hidden :unextractable))
                    (sort Ts (Vec T)))
         (union (Dear (Num 1)) (Sum (vec-of (Num 1) (Big (bigint 2)))))
         (union (Hidden) (Dear (Num 2)))
         (subsume (Num 2))",
    )?;
    assert_eq!(compare(&graph, usize::MAX)?, 6);
    assert_eq!(read_all(&graph)?, (7, 9));
    Ok(())
}
